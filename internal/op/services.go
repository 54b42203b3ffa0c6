package op

// BuiltinServices maps each built-in service to its purpose, as shown to a
// person who approves a call.
var BuiltinServices = map[string]string{
	"compute":     "virtual machines, disks and images",
	"cost":        "spend, forecasts and savings",
	"datacatalog": "catalogued data and its lineage",
	"db":          "managed databases",
	"dns":         "DNS zones and records",
	"docs":        "documentation",
	"iam":         "users, service accounts and access",
	"infra":       "views across all resources",
	"k8s":         "Kubernetes clusters",
	"lb":          "load balancers",
	"monitoring":  "metrics and logs",
	"org":         "clouds, folders and quotas",
	"registry":    "container images",
	"security":    "certificates, keys, secret names and audit trails",
	"serverless":  "functions, containers, workflows and gateways",
	"storage":     "Object Storage buckets",
	"vpc":         "networks, addresses and security groups",
}

package op

import "time"

// Service is a group of built-in operations, which are published, granted and deferred together.
type Service struct {
	// Name is the part of its operations' names before the first underscore.
	Name string
	// Purpose is shown to a person who approves a call.
	Purpose string
	// Topic tells a model, in a few words, what search_tools can find here.
	Topic string
	// Lifetime is how long its operations' values are cached. Zero means the default.
	Lifetime time.Duration
}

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

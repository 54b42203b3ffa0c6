package infra

import "yclens/internal/op"

var (
	infraService      = &op.Service{Name: "infra", Purpose: "views across all resources", Topic: "resource lookup, change history"}
	orgService        = &op.Service{Name: "org", Purpose: "clouds, folders and quotas", Topic: "folders, quotas"}
	iamService        = &op.Service{Name: "iam", Purpose: "users, service accounts and access", Topic: "users, access"}
	computeService    = &op.Service{Name: "compute", Purpose: "virtual machines, disks and images", Topic: "VMs, disks"}
	vpcService        = &op.Service{Name: "vpc", Purpose: "networks, addresses and security groups", Topic: "networks"}
	lbService         = &op.Service{Name: "lb", Purpose: "load balancers", Topic: "load balancers"}
	k8sService        = &op.Service{Name: "k8s", Purpose: "Kubernetes clusters", Topic: "Kubernetes"}
	dbService         = &op.Service{Name: "db", Purpose: "managed databases", Topic: "databases"}
	storageService    = &op.Service{Name: "storage", Purpose: "Object Storage buckets", Topic: "buckets"}
	registryService   = &op.Service{Name: "registry", Purpose: "container images", Topic: "Docker images"}
	dnsService        = &op.Service{Name: "dns", Purpose: "DNS zones and records", Topic: "DNS"}
	securityService   = &op.Service{Name: "security", Purpose: "certificates, keys, secret names and audit trails", Topic: "security"}
	othersService     = &op.Service{Name: "other", Purpose: "CDN, GitLab, Airflow and other services", Topic: "CDN, GitLab, other services"}
	serverlessService = &op.Service{Name: "serverless", Purpose: "functions, containers, workflows and gateways", Topic: "serverless"}
)

// Services are those whose operations are all in this package, in the order in which a model is told of them.
var Services = []*op.Service{
	infraService, orgService, iamService, computeService, vpcService, lbService, k8sService,
	dbService, storageService, registryService, dnsService, securityService, serverlessService, othersService,
}

// This package lists log groups and data catalogs. Other packages have the rest of these two services' operations.
var (
	MonitoringService  = &op.Service{Name: "monitoring", Purpose: "metrics and logs", Topic: "metrics, logs"}
	DataCatalogService = &op.Service{Name: "datacatalog", Purpose: "catalogued data and its lineage", Topic: "data catalog"}
)

// serviceOf returns the service that an operation's name begins with. It panics if there is none, which stops the program at start.
func serviceOf(operation string) *op.Service {
	for _, service := range append([]*op.Service{MonitoringService, DataCatalogService}, Services...) {
		if service.Name == op.ServiceOf(operation) {
			return service
		}
	}
	panic("infra: the operation " + operation + " belongs to no service")
}

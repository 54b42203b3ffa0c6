package yc

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
)

// A service is one upstream API: the unit of a rate limit and of the role that grants it.
type service struct {
	name string
	role string
	// innerRole is needed in place of role for a cluster's users, databases and topics.
	innerRole     string
	publishedRate float64 // requests a second, where the cloud documents a limit
	// essential is set for a service that every cloud has, so that a refusal never means that it is turned off.
	essential bool
	// reads maps a gRPC service below "yandex.cloud." to its permitted methods, or an HTTP method to its permitted paths.
	reads reads
}

type reads map[string]string

// allowList is everything that this program can ask of the cloud. Methods are named one by one because neither a
// method's name nor its reply type tells a harmless read from one that reveals a secret or mints a credential.
var allowList = []*service{
	{name: "resource-manager", role: "resource-manager.auditor", essential: true, reads: reads{
		"resourcemanager.v1.CloudService":  "Get ListAccessBindings ListOperations",
		"resourcemanager.v1.FolderService": "Get List ListAccessBindings ListOperations",
	}},
	{name: "organization-manager", role: "organization-manager.auditor", reads: reads{
		"organizationmanager.v1.OrganizationService": "ListAccessBindings",
		"organizationmanager.v1.UserService":         "ListMembers",
		"organizationmanager.v1.GroupService":        "List ListMembers",
	}},
	{name: "quota-manager", role: "quota-manager.viewer", reads: reads{
		"quotamanager.v1.QuotaLimitService": "List ListServices",
	}},
	{name: "iam", role: "iam.auditor", essential: true, reads: reads{
		"iam.v1.ServiceAccountService":             "List ListAccessBindings ListOperations",
		"iam.v1.RoleService":                       "List",
		"iam.v1.KeyService":                        "List",
		"iam.v1.ApiKeyService":                     "List",
		"iam.v1.awscompatibility.AccessKeyService": "List",
	}},
	{name: "compute", role: "compute.auditor", essential: true, reads: reads{
		"compute.v1.InstanceService":                    "List ListAccessBindings ListOperations",
		"compute.v1.DiskService":                        "List ListAccessBindings ListOperations",
		"compute.v1.SnapshotService":                    "List ListAccessBindings ListOperations",
		"compute.v1.SnapshotScheduleService":            "List ListDisks ListAccessBindings ListOperations",
		"compute.v1.ImageService":                       "List ListAccessBindings ListOperations",
		"compute.v1.FilesystemService":                  "List ListAccessBindings ListOperations",
		"compute.v1.MaintenanceService":                 "List",
		"compute.v1.ZoneService":                        "List",
		"compute.v1.DiskTypeService":                    "List",
		"compute.v1.instancegroup.InstanceGroupService": "List ListInstances ListAccessBindings ListOperations",
	}},
	{name: "vpc", role: "vpc.auditor", essential: true, reads: reads{
		"vpc.v1.NetworkService":       "List ListOperations",
		"vpc.v1.SubnetService":        "List ListOperations",
		"vpc.v1.AddressService":       "List ListOperations",
		"vpc.v1.SecurityGroupService": "List ListOperations",
		"vpc.v1.RouteTableService":    "List ListOperations",
		"vpc.v1.GatewayService":       "List ListOperations",
	}},
	{name: "load-balancer", role: "load-balancer.auditor", reads: reads{
		"loadbalancer.v1.NetworkLoadBalancerService": "List GetTargetStates ListOperations",
		"loadbalancer.v1.TargetGroupService":         "List ListOperations",
	}},
	{name: "alb", role: "alb.auditor", reads: reads{
		"apploadbalancer.v1.LoadBalancerService": "List GetTargetStates ListOperations",
		"apploadbalancer.v1.BackendGroupService": "List ListOperations",
		"apploadbalancer.v1.HttpRouterService":   "List ListOperations",
		"apploadbalancer.v1.TargetGroupService":  "List ListOperations",
	}},
	{name: "k8s", role: "k8s.viewer", reads: reads{
		"k8s.v1.ClusterService":   "List ListAccessBindings ListOperations",
		"k8s.v1.NodeGroupService": "List ListNodes ListOperations",
	}},
	managedDatabase("postgresql", "BackupService", "DatabaseService", "ResourcePresetService"),
	managedDatabase("mysql", "BackupService", "DatabaseService", "ResourcePresetService"),
	managedDatabase("clickhouse", "BackupService", "DatabaseService", "ResourcePresetService"),
	managedDatabase("mongodb", "BackupService", "DatabaseService", "ResourcePresetService"),
	managedDatabase("redis", "BackupService", "ResourcePresetService"),
	managedDatabase("opensearch", "BackupService", "ResourcePresetService"),
	managedDatabase("kafka", "TopicService", "ResourcePresetService"),
	managedDatabase("greenplum", "BackupService").with("mdb.greenplum.v1.ClusterService", "List ListMasterHosts ListSegmentHosts ListAccessBindings ListOperations"),
	managedDatabase("spqr", "BackupService", "DatabaseService").with("mdb.spqr.v1.VersionsService", ""),
	{name: "ydb", role: "ydb.auditor", reads: reads{"ydb.v1.DatabaseService": "List ListAccessBindings"}},
	{name: "storage", role: "storage.configViewer", reads: reads{"storage.v1.BucketService": "List Get GetStats ListAccessBindings"}},
	{name: "container-registry", role: "container-registry.viewer", reads: reads{
		"containerregistry.v1.RegistryService":   "List ListAccessBindings",
		"containerregistry.v1.RepositoryService": "List",
		"containerregistry.v1.ImageService":      "List",
		"containerregistry.v1.ScannerService":    "GetLast ListVulnerabilities",
	}},
	{name: "cloud-registry", role: "cloud-registry.auditor", reads: reads{
		"cloudregistry.v1.RegistryService": "List ListAccessBindings",
		"cloudregistry.v1.ArtifactService": "List",
		"cloudregistry.v1.ScannerService":  "GetLast ListVulnerabilities",
	}},
	{name: "dns", role: "dns.auditor", reads: reads{"dns.v1.DnsZoneService": "List ListRecordSets ListAccessBindings ListOperations"}},
	{name: "certificate-manager", role: "certificate-manager.auditor", reads: reads{
		"certificatemanager.v1.CertificateService": "List ListAccessBindings ListOperations",
	}},
	{name: "kms", role: "kms.auditor", reads: reads{"kms.v1.SymmetricKeyService": "List ListAccessBindings ListOperations"}},
	{name: "lockbox", role: "lockbox.auditor", reads: reads{"lockbox.v1.SecretService": "List ListVersions ListAccessBindings ListOperations"}},
	{name: "audit-trails", role: "audit-trails.auditor", reads: reads{"audittrails.v1.TrailService": "List ListAccessBindings ListOperations"}},
	{name: "functions", role: "functions.auditor", reads: reads{
		"serverless.functions.v1.FunctionService": "List ListVersions ListRuntimes ListScalingPolicies ListAccessBindings ListOperations",
		"serverless.triggers.v2.TriggerService":   "List ListOperations",
	}},
	{name: "serverless-containers", role: "serverless-containers.auditor", reads: reads{
		"serverless.containers.v1.ContainerService": "List ListRevisions ListAccessBindings ListOperations",
	}},
	{name: "workflows", role: "serverless.workflows.auditor", reads: reads{
		"serverless.workflows.v1.WorkflowService":  "List ListAccessBindings ListOperations",
		"serverless.workflows.v1.ExecutionService": "List GetHistory",
	}},
	{name: "api-gateway", role: "api-gateway.viewer", reads: reads{
		"serverless.apigateway.v1.ApiGatewayService": "List GetOpenapiSpec ListAccessBindings ListOperations",
	}},
	{name: "mcp-gateway", role: "serverless.mcpGateways.auditor", reads: reads{
		"serverless.mcpgateway.v1.McpGatewayService": "List Get ListAccessBindings ListOperations",
	}},
	{name: "data-catalog", role: "data-catalog.auditor", reads: reads{"datacatalog.v1.CatalogService": "ListCatalogs"}},
	managedCluster("airflow"), managedCluster("spark"), managedCluster("trino"), managedCluster("metastore"),
	{name: "managed-ytsaurus", role: "managed-ytsaurus.auditor", reads: reads{"ytsaurus.v1.ClusterService": "List"}},
	{name: "dataproc", role: "dataproc.auditor", reads: reads{"dataproc.v1.ClusterService": "List ListHosts ListAccessBindings ListOperations"}},
	{name: "data-transfer", role: "data-transfer.auditor", reads: reads{"datatransfer.v1.TransferService": "List"}},
	{name: "backup", role: "backup.auditor", reads: reads{"backup.v1.ResourceService": "List"}},
	{name: "baremetal", role: "baremetal.auditor", reads: reads{"baremetal.v2.ServerService": "ListServers"}},
	{name: "cdn", role: "cdn.viewer", reads: reads{"cdn.v1.ResourceService": "List"}},
	{name: "gitlab", role: "gitlab.auditor", reads: reads{"gitlab.v1.InstanceService": "List"}},
	{name: "cloud-desktop", role: "vdi.auditor", reads: reads{"clouddesktop.v1.api.DesktopService": "List ListOperations"}},
	{name: "interconnect", role: "cic.auditor", reads: reads{"cic.v1.TrunkConnectionService": "List ListOperations"}},
	{name: "smart-captcha", role: "smart-captcha.auditor", reads: reads{"smartcaptcha.v1.CaptchaService": "List"}},
	{name: "smart-web-security", role: "smart-web-security.auditor", reads: reads{"smartwebsecurity.v1.SecurityProfileService": "List"}},
	// These are parts of Compute Cloud and VPC that not every region has.
	{name: "dedicated-hosts", role: "compute.auditor", reads: reads{"compute.v1.HostGroupService": "List ListAccessBindings ListOperations"}},
	{name: "reserved-pools", role: "compute.auditor", reads: reads{"compute.v1.ReservedInstancePoolService": "List ListOperations"}},
	{name: "private-endpoints", role: "vpc.auditor", reads: reads{"vpc.v1.privatelink.PrivateEndpointService": "List ListOperations"}},
	{name: "logging", role: "logging.viewer", reads: reads{"logging.v1.LogGroupService": "List ListAccessBindings ListOperations"}},
	{name: "log-reading", role: "logging.reader", publishedRate: 5, reads: reads{"logging.v1.LogReadingService": "Read"}},
	{name: "monitoring", role: "monitoring.viewer", reads: reads{"POST": "/monitoring/v2/data/read", "GET": "/monitoring/v2/metrics"}},
	{name: "billing", role: "billing.accounts.viewer", reads: reads{
		"billing.v1.BillingAccountService": "List",
		"billing.v1.BudgetService":         "List",
		"billing.v1.ServiceService":        "List",
		"billing.v1.SkuService":            "List",
	}},
	{name: "billing-usage", role: "billing.accounts.viewer", publishedRate: 1.0 / 60, reads: reads{
		"billing.usage_records.v1.ConsumptionCoreService": "GetBillingAccountUsageReport",
	}},
}

func managedDatabase(engine string, listed ...string) *service {
	pkg := "mdb." + engine + ".v1."
	s := &service{name: "managed-" + engine, role: "managed-" + engine + ".auditor", innerRole: "managed-" + engine + ".viewer", reads: reads{
		pkg + "ClusterService":     "List ListHosts ListAccessBindings ListOperations",
		pkg + "UserService":        "List",
		pkg + "VersionsService":    "List",
		pkg + "MaintenanceService": "List",
	}}
	for _, name := range listed {
		s.reads[pkg+name] = "List"
	}
	return s
}

// with replaces the permitted methods of one gRPC service.
func (s *service) with(name, methods string) *service {
	s.reads[name] = methods
	return s
}

func managedCluster(product string) *service {
	return &service{name: "managed-" + product, role: "managed-" + product + ".auditor", reads: reads{
		product + ".v1.ClusterService":     "List ListAccessBindings ListOperations",
		product + ".v1.MaintenanceService": "List",
	}}
}

// services is the allow-list by name, and allowed by full gRPC method name or by "VERB /path".
var services, allowed = indexAllowList()

func indexAllowList() (byName, byMethod map[string]*service) {
	byName, byMethod = map[string]*service{}, map[string]*service{}
	for _, s := range allowList {
		byName[s.name] = s
		for owner, methods := range s.reads {
			for method := range strings.FieldsSeq(methods) {
				if strings.HasPrefix(method, "/") {
					byMethod[owner+" "+method] = s
				} else {
					byMethod["/yandex.cloud."+owner+"/"+method] = s
				}
			}
		}
	}
	return byName, byMethod
}

// Allowed reports whether a full gRPC method name, or a REST call written "VERB /path", is on the allow-list.
func Allowed(method string) bool { return allowed[method] != nil }

// AllowedMethods returns the whole allow-list, sorted.
func AllowedMethods() []string { return slices.Sorted(maps.Keys(allowed)) }

// roleFor names the narrowest role that grants an allow-listed method.
func roleFor(method string) string {
	s := allowed[method]
	if s.innerRole != "" && strings.Contains(method, ".MaintenanceService/") {
		return s.name + ".maintenanceTask.viewer"
	}
	if s.innerRole != "" && slices.ContainsFunc([]string{".UserService/", ".DatabaseService/", ".TopicService/"}, func(inner string) bool {
		return strings.Contains(method, inner)
	}) {
		return s.innerRole
	}
	return s.role
}

// asksForSecrets reports whether a request sets the FULL view, which adds VM metadata or certificate challenges.
func asksForSecrets(request proto.Message) bool {
	message := request.ProtoReflect()
	view := message.Descriptor().Fields().ByName("view")
	if view == nil || view.Enum() == nil {
		return false
	}
	value := view.Enum().Values().ByNumber(message.Get(view).Enum())
	return value == nil || value.Name() == "FULL"
}

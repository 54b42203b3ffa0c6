package monitoring

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"yclens/infra"
	"yclens/internal/op"
)

// A metricSource is a kind of resource whose series can be told apart by a label that holds its name or id.
type metricSource struct {
	kind    infra.AnyKind
	service string // empty for databases, where it depends on the engine
	label   string
	// The metrics whose names begin with otherPrefix use otherLabel instead.
	otherPrefix, otherLabel string
}

var (
	vmMetrics       = metricSource{kind: infra.Instances, service: "compute", label: "resource_id", otherPrefix: "disk.", otherLabel: diskLabel}
	dbMetrics       = metricSource{kind: infra.DBClusters, label: "resource_id"}
	balancerMetrics = metricSource{kind: infra.AppBalancers, service: "application-load-balancer", label: "load_balancer"}
	metricSources   = []metricSource{
		balancerMetrics,
		{kind: infra.Buckets, service: "storage", label: "resource_id"},
		{kind: infra.Containers, service: "serverless-containers", label: "container"},
		dbMetrics,
		{kind: infra.Functions, service: "serverless-functions", label: "resource_id", otherPrefix: "serverless.", otherLabel: "function"},
		vmMetrics,
	}
)

// sourceOf takes a resource that is of one of metricSources.
func sourceOf(resource infra.Named) metricSource {
	return metricSources[slices.IndexFunc(metricSources, func(s metricSource) bool { return resource.Is(s.kind) })]
}

// diskLabel is where a VM's disk metrics name it.
const diskLabel = "instance"

func serviceOf(resource infra.Named) string {
	if engine := resource.Engine(); engine != "" {
		return serviceOfEngine(engine)
	}
	return sourceOf(resource).service
}

func serviceOfEngine(engine string) string {
	return "managed-" + strings.NewReplacer("valkey", "redis", "sharded_postgresql", "spqr").Replace(engine)
}

// serviceAliases are what the catalogue of operations, or people, call a metrics service.
var serviceAliases = map[string]string{
	"k8s": "managed-kubernetes", "kubernetes": "managed-kubernetes", "alb": "application-load-balancer", "nlb": "network-load-balancer",
	"s3": "storage", "object-storage": "storage", "compute-cloud": "compute", "functions": "serverless-functions", "containers": "serverless-containers",
}

// labelOf returns the label that names the resource in a metric's series.
func (s metricSource) labelOf(metric string) string {
	if s.otherLabel != "" && strings.HasPrefix(metric, s.otherPrefix) {
		return s.otherLabel
	}
	return s.label
}

// pickResource finds a resource that has metrics and that the caller may see.
func pickResource(r *infra.Reader, given string) (infra.Named, error) {
	var allowed []infra.AnyKind
	for _, source := range metricSources {
		if r.May(source.kind) {
			allowed = append(allowed, source.kind)
		}
	}
	return r.Pick("resource", "VM, database cluster, bucket, application balancer, function or container", given, r.Named(allowed...))
}

// listOperations maps the start of a metrics service's name to the operation that lists its resources; the first match holds.
// Metric labels name those resources, so a caller who may not list them gets no metrics of theirs either.
var listOperations = [][2]string{
	{"managed-airflow", otherList}, {"managed-spark", otherList}, {"managed-trino", otherList}, {"managed-metastore", otherList}, {"managed-ytsaurus", otherList},
	{"managed-gitlab", otherList}, {"gitlab", otherList}, {"cdn", otherList}, {"yccdn", otherList}, {"data-proc", otherList}, {"data-transfer", otherList},
	{"baremetal", otherList}, {"backup", otherList}, {"smart", otherList}, {"interconnect", otherList}, {"cloud-registry", "registry_registries"},
	{"compute", "compute_instances"}, {"managed-kubernetes", "k8s_clusters"}, {"managed-", "db_clusters"}, {"ydb", "db_ydb_databases"},
	{"storage", "storage_buckets"}, {"application-load-balancer", "lb_application_balancers"}, {"network-load-balancer", "lb_network_balancers"},
	{"serverless-functions", "serverless_functions"}, {"serverless-containers", "serverless_containers"},
	{"serverless-apigateway", "serverless_api_gateways"}, {"serverless", "serverless_triggers"},
	{"container-registry", "registry_registries"}, {"dns", "dns_zones"}, {"vpc", "vpc_networks"}, {"iam", "iam_service_accounts"},
	{"kms", "security_kms_keys"}, {"lockbox", "security_secrets"}, {"certificate-manager", "security_certificates"},
	{"audit-trails", "security_audit_trails"}, {"logging", "monitoring_log_groups"},
}

const otherList = "other_resources"

func mayRead(call *op.Call, service string) bool {
	at := slices.IndexFunc(listOperations, func(owner [2]string) bool { return strings.HasPrefix(service, owner[0]) })
	return at < 0 || call.May(listOperations[at][1])
}

var (
	servicePattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,62}$`)
	errNotAllowed  = op.Errorf(op.Denied, "those metrics are of a service that this role may not use")
)

// resolveService accepts only an exact service name, because a pattern could match a service that the caller may not see.
func resolveService(call *op.Call, given string) (string, error) {
	if given == "" {
		return "", nil
	}
	service := strings.ReplaceAll(strings.ToLower(given), " ", "-")
	if engine := infra.EngineNamed(strings.TrimPrefix(service, "managed-")); engine != "" {
		service = serviceOfEngine(engine)
	}
	service = cmp.Or(serviceAliases[service], service)
	if !servicePattern.MatchString(service) {
		return "", op.Invalid("service %q is not a service's name", op.Shorten(service, 60)).WithHint("monitoring_metric_names lists them, such as compute.")
	}
	if !mayRead(call, service) {
		return "", errNotAllowed
	}
	return service, nil
}

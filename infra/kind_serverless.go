package infra

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/containers/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/functions/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/triggers/v2"
	"google.golang.org/protobuf/reflect/protoreflect"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

// An invocable is a function or a container.
type invocable struct {
	Resource
	URL string
}

func showInvocable(i *invocable) fields {
	return fields{createdAge(i.Resource), text("url", i.URL).identifying().detail()}
}

// Functions are the Cloud Functions.
var Functions = declare(kindSpec{
	noun: "function", op: "serverless_functions", spend: mediumSpend, idPrefixes: []string{"d4e"}, readOrder: workloadOrder + 6,
	list: listOperation[statusArgs]("List Cloud Functions; on request url. For runtime, memory and timeout, use serverless_function_versions."),
}, showInvocable, listSource(functions.FunctionService_List_FullMethodName, func(m *functions.Function) invocable { return invocable{URL: m.GetHttpInvokeUrl()} }))

// Containers are the Serverless Containers.
var Containers = declare(kindSpec{
	noun: "container", op: "serverless_containers", spend: lowSpend, idPrefixes: []string{"bba"}, readOrder: workloadOrder + 7,
	list: listOperation[statusArgs]("List Serverless Containers; on request url. For image and resources, use serverless_container_revisions."),
}, showInvocable, listSource(containers.ContainerService_List_FullMethodName, func(m *containers.Container) invocable { return invocable{URL: m.GetUrl()} }))

// A deployment is a function's version or a container's revision.
type deployment struct {
	Resource
	Runtime, Image, ServiceAccountID string
	Tags, Scaling, SecretIDs         []string
	MemoryBytes, Cores, Concurrency  int64
	Timeout                          time.Duration
	NetworkID, LogGroupID            string
	SubnetIDs                        []string
}

func showDeployment(d *deployment) fields {
	return fields{
		text("tags", d.Tags...), text("runtime", d.Runtime).naming(runtimes.kind), text("image", d.Image), number("vcpu", d.Cores), size("memory", d.MemoryBytes),
		period("timeout", d.Timeout), number("concurrency", d.Concurrency), text("scaling", d.Scaling...), createdAge(d.Resource),
		ref("service_account", serviceAccounts.kind, d.ServiceAccountID), ref("secrets", secrets.kind, d.SecretIDs...),
		networkField(d.NetworkID), subnetsField(d.SubnetIDs...), logGroupField(d.LogGroupID),
	}
}

func scalingOf(provisioned, zoneInstances, zoneRequests int64) []string {
	return []string{
		textIf(provisioned > 0, fmt.Sprint(provisioned, " kept warm")),
		textIf(zoneInstances > 0, fmt.Sprint("max ", zoneInstances, " instances per zone")),
		textIf(zoneRequests > 0, fmt.Sprint("max ", zoneRequests, " requests per zone")),
	}
}

var _ = declare(kindSpec{
	noun: "function_version", op: "serverless_function_versions", parent: Functions.kind, partOfParent: true, order: newestFirst,
	list: listOperation[struct {
		folderArgs
		Function op.List `json:"function" role:"parent"`
		Runtime  op.List `json:"runtime"`
		Tags     op.List `json:"tags" desc:"such as $latest"`
		queryArgs
	}]("List function versions, newest first: tags, runtime, memory, timeout, scaling. Never environment variables."),
}, showDeployment, customSource(functions.FunctionService_ListVersions_FullMethodName, func(ctx context.Context, cloud Cloud, function *record) ([]deployment, error) {
	policies, err := yc.ListOf[*functions.ScalingPolicy](ctx, cloud, functions.FunctionService_ListScalingPolicies_FullMethodName, function.ID)
	if err != nil {
		return nil, err
	}
	versions, err := yc.List[*functions.Version](ctx, cloud, functions.FunctionService_ListVersions_FullMethodName,
		&functions.ListFunctionsVersionsRequest{Id: &functions.ListFunctionsVersionsRequest_FunctionId{FunctionId: function.ID}})
	return convertAll(versions, func(m *functions.Version) deployment {
		d := deployment{
			Runtime: m.GetRuntime(), ServiceAccountID: m.GetServiceAccountId(), Tags: m.GetTags(), MemoryBytes: m.GetResources().GetMemory(),
			Concurrency: m.GetConcurrency(), Timeout: m.GetExecutionTimeout().AsDuration(), SecretIDs: distinct(lists.Map(m.GetSecrets(), (*functions.Secret).GetId)),
			NetworkID: m.GetConnectivity().GetNetworkId(), SubnetIDs: m.GetConnectivity().GetSubnetId(), LogGroupID: m.GetLogOptions().GetLogGroupId(), //nolint:staticcheck // older versions still name subnets
		}
		for _, p := range policies {
			if slices.Contains(d.Tags, p.GetTag()) {
				d.Scaling = append(d.Scaling, scalingOf(p.GetProvisionedInstancesCount(), p.GetZoneInstancesLimit(), p.GetZoneRequestsLimit())...)
			}
		}
		return d
	}), err
}))

var _ = declare(kindSpec{
	noun: "revision", op: "serverless_container_revisions", parent: Containers.kind, partOfParent: true, order: newestFirst,
	list: listOperation[struct {
		folderArgs
		Container op.List `json:"container" role:"parent"`
		Status    op.List `json:"status"`
		queryArgs
	}]("List revisions of serverless containers, newest first: image, memory, timeout, scaling. Never environment variables."),
}, showDeployment, withStatuses(&containers.Revision{}, customSource(containers.ContainerService_ListRevisions_FullMethodName,
	func(ctx context.Context, cloud Cloud, container *record) ([]deployment, error) {
		found, err := yc.List[*containers.Revision](ctx, cloud, containers.ContainerService_ListRevisions_FullMethodName,
			&containers.ListContainersRevisionsRequest{Id: &containers.ListContainersRevisionsRequest_ContainerId{ContainerId: container.ID}})
		return convertAll(found, func(m *containers.Revision) deployment {
			limits := m.GetScalingPolicy()
			return deployment{
				Image: m.GetImage().GetImageUrl(), ServiceAccountID: m.GetServiceAccountId(), MemoryBytes: m.GetResources().GetMemory(),
				Cores: m.GetResources().GetCores(), Concurrency: m.GetConcurrency(), Timeout: m.GetExecutionTimeout().AsDuration(),
				Scaling:   scalingOf(m.GetProvisionPolicy().GetMinInstances(), limits.GetZoneInstancesLimit(), limits.GetZoneRequestsLimit()),
				SecretIDs: distinct(lists.Map(m.GetSecrets(), (*containers.Secret).GetId)),
				NetworkID: m.GetConnectivity().GetNetworkId(), SubnetIDs: m.GetConnectivity().GetSubnetIds(), LogGroupID: m.GetLogOptions().GetLogGroupId(), //nolint:staticcheck // older revisions still name subnets
			}
		}), err
	})))

type runtime struct{ Resource }

var runtimes = declare(kindSpec{
	noun: "runtime", op: "serverless_runtimes", lifetime: time.Hour, scope: inAnyScope,
	list: listOperation[globalArgs]("List the language runtimes on offer for Cloud Functions."),
}, func(*runtime) fields {
	return nil
}, customSource(functions.FunctionService_ListRuntimes_FullMethodName, func(ctx context.Context, cloud Cloud, _ *record) ([]runtime, error) {
	found, err := functions.NewFunctionServiceClient(cloud).ListRuntimes(ctx, &functions.ListRuntimesRequest{})
	return lists.Map(found.GetRuntimes(), func(name string) runtime { return runtime{Resource{Name: name}} }), err
}))

type trigger struct {
	Resource
	Source, Cron      string
	ServiceAccountIDs []string
	// From and Targets are what it watches and what it invokes, where that is a kind known here.
	From    reference
	Targets []reference
}

// A reference is cached, so it holds its kind's noun.
type reference struct{ Noun, ID string }

var kindsByIDField = map[string]*kind{
	"bucket_id": Buckets.kind, "log_group_id": LogGroups.kind, "registry_id": registries.kind,
	"function_id": Functions.kind, "container_id": Containers.kind, "workflow_id": Workflows.kind, "gateway_id": APIGateways.kind,
}

// referenceIn returns the first of the given id fields that is set.
func referenceIn(n protoValue, idFields ...string) reference {
	found := n.at(idFields...)
	return reference{cmp.Or(kindsByIDField[found.name()], &kind{}).noun, found.text()}
}

// value shows only the noun of something that is of no kind here.
func (r reference) value() value {
	return cmp.Or(refValue(r.Noun+" ", kinds[r.Noun], r.ID), value{text: r.Noun})
}

var _ = declare(kindSpec{
	noun: "trigger", op: "serverless_triggers", idPrefixes: []string{"a1s"},
	values: map[string][]string{"source": {
		"timer", "message_queue", "iot_message", "iot_broker_message", "object_storage", "container_registry", "logging", "billing_budget", "data_stream", "mail",
		"telegram_message", "yandex_messenger", "max_message", "yandex_forms",
	}},
	list: listOperation[struct {
		statusArgs
		Source op.List `json:"source" desc:"timer, object_storage…"`
		Target op.List `json:"target"`
	}]("List serverless triggers: event source, cron schedule and what each invokes."),
}, func(t *trigger) fields {
	return fields{
		text("source", t.Source), text("cron_utc", t.Cron),
		list("watches", t.From.value()).naming(Buckets.kind, LogGroups.kind, registries.kind),
		list("target", lists.Map(t.Targets, reference.value)...).naming(Functions.kind, Containers.kind, Workflows.kind, APIGateways.kind),
		ref("service_account", serviceAccounts.kind, t.ServiceAccountIDs...).detail(),
	}
}, listSource(triggers.TriggerService_List_FullMethodName, func(m *triggers.Trigger) trigger {
	source := protoValueOf(m).at("source.source")
	return trigger{
		Source: cmp.Or(triggerSourceNames[source.name()], source.name()), Cron: source.child("cron_expression").text(),
		ServiceAccountIDs: distinct(protoValueOf(m).textsNamed([]protoreflect.Name{"service_account_id"})),
		From:              referenceIn(source, "bucket_id", "log_group_id", "registry_id"),
		Targets: lists.Map(m.GetAction(), func(a *triggers.Action) reference {
			action := protoValueOf(a).child("action")
			return cmp.Or(referenceIn(action, "function_id", "container_id", "workflow_id", "gateway_id"), reference{Noun: action.name()})
		}),
	}
}))

var triggerSourceNames = map[string]string{"ymq": "message_queue", "yds": "data_stream"}

package infra

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"yclens/internal/lists"
	"yclens/internal/yc"
)

const behindSignIn = "a public address behind the cloud's sign-in"

// The services that have no list operation of their own. Each declares one kind, and other_resources lists them all.
var (
	backedUpMachines = declareOther(otherService{
		noun: "backed_up_machine", aliases: []string{"cloud_backup"}, method: "backup.v1.ResourceService/List", id: "resource_id", class: "type",
	})
	dataProcessingClusters = declareOther(otherService{
		noun: "data_processing_cluster", aliases: []string{"data_processing", "dataproc"}, method: "dataproc.v1.ClusterService/List", version: "config.version_id",
	})
	otherKinds = []*kind{
		backedUpMachines.kind, dataProcessingClusters.kind,
		declareOther(otherService{
			noun: "airflow_cluster", aliases: []string{"airflow"}, method: "airflow.v1.ClusterService/List",
			version: "config.airflow_version", addresses: []string{"webserver_url"}, exposure: exposureOf(yes, behindSignIn, ""),
		}).kind,
		declareOther(otherService{
			noun: "spark_cluster", aliases: []string{"spark"}, method: "spark.v1.ClusterService/List",
			version: "config.spark_version", addresses: []string{"links.url"}, exposure: exposureOf(yes, behindSignIn, ""),
		}).kind,
		declareOther(otherService{
			noun: "trino_cluster", aliases: []string{"trino"}, method: "trino.v1.ClusterService/List",
			version: "trino.version", addresses: []string{"coordinator_url"}, exposure: exposureOf(yes, behindSignIn, ""), privateIf: "network.private_access.enabled",
		}).kind,
		declareOther(otherService{
			noun: "ytsaurus_cluster", aliases: []string{"ytsaurus"}, method: "ytsaurus.v1.ClusterService/List",
			addresses: []string{"endpoints.ui", "endpoints.external_http_proxy_balancer"}, exposure: exposureOf(yes, behindSignIn+"; its list of allowed ranges is not checked", ""),
		}).kind,
		declareOther(otherService{
			noun: "metastore_cluster", aliases: []string{"metastore"}, method: "metastore.v1.ClusterService/List", version: "version", addresses: []string{"endpoint_ip"}, hasIP: true,
		}).kind,
		declareOther(otherService{noun: "transfer", aliases: []string{"data_transfer"}, method: "datatransfer.v1.TransferService/List", class: "type"}).kind,
		declareOther(otherService{
			noun: "gitlab", aliases: []string{"gitlab_instance"}, method: "gitlab.v1.InstanceService/List", class: "resource_preset_id", version: "gitlab_version",
			addresses: []string{"domain"}, exposure: exposureOf(unknown, "the API does not give its security groups", ""),
		}).kind,
		declareOther(otherService{
			noun: "cdn_resource", aliases: []string{"cdn"}, method: "cdn.v1.ResourceService/List", name: "cname", activeIf: "active",
			addresses: []string{"cname", "secondary_hostnames"}, exposure: exposureOf(yes, "serves anyone, unless its access options forbid it", ""),
		}).kind,
		declareOther(otherService{
			noun: "baremetal_server", aliases: []string{"baremetal"}, method: "baremetal.v2.ServerService/ListServers",
			id: "server_id", status: "state", created: "create_time", labels: "annotations", class: "hardware_pool_id", hasIP: true,
			addresses: []string{"network_interfaces.public_interface.ip_address"}, privateAddresses: "network_interfaces.private_interface.ip_address",
			exposure: exposureOf(yes, "all ports: no security group applies", high), allPorts: true,
		}).kind,
		declareOther(otherService{noun: "host_group", aliases: []string{"dedicated_hosts"}, method: "compute.v1.HostGroupService/List", class: "type_id"}).kind,
		declareOther(otherService{noun: "reserved_pool", method: "compute.v1.ReservedInstancePoolService/List", class: "platform_id"}).kind,
		declareOther(otherService{noun: "desktop", aliases: []string{"cloud_desktop"}, method: "clouddesktop.v1.api.DesktopService/List"}).kind,
		declareOther(otherService{
			noun: "security_profile", aliases: []string{"smart_web_security"}, method: "smartwebsecurity.v1.SecurityProfileService/List",
		}).kind,
		declareOther(otherService{noun: "captcha", aliases: []string{"smartcaptcha"}, method: "smartcaptcha.v1.CaptchaService/List"}).kind,
		declareOther(otherService{noun: "trunk_connection", aliases: []string{"interconnect"}, method: "cic.v1.TrunkConnectionService/List", class: "capacity"}).kind,
		declareOther(otherService{
			noun: "private_endpoint", method: "vpc.v1.privatelink.PrivateEndpointService/List", addresses: []string{"address.address"}, hasIP: true,
		}).kind,
	}
)

type dataProcessingHosts struct {
	Resource
	InstanceIDs []string
}

const listDataProcessingHosts = "/yandex.cloud.dataproc.v1.ClusterService/ListHosts"

var dataProcessingVMs = declare(kindSpec{noun: "data_processing_hosts", op: otherOperation, detailsOf: dataProcessingClusters.kind},
	func(h *dataProcessingHosts) fields {
		return fields{ref("instances", Instances.kind, h.InstanceIDs...).detail()}
	},
	customSource(listDataProcessingHosts, func(ctx context.Context, cloud Cloud, cluster *record) ([]dataProcessingHosts, error) {
		hosts, err := yc.ListOf[proto.Message](ctx, cloud, listDataProcessingHosts, cluster.ID)
		ids := lists.Map(hosts, func(m proto.Message) string { return protoValueOf(m).child("compute_instance_id").text() })
		return []dataProcessingHosts{{InstanceIDs: slices.Clip(distinct(ids))}}, err
	}))

// DataProcessingClusters returns the cluster of each VM that Data Processing manages, by the VM's id.
func (r *Reader) DataProcessingClusters() (byInstance map[string]*Resource, complete bool) {
	if !r.may(dataProcessingVMs.kind) {
		return nil, false
	}
	clusters, _ := r.records(dataProcessingClusters.kind)
	records, allHosts := r.recordsIn(dataProcessingVMs.kind, clusters)
	byInstance = map[string]*Resource{}
	for _, rec := range records {
		for _, id := range rec.item.(*dataProcessingHosts).InstanceIDs {
			byInstance[id] = rec.parent.Resource
		}
	}
	return byInstance, allHosts && !r.hasFailed(dataProcessingClusters.kind.noun)
}

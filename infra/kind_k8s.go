package infra

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/k8s/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

// K8sCluster is a Managed Kubernetes cluster.
type K8sCluster struct {
	Resource
	Version, Upgrade, Channel, NetworkID, IP, PublicIP string
	ServiceAccountIDs, SecurityGroupIDs                []string
	// Zones and SubnetIDs are those of the master.
	Zones, SubnetIDs     []string
	KMSKeyID, LogGroupID string
}

// k8sPorts are those of a master's API.
var k8sPorts = []int64{443, 6443}

const deprecatedVersion = "version deprecated"

func upgradeOf(info *k8s.VersionInfo) string {
	return cmp.Or(textIf(info.GetVersionDeprecated(), deprecatedVersion), textIf(info.GetNewRevisionAvailable(), "revision available"))
}

// K8sClusters are the Kubernetes clusters.
var K8sClusters = declare(kindSpec{
	noun: "k8s_cluster", op: "k8s_clusters", spend: mediumSpend, aliases: []string{"cluster", "k8s", "kubernetes"}, idPrefixes: []string{"cat"},
	readOrder: workloadOrder + 5, hasIP: true,
	list: listOperation[statusArgs]("List Kubernetes clusters: version, pending upgrades, health, API address. Not pods or workloads."),
}, func(c *K8sCluster) fields {
	return fields{
		text("version", c.Version), text("upgrade", c.Upgrade), text("public_ip", c.PublicIP).identifying().optional(),
		flag("outdated", c.Upgrade == deprecatedVersion).detail(),
		text("ip", c.IP).identifying().detail(), text("channel", c.Channel).detail(), networkField(c.NetworkID),
		securityGroupsField(c.SecurityGroupIDs), ref("service_accounts", serviceAccounts.kind, c.ServiceAccountIDs...).detail(),
		zonesField("zones", c.Zones...).detail(), subnetsField(c.SubnetIDs...), kmsKeyField(c.KMSKeyID), logGroupField(c.LogGroupID),
	}
}, listSource(k8s.ClusterService_List_FullMethodName, func(m *k8s.Cluster) K8sCluster {
	master := m.GetMaster()
	address := func(endpoint, field string) string {
		return cmp.Or(strings.TrimPrefix(endpoint, "https://"), protoValueOf(master).at("master_type."+field).text())
	}
	return K8sCluster{
		Version: cmp.Or(master.GetVersionInfo().GetCurrentVersion(), master.GetVersion()), Upgrade: upgradeOf(master.GetVersionInfo()),
		Channel: enumText(m.GetReleaseChannel()), NetworkID: m.GetNetworkId(), SecurityGroupIDs: master.GetSecurityGroupIds(),
		IP:                address(master.GetEndpoints().GetInternalV4Endpoint(), "internal_v4_address"),
		PublicIP:          address(master.GetEndpoints().GetExternalV4Endpoint(), "external_v4_address"),
		ServiceAccountIDs: distinct([]string{m.GetServiceAccountId(), m.GetNodeServiceAccountId()}),
		Zones:             distinct(append(lists.Map(master.GetLocations(), (*k8s.Location).GetZoneId), master.GetZonalMaster().GetZoneId())),
		SubnetIDs:         lists.Map(master.GetLocations(), (*k8s.Location).GetSubnetId),
		KMSKeyID:          m.GetKmsProvider().GetKeyId(), LogGroupID: master.GetMasterLogging().GetLogGroupId(), //nolint:staticcheck // older clusters still have it
	}
}))

type nodeGroup struct {
	Resource
	Shape
	ClusterID, InstanceGroupID, Version, Upgrade, Scaling string
	Preemptible                                           bool
	Zones, SubnetIDs, SecurityGroupIDs                    []string
}

var nodeGroups = declare(kindSpec{
	noun: "node_group", op: "k8s_node_groups", idPrefixes: []string{"cat"}, readOrder: workloadOrder + 11,
	list: listOperation[struct {
		statusArgs
		Cluster op.List `json:"cluster"`
	}]("List Kubernetes node groups: version, scaling, node size. Not each node's state."),
}, func(g *nodeGroup) fields {
	return slices.Concat(
		fields{ref("cluster", K8sClusters.kind, g.ClusterID), text("version", g.Version), text("upgrade", g.Upgrade), text("scaling", g.Scaling)},
		g.fields(),
		fields{
			flag("preemptible", g.Preemptible), flag("outdated", g.Upgrade == deprecatedVersion).detail(), zonesField("zones", g.Zones...).detail(),
			ref("instance_group", instanceGroups.kind, g.InstanceGroupID).detail(), subnetsField(g.SubnetIDs...), securityGroupsField(g.SecurityGroupIDs),
		})
}, listSource(k8s.NodeGroupService_List_FullMethodName, func(m *k8s.NodeGroup) nodeGroup {
	scaling := fmt.Sprint("fixed ", m.GetScalePolicy().GetFixedScale().GetSize())
	if auto := m.GetScalePolicy().GetAutoScale(); auto != nil {
		scaling = fmt.Sprintf("auto %d-%d", auto.GetMinSize(), auto.GetMaxSize())
	}
	template := m.GetNodeTemplate()
	return nodeGroup{
		Shape: shapeOf(template.GetResourcesSpec()), ClusterID: m.GetClusterId(), InstanceGroupID: m.GetInstanceGroupId(),
		Version: m.GetVersionInfo().GetCurrentVersion(), Upgrade: upgradeOf(m.GetVersionInfo()), Scaling: scaling,
		Preemptible: template.GetSchedulingPolicy().GetPreemptible(),
		Zones:       lists.Map(m.GetAllocationPolicy().GetLocations(), (*k8s.NodeGroupLocation).GetZoneId),
		SubnetIDs: append(lists.Map(m.GetAllocationPolicy().GetLocations(), (*k8s.NodeGroupLocation).GetSubnetId),
			slices.Concat(lists.Map(template.GetNetworkInterfaceSpecs(), (*k8s.NetworkInterfaceSpec).GetSubnetIds)...)...),
		SecurityGroupIDs: distinct(slices.Concat(lists.Map(template.GetNetworkInterfaceSpecs(), (*k8s.NetworkInterfaceSpec).GetSecurityGroupIds)...)),
	}
}))

type k8sNode struct {
	Resource
	ClusterID string
	Problems  []string
}

var nodes = declare(kindSpec{
	noun: "node", op: "k8s_nodes", lifetime: time.Minute, parent: nodeGroups.kind,
	list: listOperation[struct {
		nameArgs
		NodeGroup op.List `json:"node_group" role:"parent"`
		Cluster   op.List `json:"cluster"`
		Status    op.List `json:"status"`
	}]("List Kubernetes nodes, whether each is ready, and its problem conditions."),
}, func(n *k8sNode) fields {
	return fields{ref("cluster", K8sClusters.kind, n.ClusterID), text("problems", n.Problems...)}
}, withStatuses(&k8s.Node{}, customSource(k8s.NodeGroupService_ListNodes_FullMethodName, func(ctx context.Context, cloud Cloud, group *record) ([]k8sNode, error) {
	found, err := yc.ListOf[*k8s.Node](ctx, cloud, k8s.NodeGroupService_ListNodes_FullMethodName, group.ID)
	return convertAll(found, func(m *k8s.Node) k8sNode {
		n := k8sNode{Resource: Resource{ID: m.GetCloudStatus().GetId(), Name: m.GetKubernetesStatus().GetId()}, ClusterID: group.item.(*nodeGroup).ClusterID}
		for _, condition := range m.GetKubernetesStatus().GetConditions() {
			if condition.GetType() != "Ready" && condition.GetStatus() == "True" {
				n.Problems = append(n.Problems, condition.GetType())
			}
		}
		return n
	}), err
})))

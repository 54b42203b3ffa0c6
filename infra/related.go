package infra

import (
	"slices"
	"strings"
)

// referrers holds, for each kind, those that can refer to it without its own fields saying so.
var referrers = map[string]string{
	"instance": "network_target_group app_target_group", "instance_group": "node_group", "disk": "snapshot", "filesystem": "instance",
	"network":        "subnet security_group route_table db_cluster k8s_cluster app_balancer dns_zone",
	"security_group": "instance db_cluster k8s_cluster node_group app_balancer security_group",
	"subnet":         "instance", "route_table": "subnet", "gateway": "route_table", "address": "instance app_balancer network_balancer k8s_cluster dns_record",
	"network_target_group": "network_balancer", "app_target_group": "backend_group", "backend_group": "http_router app_balancer", "http_router": "app_balancer",
	"service_account": "instance instance_group k8s_cluster audit_trail trigger workflow mcp_gateway",
	"k8s_cluster":     "node_group", "certificate": "app_balancer api_gateway", "kms_key": "disk secret",
	"bucket": "backend_group audit_trail trigger", "log_group": "audit_trail trigger", "folder": "audit_trail", "cloud": "folder audit_trail",
	"function": "trigger", "container": "trigger", "workflow": "trigger", "api_gateway": "trigger", "registry": "trigger",
}

// usersOf returns a resource's parts, and what refers to it from any of the caller's folders.
func (r *Reader) usersOf(target *record) []hit {
	users := referringTo(target, r.Everywhere().across(kindsOf(strings.Fields(referrers[target.kind.noun]))))
	for _, k := range searchedKinds() {
		if k.within == target.kind.noun && r.permit(k) {
			parts, _ := r.recordsIn(k, []*record{target})
			users = append(users, mapped(parts, func(part *record) hit { return hit{record: part, matched: k.within} })...)
		}
	}
	return users
}

// referringTo leaves out the resources that the target's own fields already name.
func referringTo(target *record, records []*record) []hit {
	var users []hit
	for _, rec := range records {
		if name := rec.fieldReferringTo(target); name != "" && target.fieldReferringTo(rec) == "" {
			users = append(users, hit{record: rec, matched: name})
		}
	}
	return users
}

func (rec *record) fieldReferringTo(other *record) string {
	for i := range rec.fields {
		if slices.ContainsFunc(rec.fields[i].values, func(v value) bool { return v.id == other.ID && v.noun == other.kind.noun }) {
			return rec.fields[i].name
		}
	}
	switch item := other.item.(type) {
	case *Instance:
		group, ok := rec.item.(*TargetGroup)
		return when(ok && slices.ContainsFunc(item.Interfaces, func(i Interface) bool {
			return slices.Contains(group.Targets, Target{i.SubnetID, i.IP})
		}), "targets")
	case *Address:
		// A private address can repeat in another network.
		name, _ := rec.identifier(func(text string) bool { return text == item.IP })
		return when(item.External && rec.kind != Addresses.kind, name)
	}
	return ""
}

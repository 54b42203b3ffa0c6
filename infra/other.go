package infra

import (
	"cmp"
	"context"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

const otherOperation = "other_resources"

// An otherService declares a kind by the dotted paths of what is kept of its message. Only noun and method are required:
// the usual id, name, status, labels and creation time need no path, and neither do references to other resources.
type otherService struct {
	noun    string
	aliases []string
	// method is the list method, below yandex.cloud.
	method                            string
	id, name, status, created, labels string
	// activeIf is a flag that stands for a status.
	activeIf       string
	class, version string
	// addresses are IP addresses, domains or URLs. They are public if exposure is set, unless the flag privateIf is on.
	addresses                   []string
	privateAddresses, privateIf string
	exposure                    *exposedResource
	// allPorts means that the public addresses lead to any port, and not only to a website.
	hasIP, allPorts bool
}

func exposureOf(open tristate, evidence, severity string) *exposedResource {
	return &exposedResource{open: open, evidence: evidence, severity: severity}
}

// otherServices holds the declarations by noun.
var otherServices = map[string]otherService{}

type otherResource struct {
	Resource
	Class, Version             string      `json:",omitempty"`
	Addresses, PublicAddresses []string    `json:",omitempty"`
	Zones                      []string    `json:",omitempty"`
	References                 []reference `json:",omitempty"`
	Maintenance, LastBackup    time.Time   `json:",omitzero" volatile:"true"`
}

// An otherReference is a field that shows the ids which a message holds, at any depth, under certain names.
type otherReference struct {
	field string
	kind  *kind
	names []protoreflect.Name
}

var (
	otherReferences = []otherReference{
		{"instance", Instances.kind, []protoreflect.Name{"compute_instance_id"}},
		{"db_clusters", DBClusters.kind, []protoreflect.Name{"mdb_cluster_id", "cluster_id"}},
		{"network", networks.kind, []protoreflect.Name{"network_id"}},
		{"subnets", subnets.kind, []protoreflect.Name{"subnet_id", "subnet_ids"}},
		{"security_groups", securityGroups.kind, []protoreflect.Name{"security_group_ids", "security_groups"}},
		{"service_account", serviceAccounts.kind, []protoreflect.Name{"service_account_id", "autoscaling_service_account_id"}},
		{"bucket", Buckets.kind, []protoreflect.Name{"bucket"}},
		{"log_group", LogGroups.kind, []protoreflect.Name{"log_group_id"}},
		{"certificate", certificates.kind, []protoreflect.Name{"cm"}},
	}
	zoneNames = []protoreflect.Name{"zone_id"}
)

func declareOther(s otherService) Kind[otherResource] {
	s.method = "/yandex.cloud." + s.method
	otherServices[s.noun] = s
	// A kind has only the references that its message can hold, since infra_get reads every kind that can refer to a resource.
	has := sync.OnceValue(func() map[protoreflect.Name]bool { return fieldNamesIn(itemOf(s.method)) })
	src := customSource(s.method, func(ctx context.Context, cloud Cloud, folder *record) ([]otherResource, error) {
		messages, err := yc.ListOf[proto.Message](ctx, cloud, s.method, folder.ID)
		return convertAll(messages, s.convert), err
	})
	src.statuses = func() []string {
		if s.activeIf != "" {
			return []string{"active", "inactive"}
		}
		return statusesIn(itemOf(s.method), protoreflect.Name(cmp.Or(s.status, "status")), "health")
	}
	return declare(kindSpec{noun: s.noun, aliases: s.aliases, op: otherOperation, spend: rareSpend, readOrder: rareOrder, hasIP: s.hasIP},
		func(o *otherResource) fields {
			return o.fields(func(name protoreflect.Name) bool { return has()[name] }, s.exposure != nil)
		}, src)
}

func (s otherService) convert(message proto.Message) otherResource {
	m := protoValueOf(message)
	o := otherResource{
		Resource: Resource{ID: m.at(s.id).text(), Name: m.at(s.name).text(), Status: m.at(s.status).text(), Created: m.at(s.created).time(), Labels: m.at(s.labels).textMap()},
		Class:    m.at(s.class).text(), Version: m.at(s.version).text(), Zones: distinct(m.textsNamed(zoneNames)),
		Maintenance: plannedMaintenanceOf(m), LastBackup: m.child("last_backup_time").time(),
	}
	if s.activeIf != "" {
		o.Status = cmp.Or(textIf(m.at(s.activeIf).isTrue(), "active"), "inactive")
	}
	addresses := lists.Unique(lists.Map(m.textsAt(s.addresses...), hostOf))
	if s.exposure != nil && !m.at(s.privateIf).isTrue() {
		o.PublicAddresses = addresses
	}
	o.Addresses = slices.Concat(addresses, m.textsAt(s.privateAddresses))
	for _, named := range otherReferences {
		for _, id := range distinct(m.textsNamed(named.names)) {
			o.References = append(o.References, reference{named.kind.noun, id})
		}
	}
	return o
}

// hostOf keeps only the host of a URL, as the rest can hold a key.
func hostOf(address string) string {
	if !strings.Contains(address, "://") {
		return address
	}
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Hostname()
	}
	return ""
}

// fields returns those that a message with the given field names can fill.
func (o *otherResource) fields(has func(protoreflect.Name) bool, canBePublic bool) fields {
	shown := fields{text("class", o.Class), text("version", o.Version), text("address", o.Addresses...).identifying()}
	if canBePublic {
		shown = append(shown, flag("public", len(o.PublicAddresses) > 0).detail())
	}
	if slices.ContainsFunc(zoneNames, has) {
		shown = append(shown, zonesField("zone", o.Zones...).detail())
	}
	for _, named := range otherReferences {
		if slices.ContainsFunc(named.names, has) {
			ids := lists.Map(o.References, func(to reference) string { return textIf(to.Noun == named.kind.noun, to.ID) })
			f := ref(named.field, named.kind, ids...)
			f.detailOnly = named.kind != Instances.kind // a backed-up machine has no other name
			shown = append(shown, f)
		}
	}
	return append(shown, age("last_backup", o.LastBackup), maintenanceField(o.Maintenance))
}

func otherFields(noun string, o *otherResource) fields {
	return append(fields{text("kind", noun)}, o.fields(func(protoreflect.Name) bool { return true }, true)...)
}

type otherInput struct {
	nameArgs
	Kind op.List `json:"kind" role:"custom"`
}

// otherOperation lists the resources of all the other services as if they were of one kind.
func (e *Estate) otherOperation() *op.Operation {
	shortcutsOf := shortcutReader[otherInput]()
	all := kind{
		kindSpec: kindSpec{
			noun: "resource", op: otherOperation, spend: rareSpend, note: UnreadServicesNote,
			values: map[string][]string{"kind": lists.Map(otherKinds, func(k *kind) string { return k.noun })},
		},
		itemType: reflect.TypeFor[*otherResource](), show: func(it item) fields { return otherFields("", it.(*otherResource)) },
		statuses: sync.OnceValue(func() []string {
			return distinct(slices.Concat(lists.Map(otherKinds, func(k *kind) []string { return k.statuses() })...))
		}),
	}
	const description = "List CDN, GitLab, BareMetal, Airflow, Cloud Backup and other services."
	return define(e, otherOperation, 0, description, func(r *Reader, in otherInput) (*op.Reply, error) {
		ks, err := otherKindsNamed(in.Kind)
		if err != nil {
			return nil, err
		}
		view := all
		if len(in.Kind) > 0 {
			view.note = ""
		}
		view.gather = func(r *Reader) []*record {
			return lists.Map(r.readKinds(ks), func(rec *record) *record {
				row := *rec
				row.fields = otherFields(rec.kind.noun, rec.item.(*otherResource))
				return &row
			})
		}
		return r.list(&view, in.queryArgs, shortcutsOf(in), nil)
	})
}

func otherKindsNamed(given op.List) ([]*kind, error) {
	if len(given) == 0 {
		return otherKinds, nil
	}
	return selectByNames(otherKinds, given, func(name string) ([]*kind, error) {
		if found := lists.Filter(otherKinds, func(k *kind) bool { return k.hasName(name) }); len(found) > 0 {
			return found, nil
		}
		if err := refuseUnreadService(name); err != nil {
			return nil, err
		}
		return nil, op.Invalid("no such kind here").WithHint("Check kind, or use infra_find. Kinds: %s.", strings.Join(lists.Map(otherKinds, func(k *kind) string { return k.noun }), ", "))
	})
}

// exposedOthers checks the other services that have public addresses, on one TCP port or, given 0, on all.
func (r *Reader) exposedOthers(port int64) (found []exposedResource) {
	listening := lists.Filter(otherKinds, func(k *kind) bool {
		s := otherServices[k.noun]
		return s.exposure != nil && (s.allPorts || port == 0 || port == 443 || port == 80 || s.exposure.open == unknown)
	})
	for _, rec := range r.readKinds(listening) {
		if addresses := rec.item.(*otherResource).PublicAddresses; len(addresses) > 0 {
			o := *otherServices[rec.kind.noun].exposure
			if o.record, o.address = rec, joinFirst(addresses, 2); rec.Status == "stopped" || rec.Status == "inactive" {
				o.open, o.evidence = no, rec.Status+"; once started: "+o.evidence
			}
			found = append(found, o)
		}
	}
	return found
}

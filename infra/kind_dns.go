package infra

import (
	"fmt"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/dns/v1"

	"yclens/internal/op"
)

type dnsZone struct {
	Resource
	Domain     string
	Public     bool
	NetworkIDs []string
}

var dnsZones = declare(kindSpec{
	noun: "dns_zone", op: "dns_zones", spend: lowSpend, idPrefixes: []string{"dns"},
	list: listOperation[labelArgs]("List DNS zones, public and private. Not availability zones."),
}, func(z *dnsZone) fields {
	return fields{text("domain", z.Domain).identifying(), flag("public", z.Public), ref("private_in", networks.kind, z.NetworkIDs...)}
}, listSource(dns.DnsZoneService_List_FullMethodName, func(m *dns.DnsZone) dnsZone {
	return dnsZone{Domain: m.GetZone(), Public: m.GetPublicVisibility() != nil, NetworkIDs: m.GetPrivateVisibility().GetNetworkIds()}
}))

type dnsRecord struct {
	Resource
	Type string
	TTL  int64
	Data []string
}

var dnsRecords = declare(kindSpec{
	noun: "dns_record", op: "dns_records", parent: dnsZones.kind, hasIP: true,
	values: map[string][]string{"type": {"A", "AAAA", "ANAME", "CAA", "CNAME", "HTTPS", "MX", "NS", "PTR", "SOA", "SRV", "SVCB", "TXT"}},
	list: listOperation[struct {
		nameArgs
		Zone op.List `json:"zone" role:"parent"`
		Type op.List `json:"type" desc:"A, CNAME, MX…"`
		Data op.List `json:"data" desc:"the address or name pointed to"`
	}]("List DNS records: name, type, TTL, data. TXT data is withheld."),
}, func(r *dnsRecord) fields {
	return fields{text("type", r.Type), number("ttl", r.TTL), text("data", r.Data...).identifying()}
}, listSource(dns.DnsZoneService_ListRecordSets_FullMethodName, func(m *dns.RecordSet) dnsRecord {
	data := m.GetData()
	if m.GetType() == "TXT" { // verification tokens and keys live here
		data = []string{fmt.Sprintf("(%d withheld)", len(data))}
	}
	return dnsRecord{Type: m.GetType(), TTL: m.GetTtl(), Data: data}
}))

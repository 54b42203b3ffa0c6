package infra

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"yclens/internal/op"
)

// A large estate is read in this order: what runs, then the other kinds that a question often means, then the rest.
var (
	workloadKinds = strings.Fields(`folder instance db_cluster bucket k8s_cluster function container app_balancer network_balancer disk
		node_group instance_group ydb_database certificate`)
	commonKinds = append(slices.Clip(workloadKinds), "network", "subnet", "security_group", "address", "service_account", "secret")
)

func kindsOf(nouns []string) []*kind {
	return mapped(nouns, func(noun string) *kind { return kinds[noun] })
}

// findableKinds can be named in a kind argument: all but the extras, which are parts of another kind, and those read for any resource.
var findableKinds = sync.OnceValue(func() []*kind {
	others := filtered(slices.Collect(maps.Values(kinds)), func(k *kind) bool {
		isPart := k == groupMemberships.kind || kinds[k.within] != nil && kinds[k.within].extra == k.noun
		return k.within != inResource && !isPart && !slices.Contains(commonKinds, k.noun)
	})
	slices.SortFunc(others, func(a, b *kind) int { return cmp.Or(cmp.Compare(a.op, b.op), cmp.Compare(a.noun, b.noun)) })
	return append(kindsOf(commonKinds), others...)
})

// folderKinds are the kinds that make up a folder. Backups are left out: they are many, and have no names.
var folderKinds = sync.OnceValue(func() []*kind {
	return filtered(findableKinds(), func(k *kind) bool { return k.within == "" && k != dbBackups.kind })
})

// searchedKinds are searched when no kind is given. The others take a request for each parent.
var searchedKinds = sync.OnceValue(func() []*kind {
	return slices.Concat(folderKinds(), []*kind{dbHosts.kind, dnsRecords.kind})
})

// addressKinds are those that an IP address can lead to.
var addressKinds = strings.Fields("instance address subnet network_balancer app_balancer k8s_cluster dns_record")

// idPrefixes says which kinds' ids have begun with which letters in the cloud's documentation.
// That is promised nowhere, so it only chooses what is read first.
var idPrefixes = map[string]string{
	"fhm epd ef3 fv4": "instance disk filesystem", "fd8": "snapshot image snapshot_schedule", "cl1": "instance_group",
	"enp": "network security_group network_balancer network_target_group route_table gateway", "e9b e2l b0c fl8": "subnet address",
	"ds7": "app_balancer http_router backend_group app_target_group", "cat": "k8s_cluster node_group", "c9q": "db_cluster", "etn": "ydb_database",
	"aje": "service_account", "crp": "registry", "dns": "dns_zone", "fpq": "certificate", "abj": "kms_key", "e6q": "secret", "e23": "log_group",
	"d4e": "function", "bba": "container", "a1s": "trigger", "d5d": "api_gateway", "b1g": "folder",
}

// mayOwn reports whether an id looks like one of the kind's.
func (k *kind) mayOwn(id string) bool {
	for prefixes, nouns := range idPrefixes {
		if slices.Contains(strings.Fields(prefixes), id[:3]) {
			return slices.Contains(strings.Fields(nouns), k.noun)
		}
	}
	return false
}

const unsearchedKinds = "Keys, backups, versions, Docker images, nodes, databases and users are searched only when kind names them."

// kindAliases are everyday words for one kind or several.
var kindAliases = map[string][]string{
	"vm": {"instance"}, "virtual_machine": {"instance"}, "ip": {"address"}, "ip_address": {"address"}, "vpc": {"network"}, "user": {"member"},
	"sa": {"service_account"}, "sg": {"security_group"}, "s3": {"bucket"}, "lb": {"app_balancer", "network_balancer"},
	"balancer": {"app_balancer", "network_balancer"}, "load_balancer": {"app_balancer", "network_balancer"}, "alb": {"app_balancer"}, "nlb": {"network_balancer"},
	"cluster": {"db_cluster", "k8s_cluster"}, "k8s": {"k8s_cluster"}, "kubernetes": {"k8s_cluster"},
	"database": {"db_cluster", "ydb_database"}, "db": {"db_cluster", "ydb_database", "database"},
}

func (k *kind) isCalled(given string) bool {
	for alias, nouns := range kindAliases {
		if slices.Contains(nouns, k.noun) && op.SameWord(alias, given) {
			return true
		}
	}
	return op.SameWord(k.noun, given) || op.SameWord(k.op, given)
}

// kindsNamed resolves a kind argument: nouns, or the names of the operations that list them.
func (r *Reader) kindsNamed(given op.List) ([]*kind, error) {
	if len(given) == 0 {
		return searchedKinds(), nil
	}
	open := filtered(findableKinds(), r.may)
	chosen := map[*kind]bool{}
	for _, name := range given {
		found := filtered(open, func(k *kind) bool { return k.isCalled(name) })
		if len(found) == 0 && slices.ContainsFunc(findableKinds(), func(k *kind) bool { return k.isCalled(name) }) {
			return nil, errClosed
		}
		if len(found) == 0 {
			return nil, op.Invalid("no such kind").WithHint("Nearest: %s.", op.Candidates(name, mapped(open, func(k *kind) string { return k.noun })))
		}
		for _, k := range found {
			chosen[k] = true
		}
	}
	return filtered(open, func(k *kind) bool { return chosen[k] }), nil
}

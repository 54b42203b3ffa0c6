package infra

import (
	"slices"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// An unreadService is billed but has no kind here. A reply that would have covered it names it, so that it is not taken for absent.
type unreadService struct {
	name string
	// inNetwork means that it runs in the estate's subnets and zones, and public that it can be open to the internet.
	inNetwork, public bool
}

var unreadServices = []unreadService{
	{"Greenplum", true, true}, {"Sharded PostgreSQL", true, true}, {"GitLab", true, true}, {"BareMetal", false, true}, {"CDN", false, true},
	{"Data Processing", true, true}, {"Cloud Registry", false, true}, {"Cloud Backup", false, false}, {"Data Transfer", true, false},
	{"Message Queue", false, false}, {"Data Streams", false, false}, {"Smart Web Security", false, false}, {"DataSphere", true, false},
	{"Airflow", true, false}, {"Spark", true, false}, {"Trino", true, false}, {"YTsaurus", true, false}, {"Metastore", true, false},
	{"Cloud Desktop", true, false}, {"dedicated hosts", false, false},
}

func unreadNote(keep func(unreadService) bool) string {
	return "Services that are not read: " + strings.Join(lists.Map(lists.Filter(unreadServices, keep), func(s unreadService) string { return s.name }), ", ") + "."
}

var (
	// UnreadServicesNote is for a reply about everything in a folder.
	UnreadServicesNote = unreadNote(func(unreadService) bool { return true })
	unreadPublicNote   = unreadNote(func(s unreadService) bool { return s.public })
	unreadNetworkNote  = unreadNote(func(s unreadService) bool { return s.inNetwork })
)

// Notes of the lists that look as if they covered an unread service.
const (
	unreadEnginesNote    = "Greenplum and Sharded PostgreSQL are not read."
	unreadRegistriesNote = "Cloud Registry is not read, so a registry that has moved there is missing or out of date."
)

// noteUnreadUsers names the unread services that could depend on a resource of this kind.
func (k *kind) noteUnreadUsers(reply *op.Reply) {
	switch k {
	case networks.kind, subnets.kind, securityGroups.kind, zones.kind:
		reply.Note("%s", unreadNetworkNote)
	case serviceAccounts.kind, Buckets.kind, certificates.kind, kmsKeys.kind, secrets.kind, LogGroups.kind:
		reply.Note("%s", UnreadServicesNote)
	}
}

// unreadServiceNamed returns the name of the unread service that a kind argument means, or nothing.
func unreadServiceNamed(given string) string {
	if at := slices.IndexFunc(unreadServices, func(s unreadService) bool { return op.SameWord(s.name, given) }); at >= 0 {
		return unreadServices[at].name
	}
	return ""
}

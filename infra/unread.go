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
	{"Message Queue", false, false}, {"Data Streams", false, false}, {"DataSphere", true, false}, {"AI Studio", false, false},
	{"DataLens", false, true}, {"Cloud Video", false, true}, {"IoT Core", false, true}, {"Postbox", false, false},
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

// noteUnreadUsers names what could depend on a resource of this kind without being seen to.
func (k *kind) noteUnreadUsers(reply *op.Reply) {
	switch k {
	case zones.kind:
		reply.Note("%s Those of other_resources that name only subnets are left out.", unreadNetworkNote)
	case networks.kind, subnets.kind, securityGroups.kind:
		reply.Note("%s", unreadNetworkNote)
	case serviceAccounts.kind, Buckets.kind, certificates.kind, kmsKeys.kind, secrets.kind, LogGroups.kind:
		reply.Note("%s", UnreadServicesNote)
	}
	if k.op == otherOperation {
		reply.Note("What depends on it is not checked.")
	}
}

// refuseUnreadService returns an error if a kind argument names a service that is not read.
func refuseUnreadService(given string) error {
	if at := slices.IndexFunc(unreadServices, func(s unreadService) bool { return op.SameWord(s.name, given) }); at >= 0 {
		return op.Invalid("%s is not read", unreadServices[at].name).WithHint("Do not retry. cost_breakdown by=service shows whether it is billed.")
	}
	return nil
}

package infra

import (
	"maps"
	"slices"
	"strings"

	"yclens/internal/lists"
)

// An Event is an audit trail event. A trail can collect the events of a whole organization into one folder's log group.
type Event struct {
	// Service is the first part of its API's name, such as compute or mdb.
	Service string
	// FolderID is empty for an event of a whole cloud, and both are empty for an event of an organization.
	CloudID, FolderID      string
	SubjectID, SubjectName string
}

// isOfAPI reports whether a source reads the API that audit events call service.
func isOfAPI(src source, service string) bool {
	return strings.HasPrefix(src.method, "/yandex.cloud."+strings.Replace(service, "network", "vpc", 1)+".")
}

func kindsOfAPI(service string) []*kind {
	return lists.Filter(slices.Collect(maps.Values(kinds)), func(k *kind) bool {
		return slices.ContainsFunc(k.sources, func(src source) bool { return isOfAPI(src, service) })
	})
}

// MaySee reports whether an event happened in the caller's part of the connected folders, and in a service open to the caller.
func (r *Reader) MaySee(e Event) bool {
	if slices.ContainsFunc(kindsOfAPI(e.Service), func(k *kind) bool { return !r.call.May(k.op) && !r.isAboveScope(k) }) {
		return false
	}
	switch {
	case e.FolderID != "":
		return r.folder(e.FolderID) != nil
	case e.CloudID != "":
		return r.may(clouds.kind) && slices.ContainsFunc(itemsOf[folderItem](r.visible), func(f *folderItem) bool { return f.CloudID == e.CloudID })
	}
	return r.may(clouds.kind)
}

// Author returns who caused an event. It hides the same names from the caller as infra_history does.
func (r *Reader) Author(e Event) string {
	if r.may(members.kind) && r.may(serviceAccounts.kind) {
		return e.SubjectName
	}
	return r.subjectName(e.SubjectID, "", e.FolderID)
}

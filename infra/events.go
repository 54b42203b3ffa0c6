package infra

import (
	"slices"
	"strings"
)

// An Event is an audit trail's record of something done. A trail can gather a whole organization's into one folder's log group.
type Event struct {
	// Service is the first part of its API's name, such as compute or mdb.
	Service string
	// An event of a whole cloud has no folder, and one of an organization no cloud either.
	CloudID, FolderID      string
	SubjectID, SubjectName string
}

// MaySee reports whether an event happened in the caller's part of the connected folders, and in a service open to the caller.
func (r *Reader) MaySee(e Event) bool {
	api := "/yandex.cloud." + strings.Replace(e.Service, "network", "vpc", 1) + "."
	for _, k := range kinds {
		if !r.call.May(k.op) && slices.ContainsFunc(k.sources, func(src source) bool { return strings.HasPrefix(src.method, api) }) {
			return false
		}
	}
	switch {
	case e.FolderID != "":
		return r.folder(e.FolderID) != nil
	case e.CloudID != "":
		return r.may(clouds.kind) && slices.ContainsFunc(itemsOf[folderItem](r.visible), func(f *folderItem) bool { return f.CloudID == e.CloudID })
	}
	return r.may(clouds.kind)
}

// Author says who caused an event, as far as the history would tell the caller.
func (r *Reader) Author(e Event) string {
	if r.may(members.kind) && r.may(serviceAccounts.kind) {
		return e.SubjectName
	}
	return r.subjectName(e.SubjectID, "", e.FolderID)
}

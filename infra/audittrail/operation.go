package audittrail

import (
	"cmp"
	"slices"
	"time"
)

// An Operation is one change, however many events report it. Time is when its first event happened, and Status that of its last.
type Operation struct {
	Event
	Ended time.Time
}

// longestOperation is how far apart the events of one operation may be.
const longestOperation = 24 * time.Hour

// operationsOf joins the events of each operation. They share a request id or, where that fails, a resource.
func operationsOf(events []Event) (operations []*Operation) {
	slices.SortStableFunc(events, func(a, b Event) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.stage(), b.stage()), cmp.Compare(a.ID, b.ID))
	})
	type key struct{ service, name, request, resource string }
	latest := map[key]*Operation{}
	for _, e := range events {
		ofBoth, ofResource := key{e.Service, e.Name, e.RequestID, e.ResourceID}, key{e.Service, e.Name, "", e.ResourceID}
		var o *Operation
		if e.RequestID != "" {
			// The first event of a creation may not know the resource yet.
			o = cmp.Or(latest[ofBoth], latest[key{e.Service, e.Name, e.RequestID, ""}])
			if o != nil && (o.ResourceID != "" && o.ResourceID != e.ResourceID || o.isOverBefore(e)) {
				o = nil
			}
		}
		if last := latest[ofResource]; o == nil && last != nil && last.goesOnWith(e) {
			o = last
		}
		if o == nil || e.Time.Sub(o.Time) > longestOperation {
			o = &Operation{Event: e}
			operations = append(operations, o)
		}
		o.add(e)
		latest[ofBoth], latest[ofResource] = o, o
	}
	return operations
}

func (e *Event) stage() int {
	if e.Status == Started {
		return 0
	}
	return 1
}

// copyDelay is how much the times that two trails give to one event may differ.
const copyDelay = time.Second

// isOverBefore reports whether an event starts a later operation, as when a client uses a request id again.
func (o *Operation) isOverBefore(e Event) bool {
	return o.Status != Started && e.Status == Started && e.Time.Sub(o.Ended) > copyDelay
}

// goesOnWith reports whether an event of the same resource is the operation's end, or a copy of its last event.
func (o *Operation) goesOnWith(e Event) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	isCopy := o.Status == e.Status && e.Time.Sub(o.Ended) <= copyDelay && agree(o.RequestID, e.RequestID)
	return agree(o.SubjectID, e.SubjectID) && agree(o.FolderID, e.FolderID) && (isCopy || o.Status == Started && e.Status != Started)
}

func (o *Operation) add(e Event) {
	if o.Ended = e.Time; e.Status != Started {
		o.Status, o.ErrorCode = e.Status, e.ErrorCode
	}
	if o.ResourceID == "" {
		o.Object, o.ResourceID, o.Action = e.Object, e.ResourceID, e.Action
	}
	if o.SubjectID == "" {
		o.SubjectID, o.SubjectName, o.ImpersonatorID, o.ImpersonatorName = e.SubjectID, e.SubjectName, e.ImpersonatorID, e.ImpersonatorName
	}
	o.ResourceName, o.CloudID, o.FolderID = cmp.Or(e.ResourceName, o.ResourceName), cmp.Or(o.CloudID, e.CloudID), cmp.Or(o.FolderID, e.FolderID)
}

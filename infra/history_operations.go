package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/operation"
	"google.golang.org/grpc/codes"

	"yclens/infra/audittrail"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

const listOperations = "ListOperations"

// An apiOperation is one of a resource's operations. Its metadata, response and error text can all hold secrets, and are dropped.
type apiOperation struct {
	Resource
	Description, AuthorID string
	Modified              time.Time
}

var apiOperations = declare(kindSpec{noun: "history", op: "infra_history", scope: inResource},
	func(*apiOperation) fields { return nil },
	customSource(listOperations, func(ctx context.Context, cloud Cloud, of *record) ([]apiOperation, error) {
		method, _ := of.siblingMethod(listOperations)
		found, err := yc.ListOf[*operation.Operation](ctx, cloud, method, of.ID)
		return lists.Map(found, func(m *operation.Operation) apiOperation {
			result := resultDone
			if failure := m.GetError(); failure != nil {
				result = failedResult(uint32(failure.GetCode())) //nolint:gosec // any number is only printed
			} else if !m.GetDone() {
				result = resultRunning
			}
			return apiOperation{
				Resource{Status: result, Created: timeOf(m.GetCreatedAt())}, op.Shorten(m.GetDescription(), 80), m.GetCreatedBy(), timeOf(m.GetModifiedAt()),
			}
		}), err
	}))

func failedResult(code uint32) string {
	return "failed" + textIf(code != 0, " ("+codes.Code(code).String()+")")
}

// operationEntries returns the operations of resources whose service lists them.
func (r *Reader) operationEntries(resources []*record) []*entry {
	records, _ := r.recordsIn(apiOperations.kind, resources)
	return lists.Map(records, func(rec *record) *entry {
		o := rec.item.(*apiOperation)
		e := &entry{
			place: placeOf(rec.parent), began: o.Created, ended: o.Created, action: o.actionOn(rec.parent),
			description: cmp.Or(o.Description, "Operation"), result: o.Status, authorID: o.AuthorID,
		}
		if o.Status == resultRunning {
			e.ended = r.call.Started
		} else if o.Modified.After(o.Created) {
			e.ended = o.Modified
		}
		return e
	})
}

// actionOn tells "Create function" from "Create function version" by whether the last word is in the resource's own type.
func (o *apiOperation) actionOn(rec *record) audittrail.Action {
	words := strings.Fields(strings.ToLower(o.Description))
	if len(words) == 0 {
		return audittrail.Update
	}
	service, _, _ := strings.Cut(strings.ToLower(rec.method[1:]), "/")
	last := words[len(words)-1]
	isWhole := len(words) == 1 || strings.HasSuffix(service, last+"service") || strings.HasSuffix(rec.kind.noun, last)
	cameWithIt := o.Created.Sub(rec.Created).Abs() < 2*time.Second
	switch {
	case words[0] == "create" && isWhole, slices.Contains([]string{"create", "restore", "request"}, words[0]) && cameWithIt:
		return audittrail.Create
	case words[0] == "delete" && isWhole:
		return audittrail.Delete
	}
	return audittrail.Update
}

package infra

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/operation"
	"google.golang.org/grpc/codes"

	"yclens/internal/op"
	"yclens/internal/yc"
)

const listOperations = "ListOperations"

// A change is one of a resource's operations. Its metadata, response and error text can all hold secrets, and are dropped.
type change struct {
	Resource
	Action, AuthorID string
}

var changes = declare(about{noun: "history", op: "infra_history", within: inResource},
	func(*change) fields { return nil },
	loaded(listOperations, func(ctx context.Context, cloud Cloud, of *record) ([]change, error) {
		method, _ := of.sibling(listOperations)
		found, err := yc.ListOf[*operation.Operation](ctx, cloud, method, of.ID)
		return mapped(found, func(m *operation.Operation) change {
			result := "done"
			if failure := m.GetError(); failure != nil {
				result = "failed (" + codes.Code(failure.GetCode()).String() + ")" //nolint:gosec // any number is only printed
			} else if !m.GetDone() {
				result = "running"
			}
			return change{Resource{Status: result, Created: timeOf(m.GetCreatedAt())}, op.Shorten(m.GetDescription(), 80), m.GetCreatedBy()}
		}), err
	}))

type historyInput struct {
	ID   string  `json:"id" desc:"id or name; omit for whole folders"`
	Kind op.List `json:"kind"`
	inFolders
	Since string `json:"since" desc:"2h, 7d or a date; for folders, default 24h"`
	op.Page
}

func history(r *Reader, in historyInput) (*op.Reply, error) {
	resources, err := r.historyOf(in)
	if err != nil {
		return nil, err
	}
	one := in.ID != "" && len(resources) == 1 && resources[0].kind != folders.kind
	if !one && in.Since == "" {
		in.Since = "24h"
	}
	since, err := parseSince(in.Since, r.call.Started)
	if err != nil {
		return nil, err
	}
	r.readAny = r.readAny && len(resources) == 0
	records, _ := r.recordsIn(changes.kind, resources)
	if err := r.Err(); err != nil {
		return nil, err
	}
	records = filtered(records, func(rec *record) bool { return !rec.Created.Before(since) })
	slices.SortStableFunc(records, newestFirst)
	return r.call.Paginate(in.Page, len(records), func(from, to int) *op.Reply {
		reply := &op.Reply{}
		if one {
			reply.Fact("resource", op.Text(r.label(resources[0])))
		}
		reply.Fact("since_utc", op.Text(minuteText(since)))
		reply.Fact("total", op.Count(len(records)))
		addRows(reply, "changes", []string{"time_utc", "resource", "folder", "action", "by", "result"}, records[from:to], func(rec *record) []string {
			c := rec.item.(*change)
			return []string{
				minuteText(c.Created), when(!one, r.label(rec.parent)), when(!one && len(r.chosen) > 1, r.FolderName(c.FolderID)),
				c.Action, r.subjectName(c.AuthorID, "", c.FolderID), c.Status,
			}
		})
		if !one {
			reply.Note("Not covered: deleted resources, buckets, registries, YDB, data catalogs. Audit Trails has those.")
		}
		r.NoteGaps(reply)
		return reply
	})
}

// historyOf returns the resources whose operations answer the question. A folder stands for all that is in it.
func (r *Reader) historyOf(in historyInput) ([]*record, error) {
	ks, err := r.kindsNamed(in.Kind)
	if err != nil {
		return nil, err
	}
	records := r.across(filtered(ks, func(k *kind) bool { return len(in.Kind) > 0 || k.within == "" }))
	if in.ID != "" {
		rec, err := r.one("resource", in.ID, records)
		if err != nil {
			return nil, err
		}
		if rec.kind != folders.kind {
			if _, ok := rec.sibling(listOperations); !ok {
				return nil, op.Invalid("the cloud's API keeps no history for a %s", rec.kind.noun).WithHint("Audit Trails may have it; see security_audit_trails.")
			}
			return []*record{rec}, nil
		}
		r.chosen = []*record{rec}
		records = filtered(records, func(inside *record) bool { return inside.FolderID == rec.ID })
	}
	return r.affordable(having(listOperations, records)), r.Err()
}

var (
	spanPattern = regexp.MustCompile(`^(\d{1,4}) ?([mhdw])(?:ins?|inutes?|ours?|ays?|eeks?)?$`)
	spanUnits   = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": oneDay, "w": 7 * oneDay}
)

// parseSince reads a span back from now, or a moment in UTC. Empty means the beginning of time.
func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if span := spanPattern.FindStringSubmatch(strings.ToLower(text)); span != nil {
		count, _ := strconv.Atoi(span[1])
		return now.Add(-time.Duration(count) * spanUnits[span[2]]), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if moment, err := time.Parse(layout, text); err == nil && !moment.After(now) {
			return moment, nil
		}
	}
	return time.Time{}, op.Invalid("since is neither a span nor a past date").WithHint("For example: 30m, 2h, 7d, 2026-09-14 or 2026-09-14T10:00:00Z.")
}

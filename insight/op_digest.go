package insight

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"

	"yclens/finops"
	"yclens/internal/lists"
	"yclens/internal/op"
)

const (
	digestName = "cost_digest"
	// digestTokens is what a chat message can hold and still be read.
	digestTokens = 600
)

// A digester writes digests.
type digester struct {
	costs   finops.Deps
	advisor advisor
}

func (d digester) operation() *op.Operation {
	refused := op.ExtraArg{Hint: "A digest has a fixed shape; give only period and filter. cost_summary takes this."}
	return op.Define(finops.Service, op.Def[digestInput]{
		InputsDeclared: true,

		Name: digestName, Risk: op.RiskRead, Run: d.digest,
		Description: "A report to post as it is: what needs action, spend and its change, forecast, largest savings.",
		ExtraArgs:   op.ExtraArgs{"basis": {Ignored: []string{"net"}, Hint: refused.Hint}, "by": {Ignored: []string{"service"}, Hint: refused.Hint}, "top": refused},
	})
}

type digestInput struct {
	Period string `json:"period" default:"last_week"`
	Filter string `json:"filter"`
}

func (d digester) digest(ctx context.Context, call *op.Call, in digestInput) (*op.Reply, error) {
	digest, err := d.costs.Digest(ctx, call, digestName, finops.DigestRequest(in))
	if err != nil {
		return nil, err
	}
	head := digest.Spend
	head.Facts = slices.Insert(head.Facts, 0, op.Fact{Key: "needs_action", Value: countByKind(digest.Actions)})
	sizer := &op.Call{Budget: min(call.Budget, digestTokens)}
	return sizer.Fit(len(digest.Actions), func(n int) *op.Reply {
		reply := head.Clone()
		reply.Tables = nil
		reply.Table("needs action", []string{"kind", "what"}, lists.Map(digest.Actions[:n], func(a finops.Action) []string { return []string{a.Kind, a.What} }))
		if reply.Tables = append(reply.Tables, head.Tables...); n < len(digest.Actions) {
			reply.Note("Not shown: %s.", countByKind(digest.Actions[n:]))
		}
		return reply
	}), nil
}

// countByKind gives a text such as "1 budget, 2 anomalies".
func countByKind(actions []finops.Action) op.List {
	if len(actions) == 0 {
		return op.List{"nothing"}
	}
	kinds := lists.Map(actions, func(a finops.Action) string { return a.Kind })
	return lists.Map(lists.Unique(kinds), func(kind string) string {
		return english.Plural(len(lists.Filter(kinds, func(other string) bool { return other == kind })), kind, "")
	})
}

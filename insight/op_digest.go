package insight

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"

	"yclens/finops"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const (
	digestName = "cost_digest"
	// digestTokens is what a chat message can hold and still be read.
	digestTokens    = 600
	savingsInDigest = 3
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
	var (
		digest     finops.Digest
		savings    topSavings
		savingsErr error
	)
	err := parallel.All(ctx,
		func(ctx context.Context) (err error) {
			digest, err = d.costs.Digest(ctx, call, digestName, finops.DigestRequest(in))
			return err
		},
		func(ctx context.Context) error {
			if d.advisor.estate.Connected() && call.May(savingsName) {
				savings, savingsErr = d.advisor.largestSavings(ctx, call, in.Filter, savingsInDigest)
			}
			return nil
		})
	if err != nil {
		return nil, err
	}
	actions, head := byUrgency(digest.Actions), digest.Spend
	head.Facts = slices.Insert(head.Facts, 0, op.Fact{Key: "needs_action", Value: countByKind(actions)})
	addSavingsTotal(call, head, savings, savingsErr)
	// Each step shows more: the actions one by one with the largest saving, then the movers, then the other savings.
	sizer := &op.Call{Budget: min(call.Budget, digestTokens)}
	return sizer.Fit(len(actions)+savingsInDigest, func(step int) *op.Reply {
		reply, shown := head.Clone(), min(step, len(actions))
		reply.Tables = nil
		reply.Table("needs action", []string{"kind", "what"}, lists.Map(actions[:shown], func(a finops.Action) []string { return []string{a.Kind, a.What} }))
		if step > shown {
			reply.Tables = append(reply.Tables, head.Tables...)
		}
		largest := finops.RankRange(savings.Largest, 0, max(1, step-shown))
		reply.Table("savings", []string{"name", "action", "a_month"}, lists.Map(largest, func(s saving) []string {
			return []string{s.Name, s.Action, finops.FormatAmount(s.amount) + " " + s.currency}
		}))
		if shown < len(actions) {
			reply.Note("Not shown: %s.", countByKind(actions[shown:]))
		}
		return reply
	}), nil
}

func addSavingsTotal(call *op.Call, reply *op.Reply, savings topSavings, failure error) {
	total := op.Money{}
	for currency, amount := range savings.Totals {
		total[currency] = finops.FormatAmount(amount)
	}
	switch reply.Estimate("savings_a_month", total); {
	case failure != nil:
		call.InputFailed()
		reply.Note("Savings were not looked for: %s.", op.AsError(failure).Message)
	case len(savings.Unchecked)+savings.Unpriced > 0:
		reply.Note("cost_savings says what the savings leave out.")
	}
}

// byUrgency puts what has happened before what is expected, and one action of each kind before the rest, so that a cut hides no kind.
func byUrgency(actions []finops.Action) []finops.Action {
	var first, rest []finops.Action
	happened := lists.Filter(actions, func(a finops.Action) bool { return !a.Expected })
	for _, a := range slices.Concat(happened, lists.Filter(actions, func(a finops.Action) bool { return a.Expected })) {
		if slices.ContainsFunc(first, func(other finops.Action) bool { return other.Kind == a.Kind }) {
			rest = append(rest, a)
		} else {
			first = append(first, a)
		}
	}
	return append(first, rest...)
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

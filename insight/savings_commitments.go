package insight

import (
	"context"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/internal/op"
)

const commitmentKind = "commitment"

// addCommitments advises committing to the use that would be left once the other savings are made.
func (a advisor) addCommitments(ctx context.Context, call *op.Call, filter string, billed finops.RecentCharges, found *advice) {
	advised, err := a.costs.CommitmentAdvice(ctx, call, filter, removedBy(found.savings, billed))
	if err != nil {
		call.InputFailed()
		// A filter that was read for the inventory fails here only if it names a folder with no billing rows.
		found.noteUnchecked(op.CodeOf(err) == op.InvalidArgument, "Commitments were not checked: "+op.AsError(err).Message+".")
		return
	}
	for _, p := range advised.Purchases {
		found.savings = append(found.savings, saving{
			finding: finding{
				Kind: commitmentKind, Name: p.SKU, Evidence: "used around the clock; break_even " + p.BreakEven,
				Action: fmt.Sprintf("commit to %d for %s", p.Quantity, p.Term),
			},
			currency: p.Currency, amount: p.Saving, pricedBy: []string{"list"},
		})
	}
	if len(advised.Notes) > 0 {
		found.head.Note("Commitments: %s", strings.Join(advised.Notes, " "))
	}
}

// foldCommitments makes one finding of the commitments in each currency, whose many long names would crowd out the waste.
func foldCommitments(savings []saving) (folded []saving) {
	byCurrency := map[string][]saving{}
	for _, s := range savings {
		if s.Kind == commitmentKind {
			byCurrency[s.currency] = append(byCurrency[s.currency], s)
		} else {
			folded = append(folded, s)
		}
	}
	for _, all := range byCurrency {
		sum := all[0]
		if len(all) > 1 {
			sum.Name, sum.Evidence, sum.Action = fmt.Sprintf("%d commitments", len(all)), "used around the clock", "buy those of cost_savings kind=commitment"
		}
		for _, s := range all[1:] {
			sum.amount = sum.amount.Add(s.amount)
		}
		folded = append(folded, sum)
	}
	return folded
}

// removedBy returns the use that savings would take away.
func removedBy(savings []saving, billed finops.RecentCharges) finops.Removed {
	removed, hoursInDay := finops.Removed{PerHour: map[string]decimal.Decimal{}}, decimal.NewFromInt(24)
	for _, s := range savings {
		for _, part := range s.Parts {
			if part.isWhole() {
				removed.Resources = append(removed.Resources, part.Resource)
				continue
			}
			for _, line := range billed.ByResource[part.Resource].Lines {
				perHour := finops.Divide(line.Quantity.Mul(part.shareOf(line.Component)), hoursInDay)
				removed.PerHour[line.SKU] = removed.PerHour[line.SKU].Add(perHour)
			}
		}
	}
	return removed
}

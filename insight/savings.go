package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/filter"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// An advisor finds waste in the inventory and metrics, and prices it.
type advisor struct {
	costs   finops.Deps
	estate  *infra.Estate
	monitor *monitoring.Monitor
}

// advice is what one search for savings found.
type advice struct {
	// savings are in order of currency, and then the largest first. Those that could not be priced come last.
	savings []saving
	// head has the facts and the notes of a reply.
	head *op.Reply
	// unchecked are those of the notes that say what the role, a failure or missing data kept from being judged.
	unchecked []string
}

func (a *advice) noteUnchecked(complete bool, notes ...string) {
	a.head.NoteGaps(notes, complete)
	a.unchecked = append(a.unchecked, notes...)
}

func (a *advice) totals() map[string]decimal.Decimal {
	totals := map[string]decimal.Decimal{}
	for _, s := range a.savings {
		if s.currency != "" {
			totals[s.currency] = totals[s.currency].Add(s.amount)
		}
	}
	return totals
}

// topSavings sums up the advice for a filter. Amounts are estimates for a month, before grants.
type topSavings struct {
	// Largest are the largest priced savings of each currency.
	Largest []saving
	// Totals, by currency, are of all the Priced ones.
	Totals           map[string]decimal.Decimal
	Priced, Unpriced int
	// Unchecked says in whole sentences what could not be judged.
	Unchecked []string
}

// largestSavings returns up to n savings in each currency.
func (a advisor) largestSavings(ctx context.Context, call *op.Call, filter string, n int) (topSavings, error) {
	found, err := a.advise(ctx, call, savingsInput{Filter: filter})
	if err != nil {
		return topSavings{}, err
	}
	return found.top(n), nil
}

func (a *advice) top(n int) topSavings {
	top, byCurrency := topSavings{Totals: a.totals(), Unchecked: a.unchecked}, a.byCurrency()
	top.Unpriced = len(byCurrency[""])
	top.Priced = len(a.savings) - top.Unpriced
	for _, currency := range slices.Sorted(maps.Keys(top.Totals)) {
		top.Largest = append(top.Largest, finops.RankRange(byCurrency[currency], 0, n)...)
	}
	return top
}

func (a *advice) byCurrency() map[string][]saving {
	byCurrency := map[string][]saving{}
	for _, s := range a.savings {
		byCurrency[s.currency] = append(byCurrency[s.currency], s)
	}
	return byCurrency
}

func (a advisor) advise(ctx context.Context, call *op.Call, in savingsInput) (*advice, error) {
	r, err := a.estate.Read(ctx, call, in.Folder)
	if err != nil {
		return nil, err
	}
	if len(in.Folder) > 0 {
		if in.Filter, err = withFolders(in.Filter, r.Folders()); err != nil {
			return nil, err
		}
	}
	selected, err := a.costs.ResourceFilter(ctx, call, in.Filter, r.Folders())
	if err != nil {
		return nil, err
	}
	found := &advice{head: &op.Reply{}}
	if len(selected.Folders) == 0 {
		found.noteUnchecked(true, "The filter leaves no connected folder, so no resource was judged.")
	}
	searched, withCommitments := in.Kind, len(in.Kind) == 0 || slices.Contains(in.Kind, commitmentKind)
	if withCommitments {
		searched = nil // what to commit to depends on all the waste
	}
	waste, err := a.findWaste(ctx, call, r.Within(selected.Folders), searched, found)
	if err != nil {
		return nil, err
	}
	ids, clusters := billedAs(waste)
	billed, err := selected.RecentCharges(ctx, call, savingsName, ids, clusters)
	if err != nil {
		return nil, err
	}
	p := newPricer(a.costs.Billing, call, billed, selected.NeedsRows)
	if found.savings = p.priceAll(ctx, waste); withCommitments {
		a.addCommitments(ctx, call, in.Filter, billed, found)
	}
	if len(in.Kind) == 0 {
		found.savings = foldCommitments(found.savings)
	} else {
		found.savings = lists.Filter(found.savings, func(s saving) bool { return slices.Contains(in.Kind, s.Kind) })
	}
	p.addNotes(found)
	found.sort()
	return found, nil
}

func (a *advice) sort() {
	slices.SortStableFunc(a.savings, func(x, y saving) int {
		return cmp.Or(cmp.Compare(y.currency, x.currency), y.amount.Cmp(x.amount))
	})
}

// withFolders adds the folders of the argument folder to a filter. If that named folders too, the two would be read as alternatives.
func withFolders(text string, folders []op.Folder) (string, error) {
	terms, err := filter.Parse(text)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(terms, func(t filter.Term) bool { return strings.HasPrefix(strings.ToLower(t.Key), "folder") && !t.Exclude }) {
		return "", op.Invalid("both folder and filter name folders").WithHint("Name them in filter only.")
	}
	return filter.Format(append(terms, lists.Map(folders, func(f op.Folder) filter.Term { return filter.Term{Key: "folder", Value: f.ID} })...)), nil
}

// billedAs returns the resources and the Kubernetes clusters whose charges price the findings.
func billedAs(found []finding) (ids []string, clusters finops.Wholes) {
	for _, f := range found {
		ids = append(ids, f.Stopped...)
		for _, part := range f.Parts {
			if part.Namespace == "" {
				ids = append(ids, part.Resource)
			} else if !slices.Contains(clusters.IDs, part.Resource) {
				clusters.IDs, clusters.Links = append(clusters.IDs, part.Resource), append(clusters.Links, f.Nodes...)
			}
		}
	}
	return ids, clusters
}

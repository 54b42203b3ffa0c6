package finops

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/commitment"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

// commitmentUse is how a selection's rows used commitments.
type commitmentUse struct {
	// held are the whole commitments that the rows have to do with. A limited role has none.
	held []heldCommitment
	// bySKU has the rows' own use of each ordinary SKU, and byCurrency that of all that commitments cover.
	bySKU      map[accountSKU]coveredUse
	byCurrency map[string]coveredTotal
}

type coveredUse struct{ covered, all commitment.Amount }

// A coveredTotal has what was used of commitments, and the worth of that use and of all such use at ordinary prices.
type coveredTotal struct{ used, coveredWorth, allWorth decimal.Decimal }

func (u commitmentUse) add(currency string, used, coveredWorth, allWorth decimal.Decimal) {
	sum := u.byCurrency[currency]
	u.byCurrency[currency] = coveredTotal{sum.used.Add(used), sum.coveredWorth.Add(coveredWorth), sum.allWorth.Add(allWorth)}
}

func (v *view) commitmentUse(ctx context.Context, s selection) (commitmentUse, error) {
	var (
		u      = commitmentUse{bySKU: map[accountSKU]coveredUse{}, byCurrency: map[string]coveredTotal{}}
		ledger accountLedger
		lines  []commitment.Line
		stated []store.StatedCommitment
		held   []heldCommitment
	)
	q := v.withinView(s.query(s.days))
	err := parallel.All(ctx,
		func(ctx context.Context) (err error) {
			days := s.days
			if v.scope.All { // the start of a term tells its end
				days = period.Period{To: v.today}
			}
			if ledger, err = v.ledger(ctx, s, days); err == nil && len(ledger.Uses) > 0 {
				lines, err = v.snapshot.Lines(ctx, narrowed(q, store.Only(store.SKU, ledger.skus()...)))
			}
			return err
		},
		func(ctx context.Context) (err error) {
			if stated, err = v.snapshot.StatedCommitments(ctx, q); err == nil && v.scope.All && len(stated) > 0 {
				held, err = v.heldInFOCUS(ctx, s)
			}
			return err
		})
	if err != nil {
		return u, err
	}
	touched, ordinaryQuantity := u.addStated(stated), map[accountSKU]decimal.Decimal{}
	for _, line := range lines {
		key, committed := ledger.ordinary(skuOf(line.Key, line.SKU)), v.isCommittedSKU(line.SKU)
		covered, all := ledger.covered(line, committed)
		u.bySKU[key], touched[key] = coveredUse{u.bySKU[key].covered.Add(covered), u.bySKU[key].all.Add(all)}, true
		if !committed {
			ordinaryQuantity[key] = ordinaryQuantity[key].Add(line.Quantity)
		}
	}
	if v.scope.All {
		onlyAccounts := s.filter.UsesOnly(store.Account)
		u.held = lists.Filter(append(v.heldByYandexAccounts(s, ledger), held...), func(h heldCommitment) bool { return onlyAccounts || touched[h.covers] })
	}
	for key, use := range u.bySKU {
		if !use.covered.Quantity.IsPositive() && !slices.ContainsFunc(u.held, func(h heldCommitment) bool { return h.covers == key && h.unexplained.IsZero() }) {
			delete(u.bySKU, key)
			continue
		}
		price := decimal.Zero
		if ordinaryQuantity[key].IsPositive() {
			price = Divide(use.all.Cost, ordinaryQuantity[key])
		} else if use.covered.Quantity.IsPositive() {
			price = Divide(use.covered.Cost, use.covered.Quantity)
		}
		u.add(key.currency, use.covered.Cost, use.covered.Quantity.Mul(price), use.all.Quantity.Mul(price))
	}
	return u, nil
}

// skus returns the ledger's committed SKUs and those that they cover.
func (l accountLedger) skus() (ids []string) {
	for committed, ordinary := range l.covers {
		ids = append(ids, committed.sku, ordinary.sku)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// addStated counts in FOCUS rows, and returns the commitments that they name. Coverage is of the services that have one.
func (u commitmentUse) addStated(stated []store.StatedCommitment) map[accountSKU]bool {
	named, services := map[accountSKU]bool{}, map[[2]string]bool{}
	for _, c := range stated {
		if c.ID != "" {
			named[statedKey(c)], services[[2]string{c.Currency, c.Service}] = true, true
			u.add(c.Currency, c.Used, c.Usage, c.Usage)
		}
	}
	for _, c := range stated {
		if c.ID == "" && services[[2]string{c.Currency, c.Service}] {
			u.add(c.Currency, decimal.Zero, decimal.Zero, c.Usage)
		}
	}
	return named
}

// addFacts gives waste and utilization only if the rows account for all the use of their commitments.
func (u commitmentUse) addFacts(reply *op.Reply) {
	sums := map[string]heldCommitment{}
	for _, h := range u.held {
		sum := sums[h.currency]
		sums[h.currency] = heldCommitment{used: sum.used.Add(h.used), unused: sum.unused.Add(h.unused), unexplained: sum.unexplained.Add(h.unexplained)}
	}
	partial := slices.ContainsFunc(currencies(sums), func(currency string) bool {
		return sums[currency].used.Sub(u.byCurrency[currency].used).Abs().GreaterThan(decimal.New(1, -places))
	})
	if partial || !slices.ContainsFunc(u.held, func(h heldCommitment) bool { return !h.onlyDiscount() }) {
		reply.Fact("used", moneyOf(u.byCurrency, func(t coveredTotal) decimal.Decimal { return t.used }))
		if partial {
			reply.Note("used and coverage are of the filter's rows; the rest is of whole commitments, which belong to the account.")
		}
	} else {
		reply.Fact("committed", moneyOf(sums, func(h heldCommitment) decimal.Decimal { return decimal.Sum(h.used, h.unused, h.unexplained) }))
		reply.Fact("used", moneyOf(sums, func(h heldCommitment) decimal.Decimal { return h.used }))
		reply.Fact("unused", moneyOf(sums, func(h heldCommitment) decimal.Decimal {
			return Round(decimal.Sum(h.used, h.unused, h.unexplained)).Sub(Round(h.used)).Sub(Round(h.unexplained))
		}))
		reply.Fact("utilization", perCurrency(sums, func(_ string, h heldCommitment) string { return h.utilization() }))
	}
	reply.Fact("coverage", perCurrency(u.byCurrency, func(_ string, t coveredTotal) string { return percent(t.coveredWorth, t.allWorth) }))
	if unexplained := nonZero(moneyOf(sums, func(h heldCommitment) decimal.Decimal { return h.unexplained })); len(unexplained) > 0 {
		reply.Fact("use_unknown", unexplained)
		reply.Note("use_unknown is fees of which the export does not show what they covered.")
	}
	u.note(reply, heldCommitment.onlyDiscount,
		"Some commitments show only as a discount: their use is worked out from it. Their end is unknown, and so is their waste, which the totals lack.")
	u.note(reply, func(h heldCommitment) bool { return h.uneven }, "Some fees are not billed day by day, so only whole months show their waste.")
	u.note(reply, func(h heldCommitment) bool { return h.account != "" && len(h.holdings) > 0 && h.term > 0 },
		"ends is a fee's first day plus its term; \"by\" means that it began before the data.")
}

func (u commitmentUse) note(reply *op.Reply, applies func(heldCommitment) bool, text string) {
	if slices.ContainsFunc(u.held, applies) {
		reply.Note("%s", text)
	}
}

// addHeldTables lists up to n commitments in each currency, the most wasted first.
func (v *view) addHeldTables(reply *op.Reply, u commitmentUse, n int) {
	byCurrency := map[string][]heldCommitment{}
	for _, h := range u.held {
		byCurrency[h.currency] = append(byCurrency[h.currency], h)
	}
	for _, currency := range currencies(byCurrency) {
		held, rows := byCurrency[currency], [][]string{}
		slices.SortStableFunc(held, func(a, b heldCommitment) int { return b.unused.Cmp(a.unused) })
		for _, h := range held[:min(n, len(held))] {
			use, unused, utilization := u.bySKU[h.covers], FormatAmount(h.unused), h.utilization()
			if h.onlyDiscount() || h.unexplained.IsPositive() && h.used.IsZero() {
				unused, utilization = "", ""
			}
			rows = append(rows, []string{
				v.withAccountName(h.name, h.account), formatPerHour(h.perHour()), FormatAmount(h.used), unused, utilization,
				percent(use.covered.Quantity, use.all.Quantity), h.ends(),
			})
		}
		columns := []string{"commitment", "per_hour", "used", "unused", "utilization", "coverage", "ends"}
		if rest := held[len(rows):]; len(rest) > 0 {
			var sum heldCommitment
			for _, h := range rest {
				sum.used, sum.unused = sum.used.Add(h.used), sum.unused.Add(h.unused)
			}
			rows = append(rows, padded(len(columns), RemainderRow(len(rest)), "", FormatAmount(sum.used), FormatAmount(sum.unused), sum.utilization()))
		}
		reply.Table("commitments "+currency, columns, rows)
	}
}

// withAccountName adds an account's name to a SKU's, if the caller sees several accounts.
func (v *view) withAccountName(name, account string) string {
	if account == "" || len(v.dictionary.Entries[store.Account]) < 2 {
		return name
	}
	return name + " (" + v.namer(store.Account)(account) + ")"
}

// addUnusedCommitments says what an amortized total has of commitments that no use paid for.
func (s selection) addUnusedCommitments(reply *op.Reply) {
	if s.unused == nil {
		return
	}
	parts := map[string]op.Money{store.Unused: {}, store.Unexplained: {}}
	for _, row := range s.unused.Rows {
		parts[row.Keys[0]][row.Currency] = FormatAmount(decimal.Max(row.On(store.Amortized), decimal.Zero))
	}
	reply.Fact("unused_commitments", nonZero(parts[store.Unused]))
	if fees := nonZero(parts[store.Unexplained]); len(fees) > 0 {
		reply.Note("%s of commitment fees is charged to no one, as the export does not show what they covered.", fees)
	}
}

package finops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops/commitment"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// CommitmentAdvice is what to commit to, the largest saving first, with what it assumes and lacks.
type CommitmentAdvice struct {
	Purchases []Purchase
	Notes     []string
}

// A Purchase is a quantity for each hour to commit to.
type Purchase struct {
	SKU, SKUID, Account, Currency, Term, Unit string
	Quantity                                  int
	// Saving is for a month of full use, in whole kopecks. BreakEven is the use below which it is a loss, such as "85%".
	Saving    decimal.Decimal
	BreakEven string
}

// Removed is use that other advice would take away, and that must not be committed to.
type Removed struct {
	Resources []string
	PerHour   map[string]decimal.Decimal // by SKU id
}

// adviceInputs are what advice needs from the cloud. They are read for each call, and are part of its cache key.
type adviceInputs struct {
	// Offers has the committed prices by currency, ordinary SKU and term. A SKU that is listed without any has an empty entry.
	Offers map[string]map[string]map[commitment.Term]decimal.Decimal
	// Unlisted says why there is no price list.
	Unlisted string
	Sizes    map[string]commitment.Size
	Removed  Removed
}

func (d Deps) adviceInputs(ctx context.Context, call *op.Call, v *view) (in adviceInputs) {
	in.Offers = map[string]map[string]map[commitment.Term]decimal.Decimal{}
	recent := period.Period{From: v.today - maxDataAge, To: v.today}
	billed := lists.Filter(v.dictionary.Entries[store.SKU], func(sku store.Entry) bool { return sku.Last >= recent.From && isVMPart(sku.Name) })
	if len(billed) == 0 || len(v.coverage(nil).accounts) == 0 {
		return in
	}
	if d.Inventory != nil {
		ctx, cancel := context.WithTimeout(ctx, directoryTimeout)
		defer cancel()
		in.Sizes = d.Inventory.Sizes(ctx, call)
	}
	if d.Billing == nil {
		in.Unlisted = "no cloud is connected"
		return in
	}
	for _, currency := range lists.Filter(v.dictionary.Currencies, func(currency string) bool { return slices.Contains(yandexCurrencies, currency) }) {
		prices, err := d.Billing.Prices(ctx, call, currency)
		if err != nil {
			call.InputFailed()
			in.Unlisted = op.AsError(err).Message
			continue
		}
		in.Offers[currency] = offersIn(prices, billed, call)
	}
	return in
}

var yandexCurrencies = []string{"RUB", "USD", "KZT"}

// offersIn pairs billed SKUs with their committed prices by the price list's names, since an export's may be in another language.
func offersIn(prices []Price, billed []store.Entry, call *op.Call) map[string]map[commitment.Term]decimal.Decimal {
	type product struct{ service, name string }
	committed, offers := map[product]map[commitment.Term]decimal.Decimal{}, map[string]map[commitment.Term]decimal.Decimal{}
	for _, price := range prices {
		_, term, _ := commitment.ParseName(price.Name)
		if current, _ := price.versionsAt(call.Now); term > 0 && len(current.Tiers) == 1 && current.Tiers[0].Price.IsPositive() {
			key := product{price.Service, commitment.Product(price.Name)}
			if committed[key] == nil {
				committed[key] = map[commitment.Term]decimal.Decimal{}
			}
			committed[key][term] = decimal.Max(committed[key][term], current.Tiers[0].Price)
		}
	}
	for _, price := range prices {
		if slices.ContainsFunc(billed, func(sku store.Entry) bool { return sku.ID == price.ID }) {
			offers[price.ID] = committed[product{price.Service, commitment.Product(price.Name)}]
		}
	}
	return offers
}

var (
	// neverCommitted matches the vCPU and RAM that have no committed price. It is for SKUs that the price list cannot speak for.
	neverCommitted = regexp.MustCompile(`(?i)preemptible|прерываем|gpu|\b(5|10|20|50)%|master|kubernetes`)
	// neverScheduled matches the SKUs of database hosts and Kubernetes masters, which are not VMs of the inventory.
	neverScheduled = regexp.MustCompile(`(?i)host|хост|master|keeper|managed`)
)

func isVMPart(skuName string) bool {
	return cpuSKU.MatchString(skuName) || memorySKU.MatchString(skuName)
}

// A steadyUse is the history of a selection's use around the clock, in one account and currency.
type steadyUse struct {
	days   []period.Day
	steady commitment.Steady
	// Of the resources that are billed now, partTime do not run all day, and unconfirmed are VMs that seem to, but are not in the inventory.
	partTime, unconfirmed int
}

func (v *view) commitmentAdvice(ctx context.Context, s selection, in adviceInputs) (advice CommitmentAdvice, err error) {
	history, notes := period.Period{From: v.today - commitment.HistoryDays, To: v.today - 1}, &op.Reply{}
	uses := v.adviceHistories(notes, s, history)
	if len(uses) == 0 {
		return CommitmentAdvice{Notes: notes.Notes}, nil
	}
	ledgerDays := history
	if v.scope.All {
		ledgerDays.From = 0
	}
	ledger, err := v.ledger(ctx, s, ledgerDays)
	if err != nil {
		return advice, err
	}
	// A VM's vCPU tells whether its RAM is used all day, so terms about SKUs only choose among the results.
	parts := lists.Filter(v.dictionary.Entries[store.SKU], func(sku store.Entry) bool { return isVMPart(sku.Name) })
	q := v.withinView(s.query(history))
	q.Filter = q.Filter.Without(store.SKU).And(store.Only(store.SKU, store.IDs(parts)...)).And(store.Only(store.Account, slices.Sorted(maps.Keys(uses))...))
	lines, err := v.snapshot.Lines(ctx, q)
	if err != nil {
		return advice, err
	}
	latest := v.latestUse(lines, ledger, uses)
	if err := v.readSteadyUse(ctx, q, ledger, latest, uses, in); err != nil {
		return advice, err
	}
	var held []heldCommitment
	if v.scope.All {
		held = v.heldByYandexAccounts(s, ledger)
	}
	var unpriced []string
	name := v.namer(store.SKU)
	v.settleMoves(notes, latest, uses)
	for _, key := range slices.SortedFunc(maps.Keys(latest), compareSKUs) {
		now, steady := latest[key], uses[key.account].steady[key.currency+key.sku]
		if steady == nil || !now.price.IsPositive() || !s.filter.MayKeep(store.SKU, key.sku) {
			continue
		}
		taken := max(now.covered+ledger.unusedOn(key, now.day, v.scope.All), heldPerHour(held, key, s.filter)) + in.Removed.PerHour[key.sku].InexactFloat64()
		prices, listed := in.Offers[key.currency][key.sku]
		if !listed {
			prices = pricesPaid(held, key)
		}
		if free := int(commitment.Floor(steady) - taken + 0.01); !listed && len(prices) == 0 && free > 0 && !neverCommitted.MatchString(name(key.sku)) {
			unpriced = append(unpriced, fmt.Sprintf("%d of %s", free, name(key.sku)))
		}
		var offers []commitment.Offer
		for term, price := range prices {
			offers = append(offers, commitment.Offer{Term: term, BreakEven: Divide(price, now.price).InexactFloat64()})
		}
		for _, p := range commitment.Advise(steady, taken, offers) {
			advice.Purchases = append(advice.Purchases, Purchase{
				SKU: name(key.sku), SKUID: key.sku, Account: key.account, Currency: key.currency, Term: p.Term.String(), Unit: now.unit, Quantity: p.Quantity,
				Saving: Round(now.price.Sub(prices[p.Term]).Mul(decimalOf(p.Quantity * HoursInMonth))), BreakEven: percent(prices[p.Term].Shift(6), now.price.Shift(6)),
			})
			if !listed {
				notes.Note("With no list price, a committed price is the one that the account already pays; a new one may be higher.")
			}
		}
	}
	slices.SortStableFunc(advice.Purchases, func(a, b Purchase) int { return b.Saving.Cmp(a.Saving) })
	v.noteAdvice(notes, advice.Purchases, uses)
	if len(unpriced) > 0 {
		notes.Note("Used around the clock, but not priced (%s): %s.", strings.TrimSuffix(cmp.Or(in.Unlisted, "not in the price list"), "."), strings.Join(abbreviate(unpriced, 4), "; "))
	} else if len(advice.Purchases) == 0 {
		notes.Note("Nothing more is worth committing to.")
	}
	advice.Notes = withoutRepeatedNotes(notes).Notes
	return advice, nil
}

// adviceHistories returns, by account, the days that advice can rest on. It notes the accounts that have too few.
func (v *view) adviceHistories(notes *op.Reply, s selection, history period.Period) map[string]*steadyUse {
	uses, lacking := map[string]*steadyUse{}, []string(nil)
	for _, id := range slices.Sorted(maps.Keys(s.accounts)) {
		var detailed period.Set
		for _, m := range v.months(store.Only(store.Account, id)) {
			detailed.Add(m.List(m.Detailed &^ m.General)...)
		}
		days := lists.Filter(s.wholeDays(id), func(day period.Day) bool { return history.Contains(day) && detailed.Has(day) })
		if len(days) >= commitment.MinDays && days[len(days)-1] >= v.today-maxDataAge {
			uses[id] = &steadyUse{days: days, steady: commitment.Steady{}}
		} else if s.accounts[id].span.To >= v.today-maxDataAge || len(s.accounts) == 1 {
			lacking = append(lacking, v.namer(store.Account)(id))
		}
	}
	switch {
	case len(lacking) > 0:
		notes.Note("No advice for %s: it needs %d recent days of an export by resource.", strings.Join(abbreviate(lacking, 3), ", "), commitment.MinDays)
	case len(s.accounts) == 0 && s.loaded.Len() > 0:
		notes.Note("Advice on what to commit to is given only for Yandex Cloud.")
	}
	return uses
}

// currentUse is an ordinary SKU as it was last billed.
type currentUse struct {
	service, unit string
	// price is after all discounts but those of commitments and grants.
	price decimal.Decimal
	// covered is the quantity for each hour that commitments covered on day, the last of the history.
	day     period.Day
	covered float64
}

func (v *view) latestUse(lines []commitment.Line, ledger accountLedger, uses map[string]*steadyUse) map[accountSKU]currentUse {
	latest := map[accountSKU]currentUse{}
	slices.SortStableFunc(lines, func(a, b commitment.Line) int { return cmp.Compare(a.Day, b.Day) })
	for _, line := range lines {
		key, committed, days := ledger.ordinary(skuOf(line.Key, line.SKU)), v.isCommittedSKU(line.SKU), uses[line.Account].days
		if !line.InFolder || !line.Quantity.IsPositive() {
			continue
		}
		now := latest[key]
		now.service = line.Place.Service
		if now.unit, now.day = line.Unit, days[len(days)-1]; !committed {
			now.price = Divide(line.Paid.Add(line.Credit), line.Quantity)
		}
		if covered, _ := ledger.covered(line, committed); line.Day == now.day {
			now.covered += covered.Quantity.InexactFloat64() / commitment.HoursInDay
		}
		latest[key] = now
	}
	return latest
}

func (v *view) readSteadyUse(
	ctx context.Context, q store.Query, ledger accountLedger, latest map[accountSKU]currentUse, uses map[string]*steadyUse, in adviceInputs,
) error {
	removed := slices.Sorted(slices.Values(in.Removed.Resources))
	return v.snapshot.EachResourceUse(ctx, q, func(r store.ResourceUse) {
		if _, isRemoved := slices.BinarySearch(removed, r.Resource); isRemoved {
			return
		}
		use, billedNow := uses[r.Account], false
		var meters []commitment.Meter
		for i, sku := range r.SKUs {
			key := ledger.ordinary(accountSKU{r.Account, r.Currency, sku})
			day, known := slices.BinarySearch(use.days, period.Day(r.Days[i]))
			if !known {
				continue
			}
			at := slices.IndexFunc(meters, func(m commitment.Meter) bool { return m.SKU == key.currency+key.sku })
			if at < 0 {
				at, meters = len(meters), append(meters, commitment.Meter{SKU: key.currency + key.sku, Cores: latest[key].unit == cpuUnit, Daily: make([]float64, len(use.days))})
			}
			meters[at].Daily[day] += r.Quantities[i]
			billedNow = billedNow || day == len(use.days)-1
		}
		if len(meters) == 0 {
			return
		}
		size, confirmed := in.Sizes[r.Resource]
		switch allDay := use.steady.Add(meters, size); {
		case billedNow && !allDay:
			use.partTime++
		case allDay && !confirmed && !neverScheduled.MatchString(v.dictionary.Name(store.SKU, r.SKUs[0])):
			use.unconfirmed++
		}
	})
}

// settleMoves looks for use that is moving between the SKUs of one service and unit, and names what is being left.
func (v *view) settleMoves(notes *op.Reply, latest map[accountSKU]currentUse, uses map[string]*steadyUse) {
	type family struct{ account, currency, service, unit string }
	families, name := map[family][]string{}, v.namer(store.SKU)
	for key, now := range latest {
		f := family{key.account, key.currency, now.service, now.unit}
		families[f] = append(families[f], key.currency+key.sku)
	}
	var left []string
	for f, skus := range families {
		for _, move := range uses[f.account].steady.Settle(skus) {
			left = append(left, name(strings.TrimPrefix(move.From, f.currency)))
		}
	}
	if slices.Sort(left); len(left) > 0 {
		notes.Note("No advice while use is moving to another SKU: %s.", strings.Join(abbreviate(slices.Compact(left), 3), "; "))
	}
}

// unusedOn returns the quantity for each hour that an account's commitments left unused on a day, if the caller may know it.
func (l accountLedger) unusedOn(sku accountSKU, day period.Day, mayKnow bool) (perHour float64) {
	for _, use := range l.Uses {
		if mayKnow && use.Day == day && l.ordinary(skuOf(use.Key, use.SKU)) == sku {
			perHour += use.Unused.Quantity.Add(use.Unexplained.Quantity).InexactFloat64() / commitment.HoursInDay
		}
	}
	return max(perHour, 0)
}

// heldPerHour is what an account has committed to of a SKU, if the filter keeps all the use that this covers.
func heldPerHour(held []heldCommitment, sku accountSKU, filter store.Filter) (sum float64) {
	if !filter.UsesOnly(store.Account, store.Service, store.SKU) {
		return 0
	}
	for _, h := range held {
		if h.covers == sku {
			sum += h.perHour()
		}
	}
	return sum
}

func pricesPaid(held []heldCommitment, sku accountSKU) map[commitment.Term]decimal.Decimal {
	prices := map[commitment.Term]decimal.Decimal{}
	for _, h := range held {
		if h.covers == sku && h.term > 0 && h.price.IsPositive() {
			prices[h.term] = h.price
		}
	}
	return prices
}

func (v *view) noteAdvice(notes *op.Reply, purchases []Purchase, uses map[string]*steadyUse) {
	partTime, unconfirmed := 0, 0
	for _, use := range uses {
		partTime, unconfirmed = partTime+use.partTime, unconfirmed+use.unconfirmed
	}
	if len(purchases) > 0 {
		notes.Note("The saving is for %d hours, if what ran around the clock for up to %d days goes on. A commitment cannot be undone, and loses money below break_even use.",
			HoursInMonth, commitment.FloorDays)
	}
	if partTime > 0 {
		notes.Note("Left out, as not running around the clock: %s.", english.Plural(partTime, "resource", ""))
	}
	if len(purchases) > 0 && unconfirmed > 0 {
		notes.Note("The inventory did not confirm the size of %s; one that runs 12 hours every day looks like one of half its size.", english.Plural(unconfirmed, "VM", ""))
	}
	if len(purchases) > 0 && !v.scope.All {
		notes.Note("A commitment is for a whole account: have this checked against those that it has.")
	}
}

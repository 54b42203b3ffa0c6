package finops

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// Account is a billing account as the cloud has it now.
type Account struct {
	ID, Name, Currency string
	Balance            decimal.Decimal
	Budgets            []Budget
}

// Budget is a limit on spend or, if it has no Basis, the balance at which the account counts as low.
type Budget struct {
	Name   string
	Amount decimal.Decimal
	Basis  store.Basis
	// Resets is "month", "quarter" or "year"; if empty, the budget runs from Start to End. Dates are YYYY-MM-DD.
	Resets, Start, End string
	// Services, and Clouds with Folders, narrow what counts. Clouds maps a cloud to some of its folders, or to none for all.
	Services []string
	Clouds   map[string][]string
}

// days returns the budget's period that is running today, which is empty if there is none.
func (b Budget) days(today period.Day) period.Period {
	days := period.Period{From: today, To: today + horizonDays}
	if start, err := period.Parse(b.Start, today); err == nil && b.Start != "" {
		days.From = start.From
	}
	if end, err := period.Parse(b.End, today); err == nil && b.End != "" {
		days.To = end.To
	}
	if current, resets := map[string]func(period.Day) period.Period{"month": period.Month, "quarter": period.Quarter, "year": period.Year}[b.Resets]; resets {
		days = current(today).Through(days.To)
	}
	if !days.Contains(today) {
		return period.Period{From: today, To: today - 1}
	}
	return days
}

// cloudAccounts is what the cloud says of the accounts whose export is loaded.
type cloudAccounts struct {
	Accounts []Account
	Failure  *op.Error
}

// readAccounts leaves out the other accounts that the credential may see.
func (d Deps) readAccounts(ctx context.Context, call *op.Call, v *view) (read cloudAccounts) {
	ids := store.IDs(v.dictionary.Entries[store.Account])
	if len(ids) == 0 || d.Billing == nil {
		return read
	}
	accounts, err := d.Billing.Accounts(ctx, call, ids)
	if err != nil {
		call.InputFailed()
		return cloudAccounts{Failure: op.AsError(err)}
	}
	return cloudAccounts{Accounts: accounts}
}

// A budgetReport is the budgets, balances and grants that the caller may see.
type budgetReport struct {
	*view
	// within is the filter that budgets must lie within, and withinText is how it was written.
	within     store.Filter
	withinText string
	budgets    []budgetState
	balances   []balanceState
	grants     map[string]*grantOutlook // by currency
	// notes are about the amounts, and unchecked about what could not be looked at.
	notes     op.Reply
	unchecked []string
	// The numbers of budgets that are left out: those not running today, and those on folders without billing rows.
	notRunning, unbilled int
}

// A budgetState is a budget against its spend. A text is empty, and a day zero, where there is none or it is not known.
type budgetState struct {
	Budget
	currency                               string
	days                                   period.Period
	spent, usedPercent, exceeded, expected string
	breach                                 period.Day
}

type balanceState struct {
	Account
	foreseen bool
	runsOut  period.Day
}

// readBudgets reports on the budgets that lie within a filter and, if there is no filter, on balances and grants.
func (v *view) readBudgets(ctx context.Context, cloud cloudAccounts, within store.Filter, withinText string) (r *budgetReport, err error) {
	r = &budgetReport{view: v, within: within, withinText: withinText}
	for _, account := range cloud.Accounts {
		if err := r.addAccount(ctx, account, len(cloud.Accounts) > 1); err != nil {
			return nil, err
		}
	}
	switch unread := len(v.dictionary.Entries[store.Account]) - len(cloud.Accounts); {
	case cloud.Failure != nil && v.inventory == nil:
		r.notes.Note("No cloud is connected, so its budgets and balance are not shown.")
	case cloud.Failure != nil:
		r.skip("The cloud's budgets and balance were not read: %s.", cloud.Failure.Message)
	case unread > 0:
		r.skip("Not read: the budgets and balance of %s that the cloud does not show; that takes the role billing.accounts.viewer.",
			english.Plural(unread, "billed account", ""))
	}
	for _, config := range v.config.Budgets {
		if err := r.addConfigured(ctx, config); err != nil {
			return nil, err
		}
	}
	if len(within) > 0 {
		return r, nil
	}
	var unplaced []string
	if r.grants, unplaced, err = v.outlooks(ctx); len(unplaced) > 0 {
		r.skipForCurrency(op.List(abbreviate(unplaced, 5)).String())
	}
	return r, err
}

func (r *budgetReport) skip(format string, args ...any) {
	r.unchecked = append(r.unchecked, fmt.Sprintf(format, args...))
}

func (r *budgetReport) skipForCurrency(name string) {
	r.skip("Not checked: %s, whose amount in the config must name one of the billed currencies, %s.", name, op.List(r.dictionary.Currencies))
}

func (r *budgetReport) addAccount(ctx context.Context, account Account, several bool) (err error) {
	var future budgetForecast
	seesBalance := r.scope.All && len(r.within) == 0
	if seesBalance {
		// All of today's spend is counted, so the days left are never overstated.
		ahead := period.Period{From: r.today, To: r.today + horizonDays}
		if future, err = r.forecastBudget(ctx, store.Only(store.Account, account.ID), store.Net, account.Currency, ahead); err != nil {
			return err
		}
		balance := balanceState{Account: account, foreseen: future.known}
		if account.Balance.IsPositive() {
			balance.runsOut = future.reaches(account.Balance)
		}
		r.balances = append(r.balances, balance)
	}
	for _, b := range account.Budgets {
		if several {
			b.Name += " (" + account.Name + ")"
		}
		state := budgetState{Budget: b, currency: account.Currency, days: b.days(r.today)}
		switch {
		case !r.maySeeBudget(b):
			r.unbilled++
		case state.days.Empty():
			r.notRunning++
		case b.Basis == "" && seesBalance:
			r.addLowBalance(state, account.Balance, future)
		case b.Basis != "":
			filter, err := r.budgetFilter(ctx, b, account, state.days)
			if err == nil && liesWithin(filter, r.within) {
				err = r.addSpend(ctx, state, filter)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// addConfigured adds a budget of the config, if all that it covers is in the caller's scope.
func (r *budgetReport) addConfigured(ctx context.Context, config BudgetConfig) error {
	filter := r.budgetFilters[config.Name]
	asked := liesWithin(filter, r.within) || r.config.isWrittenWithin(config.Filter, r.withinText)
	if !asked || !r.scope.All && !liesWithin(filter, r.scope.Filter) {
		return nil
	}
	b, named, _ := config.budget() // the config is valid
	currency, known := r.currencyOf(named)
	if !known {
		r.skipForCurrency(b.Name)
		return nil
	}
	ever, err := r.sum(ctx, store.Query{To: r.today, Filter: filter})
	if err != nil {
		return err
	}
	if ever.Totals[currency].Groups == 0 {
		r.skip("No charge has ever matched the filter of the budget %s.", b.Name)
	}
	return r.addSpend(ctx, budgetState{Budget: b, currency: currency, days: b.days(r.today)}, filter)
}

// liesWithin reports whether the values of one filter show that it selects nothing outside another.
func liesWithin(inner, outer store.Filter) bool {
	return !slices.ContainsFunc(outer, func(limit store.Condition) bool {
		return !slices.ContainsFunc(inner, func(c store.Condition) bool {
			listed := c.Dimension == limit.Dimension && !c.Exclude && len(c.Values) > 0 && len(c.Patterns)+len(limit.Patterns) == 0
			return listed && !slices.ContainsFunc(c.Values, func(value string) bool { return !store.Filter{limit}.MayKeep(c.Dimension, value) })
		})
	})
}

// isWrittenWithin is liesWithin for filters as they are written, which also tells it of patterns, exclusions and names.
func (c Config) isWrittenWithin(inner, outer string) bool {
	type group struct {
		store.Dimension
		exclude bool
	}
	valuesOf := func(text string) map[group][]string {
		values := map[group][]string{}
		for _, t := range termsOf(text) {
			d, _ := c.dimensionNamed(t.Key)
			values[group{d, t.Exclude}] = append(values[group{d, t.Exclude}], foldValue(t.Value))
		}
		return values
	}
	own := valuesOf(inner)
	for g, values := range valuesOf(outer) {
		some, all := own[g], values
		if g.exclude {
			some, all = all, some
		}
		if len(some) == 0 || slices.ContainsFunc(some, func(value string) bool { return !slices.Contains(all, value) }) {
			return false
		}
	}
	return true
}

func (r *budgetReport) addLowBalance(b budgetState, balance decimal.Decimal, future budgetForecast) {
	if margin := balance.Sub(b.Amount); !margin.IsPositive() {
		b.exceeded = "already"
	} else if day := future.reaches(margin); b.days.Contains(day) {
		b.breach = day
	}
	r.budgets = append(r.budgets, b)
}

func (r *budgetReport) addSpend(ctx context.Context, b budgetState, filter store.Filter) error {
	s := selection{filter: filter, basis: b.Basis, coverage: r.coverage(filter)}
	daily := s.query(b.days)
	daily.Grain = store.Daily
	past, err := r.sum(ctx, daily)
	if err != nil {
		return err
	}
	var spent decimal.Decimal
	for _, row := range rowsIn(past, b.currency) {
		if spent = spent.Add(row.On(b.Basis)); !spent.GreaterThan(b.Amount) {
			b.exceeded = ""
		} else if b.exceeded == "" {
			b.exceeded = row.Day.String()
		}
	}
	if elapsed := b.days.Through(r.today - 1); !elapsed.Empty() {
		r.noteGaps(&r.notes, s.coverage, elapsed)
	}
	if s.count(b.days) > 0 {
		b.spent, b.usedPercent = FormatAmount(spent), share(spent, b.Amount)
	}
	ahead := b.days.Through(r.today + horizonDays)
	future, err := r.forecastBudget(ctx, filter, b.Basis, b.currency, ahead)
	if future.known && ahead == b.days {
		b.expected = FormatAmount(future.total)
	}
	if b.exceeded == "" {
		b.breach = future.reaches(b.Amount)
	}
	r.budgets = append(r.budgets, b)
	return err
}

// forecastBudget forecasts as cost_forecast does: grants count so far, and only those of the config are expected.
func (r *budgetReport) forecastBudget(ctx context.Context, filter store.Filter, basis store.Basis, currency string, days period.Period) (budgetForecast, error) {
	f, err := r.forecastPayable(ctx, selection{filter: filter, basis: forecastBasis(basis), coverage: r.coverage(filter)}, days)
	p, known := f.byCurrency[currency]
	r.notes.Notes = append(r.notes.Notes, lists.Filter(f.notes, func(note string) bool { return note != nothingToForecast })...) // its row shows that
	future := budgetForecast{known: known, days: days, today: r.today, total: p.total, remaining: p.remaining}
	if basis != store.Net {
		return future, err
	}
	if future.total = p.net(days); p.expectsGrants() {
		future.remaining = p.payable
	} else if !Round(p.grants).IsZero() {
		r.notes.Note("Estimates expect no further grants.")
	}
	return future, err
}

// maySeeBudget reports whether the caller may see a budget. A limited role sees only those that lie wholly in its folders,
// and none if it is limited to a team, since a folder can hold other teams' charges.
func (v *view) maySeeBudget(b Budget) bool {
	billed := func(d store.Dimension, id string) bool {
		return slices.ContainsFunc(v.dictionary.Entries[d], func(e store.Entry) bool { return e.ID == id })
	}
	some, all := len(b.Clouds) == 0, len(b.Clouds) > 0
	for cloud, folders := range b.Clouds {
		if len(folders) == 0 {
			some, all = some || billed(store.Cloud, cloud), false
		}
		for _, folder := range folders {
			some, all = some || billed(store.Folder, folder), all && billed(store.Folder, folder)
		}
	}
	return all && len(v.limits) == 0 || some && v.scope.All
}

// budgetFilter selects the rows that count towards a budget.
func (v *view) budgetFilter(ctx context.Context, b Budget, account Account, days period.Period) (store.Filter, error) {
	filter := store.Only(store.Account, account.ID)
	if len(b.Services) > 0 {
		filter = filter.And(store.Only(store.Service, b.Services...))
	}
	if len(b.Clouds) > 0 {
		filter = filter.And(store.Only(store.Cloud, slices.Sorted(maps.Keys(b.Clouds))...))
	}
	var wholeClouds, folders []string
	for cloud, some := range b.Clouds {
		folders = append(folders, some...)
		if len(some) == 0 {
			wholeClouds = append(wholeClouds, cloud)
		}
	}
	if len(folders) == 0 {
		return filter, nil
	}
	// A filter cannot say "this cloud or those folders", so a whole cloud is replaced by its folders.
	if len(wholeClouds) > 0 {
		result, err := v.sum(ctx, store.Query{To: days.To, Filter: store.Only(store.Cloud, wholeClouds...), By: []store.Dimension{store.Folder}})
		if err != nil {
			return nil, err
		}
		for _, row := range result.Rows {
			folders = append(folders, row.Keys[0])
		}
	}
	return filter.And(store.Only(store.Folder, folders...)), nil
}

// A budgetForecast is the expected spend of a period that is running, day by day.
type budgetForecast struct {
	known     bool
	days      period.Period
	today     period.Day
	total     decimal.Decimal
	remaining forecast.Series
}

// reaches returns the day, today at the earliest, on which the period's spend is expected to pass an amount, or zero.
func (p budgetForecast) reaches(amount decimal.Decimal) period.Day {
	if !p.known {
		return 0
	}
	spent := p.total.InexactFloat64() - p.remaining.Total(p.days)
	for i, spend := range p.remaining.Spend {
		if day := p.remaining.Start + period.Day(i); p.days.Contains(day) {
			if spent += spend; spent > amount.InexactFloat64() {
				return max(day, p.today)
			}
		}
	}
	return 0
}

package finops

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"yclens/finops/forecast"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const budgetsName = "cost_budgets"

func (d Deps) budgetsOperation() *op.Operation {
	refused := op.ExtraArg{Hint: "Each budget has its own period, scope and basis, so give no arguments. cost_forecast takes these."}
	return op.Define(Service, op.Def[struct{}]{
		InputsDeclared: true,

		Name: budgetsName, Risk: op.RiskRead, Lifetime: 5 * time.Minute, Run: d.budgets,
		Description: "Budgets against spend and forecast, breach dates; account balance and the days it will last.",
		ExtraArgs:   op.ExtraArgs{"period": {Ignored: []string{"mtd"}, Hint: refused.Hint}, "filter": refused, "by": refused, "top": refused, "basis": refused},
	})
}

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

func (d Deps) budgets(ctx context.Context, call *op.Call, _ struct{}) (*op.Reply, error) {
	v, err := d.openView(ctx, call, mentions{})
	if err != nil {
		return nil, err
	}
	// The credential may see other accounts too; only those whose export is loaded are reported.
	var ids []string
	for _, entry := range v.dictionary.Entries[store.Account] {
		ids = append(ids, entry.ID)
	}
	if len(ids) == 0 {
		reply := &op.Reply{}
		reply.Note("No billing data is loaded%s, so no account is known whose budgets and balance could be read.", v.roleSuffix())
		return reply, nil
	}
	accounts, err := d.Billing.Accounts(ctx, call, ids)
	if err != nil {
		return nil, err
	}
	return cachedReply(ctx, call, v, budgetsName, accounts, (*view).budgets)
}

// A budgetReport collects the rows of all accounts.
type budgetReport struct {
	*view
	reply    *op.Reply
	rows     map[string][][]string // by currency
	balances [][]string
	// The numbers of budgets that are left out: those not running today, and those on folders without billing rows.
	notRunning, unbilled int
}

func (v *view) budgets(ctx context.Context, accounts []Account) (*op.Reply, error) {
	r := &budgetReport{view: v, reply: &op.Reply{}, rows: map[string][][]string{}}
	r.reply.Facts = v.limitFacts()
	for _, account := range accounts {
		if err := r.addAccount(ctx, account, len(accounts) > 1); err != nil {
			return nil, err
		}
	}
	count := 0
	for _, currency := range currencies(r.rows) {
		count += len(r.rows[currency])
		columns := []string{"budget", "period", "basis", "limit", "spent", "used_pct", "exceeded_on", "estimated_total", "estimated_breach"}
		r.reply.CompactTable(currency, columns, r.rows[currency])
	}
	r.reply.CompactTable("accounts", []string{"account", "balance", "currency", "estimated_days_left"}, r.balances)
	if len(accounts) > 0 {
		r.reply.Fact("budgets", op.Count(count))
	}
	r.addNotes(len(v.dictionary.Entries[store.Account]) - len(accounts))
	return withoutRepeatedNotes(r.reply), nil
}

func (r *budgetReport) addNotes(unreadAccounts int) {
	if unreadAccounts > 0 {
		r.reply.Fact("complete", op.Flag(false))
		r.reply.Note("Not read: the budgets and balance of %s that the cloud does not show; that takes the role billing.accounts.viewer.",
			english.Plural(unreadAccounts, "billed account", ""))
	}
	if !r.scope.All {
		r.reply.Note("The balance, and budgets that reach beyond this role's folders, are not shown.")
	} else if r.unbilled > 0 {
		r.reply.Note("Budgets left out: %d on folders with no billing rows.", r.unbilled)
	}
	if r.notRunning > 0 {
		r.reply.Note("Budgets left out: %d not running today.", r.notRunning)
	}
}

func (r *budgetReport) addAccount(ctx context.Context, account Account, several bool) error {
	own := store.Only(store.Account, account.ID)
	var future budgetForecast
	if r.scope.All {
		var err error
		// All of today's spend is counted, so the days left are never overstated.
		if future, err = r.forecastBudget(ctx, own, store.Net, account.Currency, period.Period{From: r.today, To: r.today + horizonDays}); err != nil {
			return err
		}
		r.addBalance(account, future, several)
	}
	for _, b := range account.Budgets {
		if several {
			b.Name += " (" + account.Name + ")"
		}
		days := b.days(r.today)
		switch {
		case !r.maySeeBudget(b):
			r.unbilled++
		case days.Empty():
			r.notRunning++
		case b.Basis == "":
			r.rows[account.Currency] = append(r.rows[account.Currency], r.lowBalanceRow(b, account, future))
		default:
			row, err := r.spendRow(ctx, b, account, days)
			if err != nil {
				return err
			}
			r.rows[account.Currency] = append(r.rows[account.Currency], row)
		}
	}
	return nil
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

func (r *budgetReport) addBalance(account Account, future budgetForecast, several bool) {
	daysLeft := ""
	switch last, runsOut := future.reaches(account.Balance); {
	case !account.Balance.IsPositive():
		r.reply.Note("A balance of zero or less has no days left to count; the account may pay after use.")
	case runsOut:
		daysLeft = strconv.Itoa(int(last - r.today))
	case future.known:
		daysLeft = "over " + strconv.Itoa(horizonDays)
	}
	if several {
		r.balances = append(r.balances, []string{account.Name, FormatAmount(account.Balance), account.Currency, daysLeft})
		return
	}
	r.reply.Fact("balance", op.Money{account.Currency: FormatAmount(account.Balance)})
	r.reply.Estimate("days_left", op.Text(daysLeft))
}

func (r *budgetReport) lowBalanceRow(b Budget, account Account, future budgetForecast) []string {
	exceeded, breach := "", ""
	if margin := account.Balance.Sub(b.Amount); !margin.IsPositive() {
		exceeded = "already"
	} else if day, reached := future.reaches(margin); reached && b.days(r.today).Contains(day) {
		breach = day.String()
	}
	return []string{b.Name, "", "low balance", FormatAmount(b.Amount), "", "", exceeded, "", breach}
}

func (r *budgetReport) spendRow(ctx context.Context, b Budget, account Account, days period.Period) ([]string, error) {
	filter, err := r.budgetFilter(ctx, b, account, days)
	if err != nil {
		return nil, err
	}
	s := selection{filter: filter, basis: b.Basis, coverage: r.coverage(filter)}
	daily := s.query(days)
	daily.Grain = store.Daily
	past, err := r.sum(ctx, daily)
	if err != nil {
		return nil, err
	}
	var spent decimal.Decimal
	exceeded := ""
	for _, row := range rowsIn(past, account.Currency) {
		if spent = spent.Add(row.On(b.Basis)); !spent.GreaterThan(b.Amount) {
			exceeded = ""
		} else if exceeded == "" {
			exceeded = row.Day.String()
		}
	}
	row := []string{b.Name, days.String(), string(b.Basis), FormatAmount(b.Amount), FormatAmount(spent), share(spent, b.Amount), exceeded, "", ""}
	if elapsed := days.Through(r.today - 1); !elapsed.Empty() {
		r.noteGaps(r.reply, s.coverage, elapsed)
	}
	if s.count(days) == 0 {
		row[4], row[5] = "", ""
	}

	ahead := days.Through(r.today + horizonDays)
	future, err := r.forecastBudget(ctx, filter, b.Basis, account.Currency, ahead)
	if err != nil || !future.known {
		return row, err
	}
	if ahead == days {
		row[7] = FormatAmount(future.total)
	}
	if day, reached := future.reaches(b.Amount); reached && exceeded == "" {
		row[8] = day.String()
	}
	return row, nil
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

// forecastBudget forecasts as cost_forecast does: grants count so far, and no more are expected.
func (r *budgetReport) forecastBudget(ctx context.Context, filter store.Filter, basis store.Basis, currency string, days period.Period) (budgetForecast, error) {
	f, err := r.forecastSpend(ctx, selection{filter: filter, basis: forecastBasis(basis), coverage: r.coverage(filter)}, days)
	p, known := f.byCurrency[currency]
	r.reply.Notes = append(r.reply.Notes, f.notes...)
	if !Round(p.grants).IsZero() {
		r.reply.Note("Estimates expect no further grants.")
	}
	return budgetForecast{known: known, days: days, today: r.today, total: p.total.Add(p.grants), remaining: p.remaining}, err
}

// reaches returns the day, today at the earliest, on which the period's spend is expected to pass an amount.
func (p budgetForecast) reaches(amount decimal.Decimal) (period.Day, bool) {
	if !p.known {
		return 0, false
	}
	spent := p.total.InexactFloat64() - p.remaining.Total(p.days)
	for i, spend := range p.remaining.Spend {
		if day := p.remaining.Start + period.Day(i); p.days.Contains(day) {
			if spent += spend; spent > amount.InexactFloat64() {
				return max(day, p.today), true
			}
		}
	}
	return 0, false
}

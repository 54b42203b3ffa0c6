package finops

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

const budgetsName = "cost_budgets"

func (d Deps) budgetsOperation() *op.Operation {
	refused := op.ExtraArg{Hint: "Each budget has its own period, scope and basis, so give no arguments. cost_forecast takes these."}
	return op.Define(Service, op.Def[struct{}]{
		InputsDeclared: true,

		Name: budgetsName, Risk: op.RiskRead, Lifetime: 5 * time.Minute, Run: d.budgets,
		Description: "Budgets against spend and forecast, breach dates; what is left of grants and the account balance, and until when.",
		ExtraArgs:   op.ExtraArgs{"period": {Ignored: []string{"mtd"}, Hint: refused.Hint}, "filter": refused, "by": refused, "top": refused, "basis": refused},
	})
}

func (d Deps) budgets(ctx context.Context, call *op.Call, _ struct{}) (*op.Reply, error) {
	v, err := d.openView(ctx, call, mentions{budgets: true})
	if err != nil {
		return nil, err
	}
	if len(v.dictionary.Entries[store.Account]) == 0 {
		reply := &op.Reply{}
		reply.Note("No billing data is loaded%s, so no account is known whose budgets and balance could be read.", v.roleSuffix())
		return reply, nil
	}
	cloud := d.readAccounts(ctx, call, v)
	if cloud.Failure != nil && len(v.config.Budgets)+len(v.config.Grants) == 0 {
		return nil, cloud.Failure
	}
	return cachedReply(ctx, call, v, budgetsName, cloud, (*view).budgets)
}

func (v *view) budgets(ctx context.Context, cloud cloudAccounts) (*op.Reply, error) {
	r, err := v.readBudgets(ctx, cloud, nil, "")
	if err != nil {
		return nil, err
	}
	reply, rows := &op.Reply{Facts: v.limitFacts(), Notes: r.notes.Notes}, map[string][][]string{}
	for _, b := range r.budgets {
		row := []string{b.Name, b.days.String(), string(b.Basis), FormatAmount(b.Amount), b.spent, b.usedPercent, b.exceeded, b.expected, dayText(b.breach)}
		if b.Basis == "" {
			row[1], row[2] = "", "low balance"
		}
		rows[b.currency] = append(rows[b.currency], row)
	}
	for _, currency := range currencies(rows) {
		columns := []string{"budget", "period", "basis", "limit", "spent", "used_pct", "exceeded_on", "estimated_total", "estimated_breach"}
		reply.CompactTable(currency, columns, rows[currency])
	}
	r.addBalances(reply)
	if len(cloud.Accounts)+len(r.budgets) > 0 {
		reply.Fact("budgets", op.Count(len(r.budgets)))
	}
	addGrants(reply, r.grants)
	reply.NoteGaps(r.unchecked, len(r.unchecked) == 0)
	if !v.scope.All {
		reply.Note("The balance, grants, and budgets that reach beyond what this role sees, are not shown.")
	} else if r.unbilled > 0 {
		reply.Note("Budgets left out: %d on folders with no billing rows.", r.unbilled)
	}
	if r.notRunning > 0 {
		reply.Note("Budgets left out: %d not running today.", r.notRunning)
	}
	return withoutRepeatedNotes(reply), nil
}

// dayText is empty for the zero day.
func dayText(day period.Day) string {
	if day == 0 {
		return ""
	}
	return day.String()
}

func (r *budgetReport) addBalances(reply *op.Reply) {
	var rows [][]string
	for _, b := range r.balances {
		daysLeft := ""
		switch {
		case !b.Balance.IsPositive():
			reply.Note("A balance of zero or less has no days left to count; the account may pay after use.")
		case b.runsOut != 0:
			daysLeft = strconv.Itoa(int(b.runsOut - r.today))
		case b.foreseen:
			daysLeft = "over " + strconv.Itoa(horizonDays)
		}
		if len(r.balances) == 1 {
			reply.Fact("balance", op.Money{b.Currency: FormatAmount(b.Balance)})
			reply.Estimate("days_left", op.Text(daysLeft))
			return
		}
		rows = append(rows, []string{b.Name, FormatAmount(b.Balance), b.Currency, daysLeft})
	}
	reply.CompactTable("accounts", []string{"account", "balance", "currency", "estimated_days_left"}, rows)
}

func addGrants(reply *op.Reply, outlooks map[string]*grantOutlook) {
	billAfter := op.Money{}
	for _, currency := range currencies(outlooks) {
		o := outlooks[currency]
		rows := lists.Map(o.grants, func(g *grantState) []string {
			left, lost, unused := g.left, "", ""
			if g.days.To <= o.asOf && left.IsPositive() {
				left, lost = decimal.Zero, FormatAmount(g.left)
			} else if !Round(g.unused).IsZero() {
				unused = FormatAmount(g.unused)
			}
			return []string{g.name, FormatAmount(g.amount), FormatAmount(g.amount.Sub(g.left)), FormatAmount(left), lost, g.days.To.String(), dayText(g.ranOut), dayText(g.runsOut), unused}
		})
		reply.Fact("grants_as_of", op.Text(o.asOf.String()))
		reply.CompactTable("grants "+currency, []string{"grant", "granted", "used", "left", "lost", "expires", "ran_out", "estimated_run_out", "estimated_unused"}, rows)
		if !o.billAfter.IsZero() {
			billAfter[currency] = FormatAmount(o.billAfter)
		}
		if len(o.missing) > 0 {
			reply.Note("No billing data for %s, so less may be left of the grants.", period.FormatDays(o.missing))
		}
		if Round(o.unassigned).IsPositive() {
			reply.Note("Grants paid %s %s more than the config accounts for; it lacks a grant, or has a wrong amount or date.", FormatAmount(o.unassigned), currency)
		}
		if slices.ContainsFunc(o.grants, func(g *grantState) bool { return g.foreseen && g.isOpen(o.asOf) }) {
			reply.Note("%s", o.assumption())
		}
	}
	reply.Estimate("30d_bill_after_grants", billAfter)
}

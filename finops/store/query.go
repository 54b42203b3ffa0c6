package store

import (
	"yclens/finops/period"

	"github.com/shopspring/decimal"
)

// Day is a calendar day; see period.Date and period.DayOf.
type Day = period.Day

// Grain is the step of a time series.
type Grain string

// The grains. With the zero Grain the whole range is summed.
const (
	Daily   Grain = "day"
	Weekly  Grain = "week" // weeks start on Monday
	Monthly Grain = "month"
)

// Basis is a way to count an amount.
type Basis string

// The bases. The zero Basis is Net.
const (
	Net          Basis = "net"           // cost + credit
	Gross        Basis = "gross"         // cost
	BeforeGrants Basis = "before_grants" // cost + credit - grant
	Amortized    Basis = "amortized"     // net, with each commitment charged to the use that it covered
)

// Query asks for exact sums. Rows are always grouped by currency too.
type Query struct {
	From, To Day // both included
	// Invoice, if not zero, is the first day of a month. It keeps only the rows that are billed in that month, whatever their days.
	Invoice Day
	Scope   Scope
	Filter  Filter
	By      []Dimension
	Grain   Grain

	// Top, if positive, keeps for each currency that many rows: those with the largest absolute amount on Basis.
	// It cannot be combined with Grain. Without it, more than MaxGroups rows are an error.
	Top   int
	Basis Basis

	withUsage bool // each row has its Usage, as if By had SKU
	namesOnly bool // it reads no amounts, so days that are known to be damaged do not fail it
}

// Amounts are exact sums in one currency. Credits are negative, and the four kinds are parts of Credit.
type Amounts struct {
	Cost, Credit             decimal.Decimal
	Grant, Volume, CUD, Misc decimal.Decimal
	Amortization             decimal.Decimal // what the amortized amount adds to the net one
}

// On returns the amount on a basis.
func (a Amounts) On(basis Basis) decimal.Decimal {
	switch basis {
	case Gross:
		return a.Cost
	case BeforeGrants:
		return a.Cost.Add(a.Credit).Sub(a.Grant)
	case Amortized:
		return a.Cost.Add(a.Credit).Add(a.Amortization)
	default:
		return a.Cost.Add(a.Credit)
	}
}

// Add returns the sum of a and b.
func (a Amounts) Add(b Amounts) Amounts {
	return Amounts{
		a.Cost.Add(b.Cost), a.Credit.Add(b.Credit),
		a.Grant.Add(b.Grant), a.Volume.Add(b.Volume), a.CUD.Add(b.CUD), a.Misc.Add(b.Misc), a.Amortization.Add(b.Amortization),
	}
}

// Sub returns a less b.
func (a Amounts) Sub(b Amounts) Amounts {
	for _, field := range b.fields() {
		*field = field.Neg()
	}
	return a.Add(b)
}

// fields lists the amounts in the order of moneyMeasures.
func (a *Amounts) fields() []*decimal.Decimal {
	return []*decimal.Decimal{&a.Cost, &a.Credit, &a.Grant, &a.Volume, &a.CUD, &a.Misc, &a.Amortization}
}

// Row is one group.
type Row struct {
	Currency string
	Day      Day      // with a Grain, the first day of the step (a week or month may start before From)
	Keys     []string // one for each of Query.By
	Amounts

	Usage // set when By has SKU, and by SumWithUsage
}

// Usage is what was bought of a SKU. One that was billed in several units has none.
type Usage struct {
	Quantity    decimal.Decimal
	Unit        string
	MeteredCost decimal.Decimal // the cost of Quantity: that of rows with no quantity is left out
}

// Total is the sum of all groups in a currency, those that Top left out included.
type Total struct {
	Amounts
	Groups int
	usage  usageSum
}

// Result is the answer to a Query. With no matching rows it has no Rows and no Totals.
type Result struct {
	Rows   []Row            // by currency, day, descending absolute amount on Basis, and keys
	Totals map[string]Total // by currency
	Usage  Usage            // of all groups, without a cost, if the rows have theirs
}

package commitment

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
)

// A Key is one SKU on one day of an account.
type Key struct {
	Account, Currency, SKU string
	Day                    period.Day
}

// A Place is where rows are in a split by anything but account and SKU. Only a fee has more than its Service.
type Place struct{ Service, Cloud, Resource, Labels string }

// A Line is the sum of the rows of a Key that are in folders, or of those outside any.
type Line struct {
	Key
	InFolder bool
	Place    Place
	Unit     string // empty if it has no quantity
	Quantity decimal.Decimal
	// Cost is before credits, Paid after all but grants, and Net after all.
	Cost, Paid, Net decimal.Decimal
	// Credit is the commitment discount, as a positive amount. TopShare is the largest share of a row's cost that it took off.
	Credit   decimal.Decimal
	TopShare float64
}

// An Amount is a quantity with its cost before grants.
type Amount struct{ Quantity, Cost decimal.Decimal }

// Add returns the sum of a and b.
func (a Amount) Add(b Amount) Amount { return Amount{a.Quantity.Add(b.Quantity), a.Cost.Add(b.Cost)} }

// Times returns a multiple of a.
func (a Amount) Times(n decimal.Decimal) Amount { return Amount{a.Quantity.Mul(n), a.Cost.Mul(n)} }

// A Use is one day of a commitment. Its SKU is the committed one or, if the export has only the discount, the ordinary one.
type Use struct {
	Key
	Covers       string // the ordinary SKU, or the committed one if no ordinary one was billed
	Unit         string
	Used, Unused Amount
	// Unexplained is a fee of which the export does not show what it covered.
	Unexplained Amount
	// Inferred says that Used was worked out from a discount, with no fee to compare it with.
	Inferred bool
}

// A Transfer charges a fee to the rows of Key: each pays Rate times its commitment discount, and the fee shrinks by as much.
type Transfer struct {
	Key
	FeeSKU string
	Fee    Place
	Rate   decimal.Decimal
}

// A Ledger is what some lines say of commitments.
type Ledger struct {
	Uses      []Use
	Transfers []Transfer
	// PerCredit is, for an ordinary SKU, how much of a commitment is used for each unit of discount.
	PerCredit map[Key]Amount
}

// Add takes in the ledger of other days or accounts.
func (l *Ledger) Add(other Ledger) {
	l.Uses, l.Transfers = append(l.Uses, other.Uses...), append(l.Transfers, other.Transfers...)
	if l.PerCredit == nil {
		l.PerCredit = map[Key]Amount{}
	}
	maps.Copy(l.PerCredit, other.PerCredit)
}

// A pool is an ordinary SKU with the commitments that cover it, on one day or over a month.
type pool struct {
	ordinary Line
	direct   []Line // committed SKUs in folders: use that is billed at the committed price
	fees     []Line // committed SKUs outside folders: a whole fee, or its unused part
}

func (p *pool) add(line Line, committed bool) {
	switch o := &p.ordinary; {
	case !committed:
		o.Quantity, o.Cost, o.Credit = o.Quantity.Add(line.Quantity), o.Cost.Add(line.Cost), o.Credit.Add(line.Credit)
		o.TopShare, o.Unit = max(o.TopShare, line.TopShare), max(o.Unit, line.Unit)
	case line.InFolder:
		p.direct = append(p.direct, line)
	default:
		p.fees = append(p.fees, line)
	}
}

// Read explains the lines of one month of one account and currency.
func Read(lines []Line, nameOf func(sku string) string) Ledger {
	skus := billedSKUs(lines, nameOf)
	covers, days, months := pair(skus), map[Key]*pool{}, map[string]*pool{}
	for _, line := range lines {
		key := line.Key
		if key.SKU = cmp.Or(covers[key.SKU], key.SKU); days[key] == nil {
			days[key], months[key.SKU] = &pool{ordinary: Line{Key: key}}, cmp.Or(months[key.SKU], &pool{})
		}
		days[key].add(line, skus[line.SKU].committed)
		months[key.SKU].add(line, skus[line.SKU].committed)
	}
	strayCredits := false // use that some fee must have paid for, though none could be paired with it
	for _, month := range months {
		strayCredits = strayCredits || len(month.fees) == 0 && month.ordinary.TopShare > largestDiscount
	}
	ledger := Ledger{PerCredit: map[Key]Amount{}}
	for _, key := range slices.SortedFunc(maps.Keys(days), func(a, b Key) int { return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.SKU, b.SKU)) }) {
		day, month := days[key], months[key.SKU]
		neverUsed := len(month.direct) == 0 && !month.ordinary.Credit.IsPositive()
		unexplained := neverUsed && (day.ordinary.Quantity.IsPositive() || strayCredits && skus[key.SKU].committed)
		ledger.addDay(day, month, unexplained)
	}
	return ledger
}

const (
	// largestDiscount is more than any committed price takes off. A credit above it cancels the cost of use that a fee paid for.
	largestDiscount = 0.5
	// termSpread is more than the discounts of two terms differ by.
	termSpread = 0.15
)

func (l *Ledger) addDay(day, month *pool, unexplained bool) {
	use := func(line Line) Use {
		key := day.ordinary.Key
		key.SKU = line.SKU
		return Use{Key: key, Covers: day.ordinary.SKU, Unit: line.Unit}
	}
	for _, line := range day.direct {
		u := use(line)
		u.Used = amountOf(line)
		l.Uses = append(l.Uses, u)
	}
	fees := day.fees
	if len(fees) == 0 { // a fee or a remainder may be billed once a month
		fees = mergedByPlace(month.fees)
	}
	o, fee := day.ordinary, total(fees)
	perCredit, wholeFee := explainCredit(o, fee)
	unexplained = unexplained || wholeFee && !fee.Quantity.IsPositive()
	for _, line := range day.fees {
		u := use(line)
		if u.Unused = amountOf(line); unexplained {
			u.Unused, u.Unexplained = Amount{}, u.Unused
		}
		l.Uses = append(l.Uses, u)
	}
	if !o.Credit.IsPositive() {
		return
	}
	l.PerCredit[o.Key] = perCredit
	if !fee.Cost.IsPositive() {
		u := use(o)
		u.Used, u.Inferred = perCredit.Times(o.Credit), true
		l.Uses = append(l.Uses, u)
		return
	}
	for _, line := range fees {
		u := use(line)
		u.Used = Amount{perCredit.Quantity.Mul(ratio(line.Quantity, fee.Quantity)), perCredit.Cost.Mul(ratio(line.Paid, fee.Cost))}.Times(o.Credit)
		switch u.Inferred = !wholeFee; {
		case unexplained:
			u.Unexplained.Cost = u.Used.Cost.Neg()
		case wholeFee:
			u.Unused = u.Used.Times(decimal.NewFromInt(-1))
		}
		if l.Uses = append(l.Uses, u); wholeFee {
			l.Transfers = append(l.Transfers, Transfer{o.Key, line.SKU, line.Place, perCredit.Cost.Mul(ratio(line.Net, fee.Cost))})
		}
	}
}

// explainCredit returns how much of a commitment each unit of an ordinary SKU's discount stands for. It reports whether the fee is
// that of the whole commitment, and the credit cancels the cost of what it covered. Else the credit only lowers the price, and a fee is what was left unused.
func explainCredit(o Line, fee Amount) (perCredit Amount, wholeFee bool) {
	if !o.Credit.IsPositive() {
		return Amount{}, false
	}
	one, perCost := decimal.NewFromInt(1), ratio(o.Quantity, o.Cost)
	worth := ratio(fee.Quantity, perCost) // of the fee's quantity, at the ordinary price
	discount, filled := 0.0, ratio(o.Credit, worth).InexactFloat64()
	if worth.IsPositive() {
		discount = 1 - ratio(fee.Cost, worth).InexactFloat64()
		wholeFee = o.TopShare > min(discount+termSpread, largestDiscount) || 0.9 < filled && filled < 1.01 && !near(o.TopShare, discount) || near(filled, 1)
	} else {
		wholeFee = fee.Cost.IsPositive() && o.TopShare > largestDiscount
	}
	switch {
	case wholeFee && worth.IsPositive():
		whole := decimal.Max(worth, o.Credit)
		return Amount{ratio(fee.Quantity, whole), ratio(fee.Cost, whole)}, true
	case wholeFee:
		return Amount{perCost, decimal.Min(one, ratio(fee.Cost, o.Credit))}, true
	case o.TopShare > largestDiscount:
		return Amount{Quantity: perCost}, false
	}
	share := decimal.NewFromFloat(max(discount, o.TopShare)).Round(12)
	return Amount{ratio(perCost, share), ratio(one.Sub(share), share)}, false
}

func near(a, b float64) bool { return max(a-b, b-a) < 0.001 }

func amountOf(line Line) Amount { return Amount{line.Quantity, line.Paid} }

func total(lines []Line) (sum Amount) {
	for _, line := range lines {
		sum = sum.Add(amountOf(line))
	}
	return sum
}

func mergedByPlace(lines []Line) (merged []Line) {
	for _, line := range lines {
		at := slices.IndexFunc(merged, func(m Line) bool { return m.SKU == line.SKU && m.Place == line.Place })
		if at < 0 {
			merged = append(merged, line)
			continue
		}
		m := &merged[at]
		m.Quantity, m.Paid, m.Net = m.Quantity.Add(line.Quantity), m.Paid.Add(line.Paid), m.Net.Add(line.Net)
	}
	return merged
}

// ratio is a over b, or zero if b is not positive.
func ratio(a, b decimal.Decimal) decimal.Decimal {
	if !b.IsPositive() {
		return decimal.Zero
	}
	return a.DivRound(b, 24)
}

package finops

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// HoursInMonth is the length of a month in Yandex Cloud's own price examples.
const HoursInMonth = 720

// Price is a SKU with its prices over time.
type Price struct {
	ID, Name, Service, Unit string
	Versions                []PriceVersion
}

// PriceVersion is in force from its time until that of the next version.
type PriceVersion struct {
	From time.Time
	// Tiers are in ascending order.
	Tiers []Tier
	// Contract marks a billing account's own price. From the first of those on, list prices do not apply.
	Contract bool
}

// Tier prices a month's quantity from From up to the next tier's.
type Tier struct{ From, Price decimal.Decimal }

// versionsAt returns the version in force at a time and the one after it. Either may have no tiers.
func (p Price) versionsAt(now time.Time) (current, next PriceVersion) {
	for _, v := range p.Versions {
		switch {
		case !v.Contract && (p.hasContract(now) || p.hasContract(v.From)):
		case !v.From.After(now) && (current.Tiers == nil || v.From.After(current.From)):
			current = v
		case v.From.After(now) && (next.Tiers == nil || v.From.Before(next.From)):
			next = v
		}
	}
	return current, next
}

func (p Price) hasContract(at time.Time) bool {
	return slices.ContainsFunc(p.Versions, func(v PriceVersion) bool { return v.Contract && !v.From.After(at) })
}

// unitPrice is the price of a unit beyond the free ones, or zero if there is none.
func (v PriceVersion) unitPrice() decimal.Decimal {
	if at := slices.IndexFunc(v.Tiers, func(t Tier) bool { return t.Price.IsPositive() }); at >= 0 {
		return v.Tiers[at].Price
	}
	return decimal.Zero
}

// charge prices a month's quantity, each part of it in its own tier.
func (v PriceVersion) charge(quantity decimal.Decimal) (amount decimal.Decimal) {
	for _, tier := range slices.Backward(v.Tiers) {
		if quantity.GreaterThan(tier.From) {
			amount, quantity = amount.Add(quantity.Sub(tier.From).Mul(tier.Price)), tier.From
		}
	}
	return amount
}

// String formats the tiers: "0, 1.42 above 100".
func (v PriceVersion) String() string {
	var parts []string
	for _, tier := range v.Tiers {
		if tier.From.IsZero() {
			parts = append(parts, tier.Price.String())
		} else {
			parts = append(parts, tier.Price.String()+" above "+tier.From.String())
		}
	}
	return strings.Join(parts, ", ")
}

// Usage is a number of units of an hourly SKU, such as cores or gigabytes, kept for a month.
type Usage struct {
	SKU   string
	Count decimal.Decimal
}

// MonthlyCost returns the SKU and the list cost of the usage. It reports false if the list has no price in force for it.
func (u Usage) MonthlyCost(prices []Price, now time.Time) (Price, decimal.Decimal, bool) {
	at := slices.IndexFunc(prices, func(p Price) bool { return p.ID == u.SKU })
	if at < 0 {
		return Price{}, decimal.Zero, false
	}
	current, _ := prices[at].versionsAt(now)
	return prices[at], current.charge(u.Count.Mul(decimalOf(HoursInMonth))), current.Tiers != nil
}

package finops

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// HoursInMonth is the length of a month in Yandex Cloud's own price examples.
const HoursInMonth = 720

// Price is a SKU with its list prices over time.
type Price struct {
	ID, Name, Service, Unit string
	Versions                []PriceVersion
}

// PriceVersion is in force from its time until that of the next version.
type PriceVersion struct {
	From time.Time
	// Tiers are in ascending order.
	Tiers []Tier
}

// Tier prices a month's quantity from From up to the next tier's.
type Tier struct{ From, Price decimal.Decimal }

// versionsAt returns the version in force at a time and the one after it. Either may have no tiers.
func (p Price) versionsAt(now time.Time) (current, next PriceVersion) {
	for _, v := range p.Versions {
		switch {
		case !v.From.After(now) && (current.Tiers == nil || v.From.After(current.From)):
			current = v
		case v.From.After(now) && (next.Tiers == nil || v.From.Before(next.From)):
			next = v
		}
	}
	return current, next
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

// SKUs of the Russia region. They are matched by id, because their names change.
const (
	SnapshotSKU     = "dn2d7s257l01hsl9rc6d"
	ImageSKU        = "dn2gnu9gs67vf056r8dj"
	PublicIPSKU     = "dn229q5mnmp58t58tfel"
	IdleIPSKU       = "dn2nqa0nqffbhihsq2n5" // charged on top of PublicIPSKU
	BalancerUnitSKU = "dn2tadkmnr78hd4cp1l6"
)

// DiskSKUs are by disk type.
var DiskSKUs = map[string]string{
	"network-ssd": "dn27ajm6m8mnfcshbi61", "network-hdd": "dn2al287u6jr3a710u8g",
	"network-ssd-nonreplicated": "dn24kdllggk8ahsol15g", "network-ssd-io-m3": "dn2bl3v71k1mej7andmc",
}

// IceLakeSKUs returns the vCPU and RAM SKUs of a standard-v3 VM. The first is empty for a core fraction whose SKU is not known.
func IceLakeSKUs(coreFraction int64, preemptible bool) (cpu, ram string) {
	if preemptible {
		return map[int64]string{100: "dn2e2fphfupugm21k4hv"}[coreFraction], "dn26ur5frjbgdek2a0g5"
	}
	return map[int64]string{100: "dn2k3vqlk9snp1jv351u", 50: "dn2f0q0d6gtpcom4b1p6", 20: "dn2r8aklo79bmpkd87l3"}[coreFraction], "dn2ilq72mjc3bej6j74p"
}

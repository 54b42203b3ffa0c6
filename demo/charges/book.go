// Package charges bills the made-up estate, day by day, and writes the bills as Yandex Cloud's export would.
// A finished day's rows depend on estate.Anchor alone, so they are the same on every run.
package charges

import (
	"time"

	"github.com/shopspring/decimal"

	"yclens/demo/estate"
)

const (
	day    = 24 * time.Hour
	months = 14
	// commitmentAge is how many days before the anchor the company committed to Cascade Lake vCPUs.
	commitmentAge = 345
)

// Book holds every charge of the estate.
type Book struct {
	estate  *estate.Estate
	charges []charge
}

// A charge is one resource's use of one SKU.
type charge struct {
	billedResource
	sku estate.SKU
	// perHour is the quantity used in an hour, times pattern(day) if that is set.
	perHour float64
	pattern func(day time.Time) float64
}

// A billedResource is a resource and the time for which it exists. A zero `to` means that it still exists.
type billedResource struct {
	folder, resource string
	labels           map[string]string
	from, to         time.Time
}

// Row is one row of the export. Credits are negative.
type Row struct {
	Folder, Resource               string
	Labels                         map[string]string
	SKU                            estate.SKU
	Quantity                       decimal.Decimal
	Cost, Grant, Volume, CUD, Misc decimal.Decimal
}

// Credit is the sum of the row's discounts.
func (r Row) Credit() decimal.Decimal { return r.Grant.Add(r.Volume).Add(r.CUD).Add(r.Misc) }

// New bills everything inside the estate's scope.
func New(e *estate.Estate) *Book {
	b := &Book{estate: e}
	b.addMachines()
	b.addStorage()
	b.addNetwork()
	b.addClusters()
	b.addUsage()
	return b
}

// Days lists the Moscow midnights of the billed days, oldest first. The last is unfinished, unless its first hour has not passed.
func (b *Book) Days() []time.Time {
	anchor := b.estate.Anchor
	var days []time.Time
	for d := time.Date(anchor.Year(), anchor.Month()-months, 1, 0, 0, 0, 0, estate.Moscow); d.Before(b.billedUntil()); d = d.Add(day) {
		days = append(days, d)
	}
	return days
}

// billedUntil is the last whole hour: the export is rewritten hourly.
func (b *Book) billedUntil() time.Time { return b.estate.Now.Truncate(time.Hour) }

// Rows returns the rows of the day that starts at a Moscow midnight.
func (b *Book) Rows(start time.Time) []Row {
	var rows []Row
	for _, c := range b.charges {
		from, to := max(start.Unix(), c.from.Unix()), min(start.Add(day).Unix(), b.billedUntil().Unix())
		if !c.to.IsZero() {
			to = min(to, c.to.Unix())
		}
		used := c.perHour * float64(to-from) / 3600
		if used > 0 && c.pattern != nil {
			used *= c.pattern(start)
		}
		if used <= 0 {
			continue
		}
		quantity := decimal.New(int64(used*1e6+0.5), -6)
		row := Row{Folder: c.folder, Resource: c.resource, Labels: c.labels, SKU: c.sku, Quantity: quantity, Cost: quantity.Mul(c.sku.PriceOn(start))}
		b.discount(&row, start)
		rows = append(rows, row)
	}
	return rows
}

var prod, dev, data, ml = folder("prod"), folder("dev"), folder("data"), folder("ml")

func folder(name string) string { return estate.ID("folder", name) }

// age is how many days before the anchor a day lies.
func (b *Book) age(start time.Time) int { return int(b.estate.Anchor.Sub(start) / day) }

func (b *Book) discount(r *Row, start time.Time) {
	percent := func(n int64) decimal.Decimal { return r.Cost.Mul(decimal.New(-n, -2)) }
	switch age := b.age(start); {
	case r.Folder == prod && r.SKU == estate.SKUs["cpu100"] && age < 250:
		r.CUD = percent(15)
	case r.SKU == estate.SKUs["cascade-cpu"] && age <= commitmentAge:
		r.CUD = percent(100)
	case r.Folder == data && r.SKU == estate.SKUs["STANDARD"]:
		r.Volume = percent(5)
	case r.SKU == estate.SKUs["tokens"] && age < 130:
		r.Grant = percent(50)
	case r.Folder == ml && age >= 210:
		r.Grant = percent(100) // a start-up grant, which ran out
	case r.SKU == estate.SKUs["alb"] && age == 100:
		r.Misc = percent(100) // compensation for an outage
	}
}

func (b *Book) bill(o billedResource, sku string, perHour float64, pattern func(time.Time) float64) {
	product, ok := estate.SKUs[sku]
	if !ok {
		panic("charges: no SKU " + sku)
	}
	b.charges = append(b.charges, charge{o, product, perHour, pattern})
}

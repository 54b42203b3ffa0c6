package finops

import (
	"context"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/op"
)

// A Component is the part of a machine or a cluster that a charge is for.
type Component string

// The components.
const (
	CPUComponent    Component = "cpu"
	MemoryComponent Component = "memory"
	GPUComponent    Component = "gpu"
	DiskComponent   Component = "disks"
	MasterComponent Component = "master"
	OtherComponent  Component = "other"
)

const gigabyteUnit = "gbyte*hour"

// SKU names spell these the same in Russian and in English. The unit is not enough: an accelerated network is billed by the core too.
var cpuSKU, memorySKU = regexp.MustCompile(`(?i)\bv?CPU\b`), regexp.MustCompile(`(?i)\bRAM\b`)

func componentOf(service, sku, unit string) Component {
	switch {
	case strings.Contains(strings.ToLower(service), "kubernetes"):
		return MasterComponent
	case unit == "gpu*hour":
		return GPUComponent
	case cpuSKU.MatchString(sku):
		return CPUComponent
	case memorySKU.MatchString(sku):
		return MemoryComponent
	case unit == gigabyteUnit:
		return DiskComponent
	}
	return OtherComponent
}

// A Line is what was charged for one SKU on one day.
type Line struct {
	SKU       string
	Component Component
	Amount    decimal.Decimal
	Quantity  decimal.Decimal
	Unit      string
}

// Hours returns the vCPU-hours or GB-hours that were billed, or zero if the export counts in another unit.
func (l Line) Hours() float64 {
	if l.Unit != cpuUnit && l.Unit != gigabyteUnit {
		return 0
	}
	return l.Quantity.InexactFloat64()
}

// lineReader returns what turns a row, whose last keys are its service and its SKU, into a Line.
func (v *view) lineReader(basis store.Basis) func(store.Row) Line {
	serviceName, skuName := v.namer(store.Service), v.namer(store.SKU)
	return func(row store.Row) Line {
		service, sku := row.Keys[len(row.Keys)-2], row.Keys[len(row.Keys)-1]
		return Line{sku, componentOf(serviceName(service), skuName(sku), row.Unit), row.On(basis), row.Quantity, row.Unit}
	}
}

// ClusterBills is the whole cost of some Kubernetes clusters, the same as cost_resource gives for each.
type ClusterBills struct {
	// Head begins a reply, which the caller may add to: the period, the total, and notes on what that lacks.
	Head *op.Reply
	// Finished is the last day that is billed in full.
	Finished period.Day
	// Days are in order for each cluster and currency.
	Days []ClusterBill
}

// A ClusterBill is what one cluster was charged on one day.
type ClusterBill struct {
	Cluster, Currency string
	Day               period.Day
	Lines             []Line
}

// ClusterQuery names clusters by their ids. Period and Basis are as in every cost operation.
type ClusterQuery struct {
	IDs           []string
	Period, Basis string
}

// ClusterBills returns the charges of clusters with their nodes, volumes and balancers, and caches them for the lifetime of an operation.
func (d Deps) ClusterBills(ctx context.Context, call *op.Call, operation string, q ClusterQuery) (ClusterBills, error) {
	v, err := d.openView(ctx, call, mentions{terms: []filter.Term{{Key: string(workload)}}})
	if err != nil {
		return ClusterBills{}, err
	}
	bills, err := op.Cached(ctx, call, operation, v.key(digestOf(q)), func(ctx context.Context) (ClusterBills, error) { return v.clusterBills(ctx, q) })
	if err != nil {
		return ClusterBills{}, err
	}
	bills.Head = bills.Head.Clone()
	bills.Head.Notes = append(bills.Head.Notes, v.warnings()...)
	return bills, nil
}

func (v *view) clusterBills(ctx context.Context, q ClusterQuery) (ClusterBills, error) {
	with := *v
	with.snapshot = v.snapshot.Defining(whole, wholes(v.directory.Links, q.IDs, q.IDs))
	s, err := with.selection(ctx, selectionArgs{Period: q.Period, rowArgs: rowArgs{Basis: q.Basis}})
	if err != nil {
		return ClusterBills{}, err
	}
	s.filter = store.Only(whole, q.IDs...)
	months, err := with.monthsForFilter(ctx, s.filter)
	if err != nil {
		return ClusterBills{}, err
	}
	s.coverage = newCoverage(months, v.today)
	if s.loaded.Len() > 0 && !s.perResource {
		return ClusterBills{}, op.Errorf(op.NotFound, "the loaded export names no resources, so a cluster's cost is not known").
			WithHint("An administrator must load one with per-resource detail.")
	}
	daily := s.query(s.days, whole, store.Service, store.SKU)
	daily.Grain = store.Daily
	result, err := with.sum(ctx, daily)
	if err != nil {
		return ClusterBills{}, err
	}
	bills := ClusterBills{Head: with.replyWithSpend(s, result, store.Resource), Finished: s.finished}
	type key struct {
		cluster, currency string
		day               period.Day
	}
	places, lineOf := map[key]int{}, v.lineReader(s.basis)
	for _, row := range result.Rows {
		k := key{row.Keys[0], row.Currency, row.Day}
		if _, seen := places[k]; !seen {
			places[k], bills.Days = len(bills.Days), append(bills.Days, ClusterBill{Cluster: k.cluster, Currency: k.currency, Day: k.day})
		}
		bill := &bills.Days[places[k]]
		bill.Lines = append(bill.Lines, lineOf(row))
	}
	return bills, nil
}

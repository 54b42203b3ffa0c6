package infra

import (
	"context"

	"yclens/internal/op"
)

// Sources are what lists and infra_get join to the inventory. Without one, there are none of its fields.
type Sources struct {
	Costs   Costs
	Metrics Metrics
}

// Costs tells what resources have cost in the last 30 days, net. Caveats are for the reply's notes.
type Costs interface {
	// RecentCosts returns the cost of each whole that has charges which the caller may see.
	RecentCosts(ctx context.Context, call *op.Call, of Wholes) (byID map[string][]Cost, caveats []string, err error)
}

// Wholes are resources of one kind, by the ids that they are billed under, with the links to their parts.
type Wholes struct {
	IDs   []string
	Links []Link
	// AreClusters is set for Kubernetes clusters, whose parts the export's labels name too.
	AreClusters bool
}

// Metrics tells how much resources are used, by id. A resource whose metrics could not be read is left out, and is a gap of the reader.
type Metrics interface {
	// CPU takes VMs or database clusters.
	CPU(ctx context.Context, call *op.Call, r *Reader, resources []Named) map[string]Usage
	// DiskUse takes database clusters, and the number of hosts of each.
	DiskUse(ctx context.Context, call *op.Call, r *Reader, clusters []Named, hosts map[string]int) map[string]Usage
}

// Usage is how much of a resource's CPU or disk is used.
type Usage struct {
	// Measured is false if the resource reported no values.
	Measured bool
	Percent  float64
	// DaysLeft is how long the rest will last, if use is Growing.
	Growing  bool
	DaysLeft float64
}

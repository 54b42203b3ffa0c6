package monitoring

import (
	"context"
	"errors"
	"slices"
	"time"

	"yclens/infra"
	"yclens/internal/op"
)

// A Grouping is how the containers of each namespace are added up.
type Grouping string

// The groupings.
const (
	// ByContainer adds up the containers that share a name. Replicas and rollouts add no series, so it is cheap to read.
	ByContainer Grouping = "container"
	// ByController reads each pod, and adds up those whose names show the same controller.
	ByController Grouping = "pod"
)

// A ClusterDay is what ran in a Kubernetes cluster during one day. Amounts are in vCPU-hours and GB-hours.
type ClusterDay struct {
	// Hours counts those in which some container reported.
	Hours int
	// Late says that the day was read when the cloud had begun to forget its deleted pods.
	Late   bool    `json:",omitempty"`
	Groups []Group `json:",omitempty"`
	// The rest is read only ByContainer: the nodes' capacity in those hours, and persistent volumes by namespace.
	NodeCPU, NodeMemory float64            `json:",omitempty"`
	Volumes             map[string]float64 `json:",omitempty"`
}

// A Group is some containers of one namespace. It has no Name if the namespace had too many to tell apart.
type Group struct {
	Namespace, Name string
	CPU, Memory     Demand
}

// Demand is what a group asked for and took of CPU or of memory.
type Demand struct {
	Requested, Used float64
	// Allocated is the sum, hour by hour, of the larger of the two.
	Allocated float64
	// BusiestHour is the most that was used in one hour.
	BusiestHour float64
}

// Add returns the demand of d and other together.
func (d Demand) Add(other Demand) Demand {
	return Demand{d.Requested + other.Requested, d.Used + other.Used, d.Allocated + other.Allocated, d.BusiestHour + other.BusiestHour}
}

const (
	// SettlingTime is how long after its end a day's metrics are taken to be final.
	SettlingTime = time.Hour
	// metricsLifetime is how long the cloud keeps a series after its last value.
	metricsLifetime = 30 * day
	// waitingStep is how often a call looks whether another process has stored the days that it needs.
	waitingStep = 250 * time.Millisecond
)

var (
	errOutOfTime = op.Errorf(op.Unavailable, "time ran out").WithHint("Call again to go on from what was read.")
	errNoStore   = errors.New("the monitor has no store for the days of clusters")
)

// ClusterDays returns the days that begin at the given times, which must be in order and have ended SettlingTime ago.
// A day is read from the cloud once, by one process, and then kept. One that could not be read is nil, and err says why.
func (m *Monitor) ClusterDays(ctx context.Context, call *op.Call, cluster *infra.Resource, by Grouping, starts []time.Time) (days []*ClusterDay, err error) {
	days = make([]*ClusterDay, len(starts))
	if m.days == nil {
		return days, errNoStore
	}
	defer func() {
		if err != nil {
			call.InputFailed()
		}
	}()
	// Some of the call's time is left, so that it can answer with what was read.
	outOfTime := func() bool { return ctx.Err() != nil }
	if deadline, limited := ctx.Deadline(); limited {
		stop := time.Now().Add(time.Until(deadline) / 2)
		outOfTime = func() bool { return ctx.Err() != nil || time.Now().After(stop) }
	}
	reader := clusterReader{m, cluster, by, call.Started}
	for {
		if err := m.days.load(ctx, cluster.ID, by, starts, days); err != nil || !slices.Contains(days, nil) {
			return days, err
		}
		if outOfTime() {
			return days, errOutOfTime
		}
		var readErr error
		ran, err := m.days.turns.InTurn(ctx, "kubernetes "+cluster.ID, 0, func(ctx context.Context) error {
			if readErr = m.days.load(ctx, cluster.ID, by, starts, days); readErr == nil {
				readErr = reader.fill(ctx, starts, days, outOfTime)
			}
			return nil
		})
		if readErr != nil {
			return days, readErr
		}
		if ran || err != nil {
			return days, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(waitingStep):
		}
	}
}

// daysInQuery keeps both the requests few and what a failed one wastes small.
const daysInQuery = 7

// fill reads and stores the days that are nil, the newest first.
func (r clusterReader) fill(ctx context.Context, starts []time.Time, days []*ClusterDay, outOfTime func() bool) error {
	for last := len(days) - 1; last >= 0; last-- {
		if days[last] != nil {
			continue
		}
		if outOfTime() {
			return errOutOfTime
		}
		first := last
		for first > 0 && days[first-1] == nil && starts[first].Sub(starts[first-1]) == day && last-first+1 < daysInQuery {
			first--
		}
		read, err := r.readDays(ctx, window{starts[first], starts[last].Add(day)})
		if err != nil {
			return err
		}
		if err := r.days.save(ctx, r.cluster.ID, r.by, starts[first:last+1], read); err != nil {
			return err
		}
		copy(days[first:], read)
	}
	return nil
}

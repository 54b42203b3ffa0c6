package monitoring

import (
	"context"
	"slices"
	"time"

	"yclens/infra"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// Load sums up a VM's CPU use, in percent, from hourly averages.
type Load struct {
	Mean, BusiestHour float64
	// Hours counts those that have a value.
	Hours int
}

// Loads returns by id the load of VMs over the whole UTC days before today, cached with the lifetime of the named operation.
// VMs without values are left out. It never asks for confirmation: capped says that the daily cap cut the reads short,
// and other failures are the reader's gaps.
func (m *Monitor) Loads(ctx context.Context, call *op.Call, r *infra.Reader, operation string, vms []*infra.Instance, days int) (loads map[string]Load, capped bool) {
	today := call.Started.UTC().Truncate(day)
	found, capped := m.survey(ctx, call, r, survey{
		what: "CPU metrics", operation: operation, metric: "cpu_usage", window: window{today.AddDate(0, 0, -days), today}, step: time.Hour,
		dailyLimit: m.bulkLimit(),
	}, lists.Map(vms, func(vm *infra.Instance) subject { return subject{&vm.Resource, vmMetrics.service, 1} }))
	loads = map[string]Load{}
	for id, all := range found {
		if len(all) > 0 {
			loads[id] = Load{all[0].Mean, all[0].Max, all[0].Points}
		}
	}
	return loads, capped
}

// CPU implements infra.Metrics, from the hourly averages of the last 24 whole hours.
func (m *Monitor) CPU(ctx context.Context, call *op.Call, r *infra.Reader, resources []infra.Named) map[string]infra.Usage {
	hour, spec := call.Started.Truncate(time.Hour), presets["cpu"]
	s := survey{what: "cpu", window: window{hour.Add(-day), hour}, step: time.Hour}
	if len(resources) > 0 && resources[0].Is(infra.DBClusters) {
		spec, s.combine = presets["db_cpu"], "series_min" // the least idle host
	}
	s.metric = spec.metric
	found := m.surveyForList(ctx, call, r, s, lists.Map(resources, func(n infra.Named) subject { return subject{n.Resource, serviceOf(n), 1} }))
	usage := make(map[string]infra.Usage, len(found))
	for id, all := range found {
		if usage[id] = (infra.Usage{}); len(all) > 0 {
			usage[id] = infra.Usage{Measured: true, Percent: spec.offset + spec.scale*all[0].Mean}
		}
	}
	return usage
}

// longestForecastDays is how far ahead a disk's growth is worth projecting.
const longestForecastDays = 3650

// DiskUse implements infra.Metrics. It gives the percent of a cluster's fullest host, and the days left to the host that fills first.
func (m *Monitor) DiskUse(ctx context.Context, call *op.Call, r *infra.Reader, clusters []infra.Named, hosts map[string]int) map[string]infra.Usage {
	subjects := lists.Map(clusters, func(n infra.Named) subject { return subject{n.Resource, serviceOf(n), hosts[n.ID]} })
	read := func(preset string, span, step time.Duration) map[string][]trend {
		end := call.Started.Truncate(step)
		return m.surveyForList(ctx, call, r, survey{what: "disk use", metric: presets[preset].metric, window: window{end.Add(-span), end}, step: step}, subjects)
	}
	used, free, week := read("db_disk", 15*time.Minute, 5*time.Minute), read("db_free", 15*time.Minute, 5*time.Minute), read("db_disk", 7*day, 6*time.Hour)
	usage := map[string]infra.Usage{}
	for id := range used {
		if free[id] == nil || week[id] == nil {
			continue
		}
		var u infra.Usage
		for _, now := range used[id] {
			left, ok := onHost(free[id], now.Host)
			if !ok || now.Last+left.Last <= 0 {
				continue
			}
			u.Measured, u.Percent = true, max(u.Percent, 100*now.Last/(now.Last+left.Last))
			if past, _ := onHost(week[id], now.Host); past.PerDay > 0 {
				if days := left.Last / past.PerDay; days <= longestForecastDays && (!u.Growing || days < u.DaysLeft) {
					u.Growing, u.DaysLeft = true, days
				}
			}
		}
		usage[id] = u
	}
	return usage
}

func onHost(trends []trend, host string) (trend, bool) {
	if at := slices.IndexFunc(trends, func(t trend) bool { return t.Host == host }); at >= 0 {
		return trends[at], true
	}
	return trend{}, false
}

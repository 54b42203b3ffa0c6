package monitoring

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"yclens/infra"
	"yclens/internal/op"
)

// Load sums up a VM's CPU use, in percent, from hourly averages.
type Load struct {
	Mean, BusiestHour float64
	// Hours counts those that have a value.
	Hours int
}

// vmsInQuery keeps a read well within the API's 500 series, and its query short.
const vmsInQuery = 50

// Loads returns by id the load of VMs over the whole UTC days before today, cached with the lifetime of the named operation.
// VMs without values are left out. It never asks for confirmation: capped says that the daily cap cut the reads short,
// and other failures are the reader's gaps.
func (m *Monitor) Loads(ctx context.Context, call *op.Call, r *infra.Reader, operation string, vms []*infra.Instance, days int) (loads map[string]Load, capped bool) {
	byFolder := map[string][]*infra.Instance{}
	for _, vm := range vms {
		byFolder[vm.FolderID] = append(byFolder[vm.FolderID], vm)
	}
	var batches [][]*infra.Instance
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		batches = slices.AppendSeq(batches, slices.Chunk(byFolder[folder], vmsInQuery))
	}
	today := call.Started.UTC().Truncate(day)
	w := window{today.AddDate(0, 0, -days), today}
	found, errs := readEach(batches, func(batch []*infra.Instance) (map[string]Load, error) {
		var titles []string // the label holds the name by one page of the documentation, and the id by another
		for _, vm := range batch {
			titles = append(titles, vm.Name, vm.ID)
		}
		request := readRequest{
			folder: batch[0].FolderID, window: w, step: time.Hour, series: len(batch),
			dailyLimit: m.cfg.DailyValues / 5 * 4, // a large estate must leave some of the day's values for questions
			query:      query("cpu_usage", selector("service", "compute"), selector("resource_id", titles...)),
		}
		return op.Cached(ctx, call, operation, op.Key(m.cloud.Identity(), request.folder, request.query, w.String()), func(ctx context.Context) (map[string]Load, error) {
			all, err := m.read(ctx, request)
			byTitle := map[string]Load{}
			for _, s := range all {
				byTitle[s.Labels["resource_id"]] = Load{mean(s.Values), slices.Max(s.Values), len(s.Values)}
			}
			return byTitle, err
		})
	})
	loads = map[string]Load{}
	for i, batch := range batches {
		if errors.Is(errs[i], ErrDailyCap) {
			capped = true
		} else if errs[i] != nil {
			r.AddGap("CPU metrics", r.FolderName(batch[0].FolderID), errs[i])
		}
		for _, vm := range batch {
			if load := cmp.Or(found[i][vm.ID], found[i][vm.Title()]); load.Hours > 0 {
				loads[vm.ID] = load
			}
		}
	}
	return loads, capped
}

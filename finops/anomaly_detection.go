package finops

import (
	"cmp"
	"math"
	"slices"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/internal/lists"
)

// An anomaly is a spike or a step in the spend of a service, in one folder or over all of them.
type anomaly struct {
	forecast.Anomaly
	currency, service string
	folders           []string // nil for all
	floor             float64  // the least change that was looked for, which follows the currency's total spend
	excess            float64  // spend above the expected: of a whole spike, or of a step until the period's end
	weight            float64  // the excess relative to the floor, for ranking across currencies
}

const (
	// Days are examined in blocks that are counted back from the last finished day. What is usual, noisy or small is
	// measured around a day's block and not around the period that was asked for, so every period finds the same anomalies.
	blockDays = 30
	// Two series, or two blocks, may put one change this many days apart.
	slackDays = 2
)

// historyOf returns the days that it takes to examine some days.
func historyOf(days period.Period) period.Period {
	return period.Period{From: days.From - forecast.Lookback, To: days.To + forecast.Lookahead}
}

// blocksFor returns the blocks that hold some finished days, newest first, and the block after them, in which a spike may end.
func (c *coverage) blocksFor(days period.Period) (blocks []period.Period) {
	for last := c.finished; last >= days.From; last -= blockDays {
		if block := (period.Period{From: last - blockDays + 1, To: last}); block.From <= days.To+blockDays {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// detect finds the anomalies of some days, in series by service and folder that are sorted by service.
func (c *coverage) detect(all []keyedSeries, currency string, blocks []period.Period, days period.Period) []anomaly {
	var found, later []anomaly
	for _, block := range blocks {
		history := historyOf(block)
		history.From = c.dayAfterLoaded(history, 1) - 1
		inBlock := detectInBlock(all, block, history)
		found = append(found, lists.Filter(inBlock, func(a anomaly) bool { return !slices.ContainsFunc(later, a.isSame) })...)
		later = inBlock
	}
	for i := range found {
		a, lasted := &found[i], found[i].Days
		if a.Step {
			a.Until = cmp.Or(a.Until, a.endAmong(found))
			lasted.To = min(cmp.Or(a.Until, days.To), days.To)
		}
		a.currency, a.excess = currency, a.change()*float64(lasted.Days())
		a.weight = math.Abs(a.excess) / a.floor
	}
	return lists.Filter(found, func(a anomaly) bool { return !a.ownDays().Within(days).Empty() })
}

func (a anomaly) change() float64 { return a.Actual - a.Expected }

// ownDays are those that a period must hold one of to show the anomaly: all of a spike's, and the first of a step.
func (a anomaly) ownDays() period.Period {
	if a.Step {
		return period.Single(a.Days.From)
	}
	return a.Days
}

// endAmong returns the day before the next step of a step's series, which a later block may have found, or zero.
func (a anomaly) endAmong(all []anomaly) (until period.Day) {
	for _, next := range all {
		if next.Step && next.Days.From > a.Days.From+slackDays && a.service == next.service && (next.folders == nil || slices.Equal(a.folders, next.folders)) {
			until = min(cmp.Or(until, next.Days.From-1), next.Days.From-1)
		}
	}
	return until
}

// isSame reports whether another block has found the same change.
func (a anomaly) isSame(b anomaly) bool {
	near := period.Period{From: a.ownDays().From - slackDays, To: a.ownDays().To + slackDays}
	if !a.Step && !b.Step {
		near = a.Days
	}
	return a.service == b.service && (a.folders == nil || b.folders == nil || slices.Equal(a.folders, b.folders)) &&
		a.change()*b.change() > 0 && !near.Within(b.ownDays()).Empty()
}

// detectInBlock finds the spikes that end, and the steps that begin, in a block or just before it.
func detectInBlock(all []keyedSeries, block, history period.Period) (found []anomaly) {
	all = lists.Map(all, func(s keyedSeries) keyedSeries { s.Series = s.Within(history); return s })
	if all = slices.DeleteFunc(all, keyedSeries.Idle); len(all) == 0 {
		return nil
	}
	bill := forecast.Sum(withoutKeys(all))
	floor := forecast.Floor((bill.Total(block) + bill.Unknown(block)) / float64(max(1, len(bill.Within(block).Spend))))
	inSeries := func(s forecast.Series, service string, folders []string) []anomaly {
		return lists.Map(forecast.Anomalies(s, floor), func(e forecast.Anomaly) anomaly {
			return anomaly{Anomaly: e, service: service, folders: folders, floor: floor}
		})
	}
	for len(all) > 0 {
		service, n := all[0].keys[0], 0
		var inFolders []anomaly
		for ; n < len(all) && all[n].keys[0] == service; n++ {
			inFolders = append(inFolders, inSeries(all[n].Series, service, all[n].keys[1:])...)
		}
		if n > 1 {
			inFolders = mergeAcrossFolders(inFolders, inSeries(forecast.Sum(withoutKeys(all[:n])), service, nil))
		}
		found, all = append(found, inFolders...), all[n:]
	}
	block.From -= slackDays
	return lists.Filter(found, func(a anomaly) bool { return block.Contains(a.ownDays().To) })
}

// mergeAcrossFolders reports a change that is spread over several folders, such as a new price, once.
func mergeAcrossFolders(inFolders, overall []anomaly) []anomaly {
	for _, combined := range overall {
		isPart := func(a anomaly) bool {
			near := period.Period{From: combined.Days.From - slackDays, To: combined.Days.From + slackDays}
			return a.folders != nil && a.change()*combined.change() > 0 && (near.Contains(a.Days.From) || !a.Step && a.Days.Contains(combined.Days.From))
		}
		rest := slices.DeleteFunc(slices.Clone(inFolders), isPart)
		if len(inFolders)-len(rest) != 1 {
			inFolders = append(rest, combined)
		}
	}
	return inFolders
}

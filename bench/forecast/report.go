package forecast

import (
	"context"
	"fmt"

	"yclens/bench"
)

// Run measures both methods on the given number of estates, made from a seed.
func Run(ctx context.Context, seed uint64, estates int) (bench.Report, error) {
	var (
		withCharges, without monthEnd
		found                detection
	)
	for n := range estates {
		if err := ctx.Err(); err != nil {
			return bench.Report{}, err
		}
		e := newEstate(seed, uint64(n))
		if e.hasMonthlyCharges {
			withCharges.add(measureMonthEnd(e, n))
		} else {
			without.add(measureMonthEnd(e, n))
		}
		found.measure(e)
	}
	all := withCharges
	all.add(without)

	errors := bench.Table{
		Title:   "Month-end forecast",
		Columns: []string{"estates", "forecasts", "yclens error", "run-rate error", "ratio", "oracle's ratio", "80% range covers", "range half-width"},
		Chart:   []string{"yclens error", "run-rate error"},
	}
	errors.Add(all.cells("all")...)
	errors.Add(withCharges.cells("with monthly charges")...)
	errors.Add(without.cells("without")...)

	anomalies := bench.Table{Title: "Anomalies", Columns: []string{"measure", "of", "share"}}
	share := func(name string, hits, total int) {
		anomalies.Add(bench.Text(name), bench.Int(total), bench.Share(hits, total))
	}
	share("precision", found.real, found.reported)
	share("recall, events of 30% or more", found.found, found.large)
	share("recall, events of any size", found.seen, found.planted)
	share("spike or step named rightly", found.classified, found.ended)

	return bench.Report{
		Title: "Forecast and anomalies on synthetic series",
		Method: fmt.Sprintf("%d made-up estates from seed %d, each 14 months of 6 to 13 services with weekly patterns, holidays, trends, "+
			"noise, level shifts, spikes and monthly charges. Error is the mean absolute miss of a month's total, forecast on every third "+
			"morning of it; the run rate is spend so far over days so far, times the days of the month. Anomalies are asked for every 30 days.",
			estates, seed),
		Tables: []bench.Table{errors, anomalies},
		Notes: []string{
			"The series are synthetic; no real bill was used.",
			"The oracle knows each service's true level, trend, week, holidays and monthly charges, but no spike, noise or coming level shift.",
			"Both sides see spend before grants. A run rate on net spend would do worse whenever a grant ends.",
			"An event of 30% or more changes its service's daily spend by that much, and the estate's by at least 0.5%.",
		},
	}, nil
}

func (m monthEnd) cells(name string) []bench.Cell {
	percent := func(sum float64) bench.Cell { return bench.Number(100*sum/float64(m.forecasts), 2, "%") }
	return []bench.Cell{
		bench.Text(name), bench.Int(m.forecasts), percent(m.ours), percent(m.runRate),
		bench.Number(m.ours/m.runRate, 3, ""), bench.Number(m.oracle/m.runRate, 3, ""),
		bench.Share(m.covered, m.forecasts), percent(m.width),
	}
}

package forecast

import (
	"math/rand/v2"
	"testing"
	"time"
)

// noisy returns n series with a working week and noise. Every fourth has a monthly fee.
func noisy(n, days int) []Series {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]Series, n)
	for k := range all {
		all[k] = made(days, func(_ int, date time.Time) float64 {
			return (60+when(working(date), 40))*(1+random.NormFloat64()/20) + when(k%4 == 0 && date.Day() == 1, 900)
		})
	}
	return all
}

// BenchmarkCompute forecasts the month's end of 12 services.
func BenchmarkCompute(b *testing.B) {
	all := noisy(12, HistoryDays)
	for b.Loop() {
		Compute(all, start+HistoryDays+20)
	}
}

// BenchmarkAnomalies examines 30 days of 12 services in 30 folders.
func BenchmarkAnomalies(b *testing.B) {
	all := noisy(12*30, Lookback+30)
	for b.Loop() {
		for _, s := range all {
			Anomalies(s, Floor(90*float64(len(all))))
		}
	}
}

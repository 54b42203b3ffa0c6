package bench

import (
	"cmp"
	"math"
	"slices"

	"yclens/internal/lists"
)

// Interval is a 95% confidence interval.
type Interval struct{ Low, High float64 }

const z95 = 1.96

// Percentile returns the sample at or below which p percent of samples lie, or zero without samples.
func Percentile[T cmp.Ordered](samples []T, p float64) T {
	if len(samples) == 0 {
		var zero T
		return zero
	}
	rank := int(math.Ceil(p * float64(len(samples)) / 100))
	return slices.Sorted(slices.Values(samples))[min(max(rank, 1), len(samples))-1]
}

// Mean is the average of samples, or NaN without any.
func Mean(samples []float64) float64 { return lists.Sum(samples) / float64(len(samples)) }

// MeanInterval is Student's interval of the mean of amounts, which cannot be negative.
func MeanInterval(samples []float64) Interval {
	mean, n := Mean(samples), float64(len(samples))
	squares := lists.Sum(lists.Map(samples, func(s float64) float64 { return (s - mean) * (s - mean) }))
	margin := t95(len(samples)-1) * math.Sqrt(squares/(n-1)/n)
	return Interval{max(mean-margin, 0), mean + margin}
}

// t95 is Student's counterpart of z95, to within 1%.
func t95(freedom int) float64 {
	if few := []float64{12.706, 4.303, 3.182, 2.776}; freedom >= 1 && freedom <= len(few) {
		return few[freedom-1]
	}
	return z95 + 2.4/float64(freedom) + 3/float64(freedom*freedom)
}

// Wilson is the interval of hits as a percentage of total.
func Wilson(hits, total int) Interval {
	n := float64(total)
	p, k := float64(hits)/n, z95*z95/n
	centre, margin := p+k/2, z95*math.Sqrt(p*(1-p)/n+k/(4*n))
	return Interval{max(0, 100*(centre-margin)/(1+k)), min(100, 100*(centre+margin)/(1+k))}
}

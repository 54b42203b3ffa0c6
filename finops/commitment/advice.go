package commitment

import (
	"cmp"
	"math"
	"slices"
)

const (
	// HistoryDays is how far back advice looks. With fewer than MinDays, there is none.
	HistoryDays, MinDays = 90, 28
	// FloorDays is how long use must have lasted to be committed to.
	FloorDays   = 42
	daysInMonth = 365.0 / 12
	// dipShare is the share of days that may lie below the advised quantity: a restart or a replaced node is no reason to commit to less.
	dipShare = 0.15
)

// An Offer is a committed price, as a share of the ordinary one. That share is also the use at which it breaks even.
type Offer struct {
	Term      Term
	BreakEven float64
}

func (o Offer) days() float64 { return float64(o.Term) * daysInMonth }

// saving is what one unit saves if it is used for so many days, in days of the ordinary price.
func (o Offer) saving(lasts float64) float64 { return min(lasts, o.days()) - o.BreakEven*o.days() }

// A Purchase is a quantity for each hour to commit to.
type Purchase struct {
	Offer
	Quantity int
}

// Advise returns what to commit to, longest term first, given the steady use of each day and what is committed to already.
// It never counts on growth to come. It expects a decline to go on, and gives each unit the term that saves most before the decline reaches it.
func Advise(steady []float64, committed float64, offers []Offer) (purchases []Purchase) {
	if len(steady) < MinDays {
		return nil
	}
	level, fall := Floor(steady), dailyFall(steady)
	offers = slices.SortedFunc(slices.Values(offers), func(a, b Offer) int { return cmp.Compare(b.Term, a.Term) })
	for unit := committed + 1; unit <= level+levelNoise; unit++ {
		lasts, best, most := math.Inf(1), Offer{}, 0.0
		if fall > 0 {
			lasts = (level - unit) / fall
		}
		for _, offer := range offers {
			if saving := offer.saving(lasts); saving > most {
				best, most = offer, saving
			}
		}
		if most == 0 {
			break
		}
		if len(purchases) == 0 || purchases[len(purchases)-1].Offer != best {
			purchases = append(purchases, Purchase{Offer: best})
		}
		purchases[len(purchases)-1].Quantity++
	}
	return purchases
}

// Floor is the steady use that held on nearly all of the last FloorDays, plus the even growth since. It is never more than holds now.
func Floor(steady []float64) float64 {
	days, rise := slices.Clone(tail(steady, FloorDays)), dailyRise(steady)
	for i := range days {
		days[i] += rise * float64(len(days)-1-i)
	}
	return min(quantile(days, dipShare), quantile(tail(steady, 3), 0.5))
}

// dailyRise is the median slope between the lows of any two weeks, which a recent jump does not move.
func dailyRise(steady []float64) float64 {
	const week = 7
	var lows, slopes []float64
	for days := range slices.Chunk(steady[len(steady)%week:], week) {
		low := quantile(days, dipShare)
		for i, earlier := range lows {
			slopes = append(slopes, (low-earlier)/float64(week*(len(lows)-i)))
		}
		lows = append(lows, low)
	}
	slices.Sort(slopes)
	return max(0, slopes[(len(slopes)-1)/2])
}

// dailyFall is how fast the floor has fallen since the first third of the history. It compares lows, so a project that ended is no decline.
func dailyFall(steady []float64) float64 {
	early := steady[:len(steady)/3]
	return max(0, quantile(early, dipShare)-Floor(steady)) / (float64(len(steady)) - (1-2*dipShare)*float64(len(early)))
}

func tail(values []float64, n int) []float64 { return values[max(0, len(values)-n):] }

func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

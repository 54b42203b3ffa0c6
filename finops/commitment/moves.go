package commitment

// A Move is use that is going from one SKU to another, as when VMs migrate to a newer platform.
type Move struct{ From, To string }

const (
	// A move is under way if its target grew in the last movingDays.
	movingDays = 14
	// It must have taken leastMoved of its source, and make up leastNew of its target.
	leastMoved, leastNew = 0.03, 0.5
	// If leastHanded of the target's rise came right after drops of the source, the source's other changes do not matter.
	leastHanded = 0.8
)

// Settle looks for moves among SKUs that can stand in for each other. It takes each source out of the history, since nothing says
// how much of it will stay. What has arrived in a target is old use, so it counts as if it had always been there.
func (s Steady) Settle(skus []string) (moves []Move) {
	arrived := map[string]float64{}
	for _, from := range skus {
		for _, to := range skus {
			if level, moving := moved(s[from], s[to]); moving {
				moves, arrived[to] = append(moves, Move{from, to}), max(arrived[to], level)
			}
		}
	}
	for to, level := range arrived {
		for day := range s[to] {
			s[to][day] = max(s[to][day], level)
		}
	}
	for _, move := range moves {
		delete(s, move.From)
	}
	return moves
}

// moved reports whether one use fell by about as much as another rose. It returns the target's level with what came from the source.
func moved(from, to []float64) (level float64, moving bool) {
	ago := func(use []float64, days int) float64 { return quantile(tail(use[:len(use)-days], 3), 0.5) }
	if len(from) < MinDays || len(to) < MinDays || ago(to, 0) <= ago(to, movingDays) {
		return 0, false
	}
	for days := movingDays; days < len(from)-3; days += movingDays {
		fall, rise := ago(from, days)-ago(from, 0), ago(to, 0)-ago(to, days)
		alike := fall >= leastMoved*ago(from, days) && fall <= 2*rise && rise <= 2*fall
		if handed := handedOver(tail(from, days+3), tail(to, days+3)); handed >= leastHanded*rise {
			fall, alike = handed, true
		}
		if alike && rise >= leastNew*ago(to, 0) {
			level, moving = max(level, ago(to, days)+min(fall, rise)), true
		}
	}
	return level, moving
}

// handedOver sums the rises of one use that follow a drop of another by a day, as when a VM is stopped to change its platform.
func handedOver(from, to []float64) (sum float64) {
	for day := 2; day < len(to); day++ {
		sum += max(0, min(from[day-2]-from[day-1], to[day]-to[day-1]))
	}
	return sum
}

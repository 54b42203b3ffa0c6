package forecast

// median reorders values. The median of nothing is zero.
func median(values []float64) float64 {
	low, high := middle(values)
	return (low + high) / 2
}

// middleOfFour returns the two middle values in no order, or NaN if any of the four is.
func middleOfFour(a, b, c, d float64) (x, y float64) {
	return max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
}

func medianOfThree(a, b, c float64) float64 { return max(min(a, b), min(max(a, b), c)) }

// middle reorders values, and returns the two that would be in the middle if they were sorted: the same one twice, if their number is odd.
// A forecast takes tens of thousands of medians, and sorting would be most of its time.
func middle(values []float64) (low, high float64) {
	n := len(values)
	switch n {
	case 0:
		return 0, 0
	case 5: // neither the least nor the greatest of four values is the median of five
		x, y := middleOfFour(values[0], values[1], values[2], values[3])
		high = medianOfThree(x, y, values[4])
		return high, high
	}
	high = nthSmallest(values, n/2)
	if n%2 == 1 {
		return high, high
	}
	low = values[0]
	for _, value := range values[1 : n/2] {
		if value > low {
			low = value
		}
	}
	return low, high
}

// nthSmallest is quickselect. It puts the value of rank n, from 0, in its place, with no larger one before it.
func nthSmallest(values []float64, n int) float64 {
	for len(values) > 1 {
		pivot := medianOfThree(values[0], values[len(values)/2], values[len(values)-1])
		below := moveToFront(values, func(value float64) bool { return value < pivot })
		if n < below {
			values = values[:below]
			continue
		}
		if below == 0 { // the pivot is the smallest, so only taking out its equals makes progress
			if below = moveToFront(values, func(value float64) bool { return !(value > pivot) }); n < below {
				return pivot
			}
		}
		values, n = values[below:], n-below
	}
	return values[0]
}

// moveToFront returns how many values it moved. It swaps whether or not it needs to, which spares the processor a branch that it cannot predict.
func moveToFront(values []float64, moves func(float64) bool) (moved int) {
	for i, value := range values {
		values[i], values[moved] = values[moved], value
		step := 0
		if moves(value) {
			step = 1
		}
		moved += step
	}
	return moved
}

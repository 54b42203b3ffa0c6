// Package export reads billing exports: Yandex Cloud's CSV at both detail levels, and FOCUS 1.x CSV.
package export

// Format is the kind of export that a file is.
type Format string

// The formats that can be read.
const (
	Yandex Format = "yandex" // a day is a Moscow day
	FOCUS  Format = "focus"  // a day is the UTC date of ChargePeriodStart
)

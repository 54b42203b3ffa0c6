package server

import (
	"testing"
	"time"

	"yclens/finops/period"
)

func TestCheckBillingAge(t *testing.T) {
	today := period.Today(time.Date(2026, 10, 8, 9, 0, 0, 0, time.UTC))
	for _, c := range []struct {
		last    period.Day
		stalled string
		want    Status
	}{{today - 1, "", StatusOK}, {today - 2, "", StatusWarn}, {today, "billing sync has stalled", StatusFail}} {
		if got := checkBillingAge(period.Single(c.last), true, c.stalled, today); got.Status != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

package commitment

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/internal/testenv"
)

func TestParseName(t *testing.T) {
	for name, want := range map[string]string{
		"Intel Ice Lake, RAM, CVoS for 6 months":             "Intel Ice Lake, RAM|6 months|true",
		"Cascade Lake. RAM,  CVoS на 1 год":                  "Cascade Lake. RAM|1 year|true",
		"Keeper. RAM, committed usage for 1 year":            "Keeper. RAM|1 year|true",
		"Ice Lake, 100% vCPU — резерв на 6 месяцев":          "Ice Lake, 100% vCPU|6 months|true",
		"Хранение резервных копий":                           "Хранение резервных копий||false",
		"Data operations with one-month commitment":          "Data operations with one-month commitment||false",
		"Server type HA-i302-S-10G with 6 month rental term": "Server type HA-i302-S-10G with 6 month rental term||false",
	} {
		if covers, term, ok := ParseName(name); fmt.Sprintf("%s|%s|%t", covers, term, ok) != want {
			t.Errorf("%s: %s, %s, %t; want %s", name, covers, term, ok, want)
		}
	}
}

func TestEveryRealCommittedPriceHasOneOrdinarySKU(t *testing.T) {
	text, err := os.ReadFile(testenv.SharedPath(t, "data/prices/skus.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	ordinary, committed := map[string]int{}, map[string]string{}
	for line := range strings.Lines(string(text)) {
		cells := strings.Split(strings.TrimSpace(line), "\t")
		if _, term, _ := ParseName(cells[4]); term > 0 {
			committed[cells[4]] = cells[1] + Product(cells[4])
		} else {
			ordinary[cells[1]+Product(cells[4])]++
		}
	}
	for name, product := range committed {
		// The list has no ordinary price for this one: it calls two different SKUs "dedicated hosts".
		if ordinary[product] != 1 && !strings.HasPrefix(name, "MPP Analytics for PostgreSQL. Computing resources of standard hosts, Intel Cascade Lake, 100% vCPU") {
			t.Errorf("%s has %d ordinary SKUs", name, ordinary[product])
		}
	}
	if len(committed) < 100 {
		t.Errorf("only %d committed prices", len(committed))
	}
}

func TestRead(t *testing.T) {
	line := func(day period.Day, sku string, quantity, cost, credit int64) Line {
		l := Line{Key: Key{SKU: sku, Day: day}, InFolder: !strings.Contains(sku, "CVoS"), Unit: "core*hour", TopShare: float64(credit) / float64(cost)}
		l.Quantity, l.Cost, l.Credit, l.Paid = decimal.NewFromInt(quantity), decimal.NewFromInt(cost), decimal.NewFromInt(credit), decimal.NewFromInt(cost-credit)
		l.Net = l.Paid
		return l
	}
	for name, c := range map[string]struct {
		lines []Line
		want  string // used, unused and unexplained cost, and transfers
	}{
		"a small fee, credited to every row alike": {[]Line{line(1, "cpu", 1000, 1000, 100), line(1, "cpu CVoS", 100, 85, 0)}, "85 0 0 1"},
		"a fee for two days at once":               {[]Line{line(1, "cpu", 80, 80, 80), line(2, "cpu", 80, 80, 80), line(1, "cpu CVoS", 200, 170, 0)}, "136 34 0 2"},
		"two terms":                                {[]Line{line(1, "cpu", 100, 100, 100), line(1, "cpu CVoS 1 year", 100, 80, 0), line(1, "cpu CVoS 6 months", 100, 90, 0)}, "85 85 0 2"},
		"a fee with another name":                  {[]Line{line(1, "cpu", 50, 50, 50), line(1, "CVoS", 100, 80, 0)}, "40 40 0 1"},
		"a fee of another platform":                {[]Line{line(1, "Ice Lake", 100, 100, 15), line(1, "Cascade Lake CVoS", 100, 80, 0)}, "85 80 0 0"},
		"a fee with no quantity":                   {[]Line{line(1, "cpu", 100, 100, 100), line(1, "cpu CVoS", 0, 80, 0)}, "80 0 0 1"},
	} {
		ledger := Read(c.lines, func(sku string) string { return sku })
		var used, unused, unexplained Amount
		for _, use := range ledger.Uses {
			used, unused, unexplained = used.Add(use.Used), unused.Add(use.Unused), unexplained.Add(use.Unexplained)
		}
		if got := fmt.Sprint(used.Cost.Round(6), unused.Cost.Round(6), unexplained.Cost.Round(6), len(ledger.Transfers)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

// steps repeats each value for the number of days that follows it.
func steps(pairs ...float64) (values []float64) {
	for pair := range slices.Chunk(pairs, 2) {
		values = append(values, slices.Repeat(pair[:1], int(pair[1]))...)
	}
	return values
}

func TestHoldings(t *testing.T) {
	for name, c := range map[string]struct {
		perHour []float64
		want    string
	}{
		"two purchases":                {steps(0, 10, 8, 21, 12, 30), "[{8 2026-07-10 false} {4 2026-07-31 false}] true"},
		"bought before the data":       {steps(8, 30), "[{8 2026-06-30 true}] true"},
		"one of two ended":             {steps(8, 31, 12, 30, 4, 5), "[{4 2026-07-31 false}] true"},
		"renewed":                      {steps(0, 10, 8, 200), "[{8 2027-01-10 false}] true"},
		"ended":                        {steps(0, 10, 8, 181, 0, 3), "[] true"},
		"a remainder at a month's end": {steps(0, 10, 8, 20, 90, 1, 8, 5), "[] false"},
	} {
		var levels []Level
		for i, perHour := range c.perHour {
			levels = append(levels, Level{period.Date(2026, 1, 1) + period.Day(i), perHour})
		}
		if held, ok := Holdings(levels, 6); fmt.Sprint(held, ok) != c.want {
			t.Errorf("%s: %v %t, want %s", name, held, ok, c.want)
		}
	}
}

func TestSteadyUseLeavesOutWhatRunsOnASchedule(t *testing.T) {
	for name, c := range map[string]struct {
		coreHours []float64
		size      Size
		want      float64
	}{
		"always on":                        {steps(96, 28), Size{Cores: 4}, 4},
		"restarted once":                   {steps(96, 20, 95, 1, 96, 7), Size{}, 4},
		"ten hours a day":                  {steps(80, 28), Size{}, 0},
		"twelve hours of an odd half":      {steps(72, 28), Size{}, 0},
		"twelve hours, by the inventory":   {steps(96, 28), Size{Cores: 8}, 0},
		"stopped now":                      {steps(96, 28), Size{Cores: 4, Stopped: true}, 0},
		"twelve hours on working days":     {slices.Repeat(steps(96, 2, 0, 2, 96, 3), 4), Size{}, 0},
		"a node that lived for half a day": {steps(0, 27, 48, 1), Size{}, 0},
	} {
		steady := Steady{"cpu": make([]float64, 28)}
		if steady.Add([]Meter{{"cpu", true, c.coreHours}}, c.size); steady["cpu"][27] != c.want {
			t.Errorf("%s: %v, want %v", name, steady["cpu"][27], c.want)
		}
	}
}

func TestAdvise(t *testing.T) {
	falling := make([]float64, HistoryDays)
	for day := range falling {
		falling[day] = 100 - float64(day)/5
	}
	offers := []Offer{{6, 0.9}, {12, 0.85}}
	for name, c := range map[string]struct {
		steady    []float64
		committed float64
		want      string
	}{
		"steady":            {steps(40, 90), 0, "[{{1 year 0.85} 40}]"},
		"partly committed":  {steps(40, 90), 30, "[{{1 year 0.85} 10}]"},
		"a recent burst":    {steps(40, 75, 100, 15), 0, "[{{1 year 0.85} 40}]"},
		"gone this week":    {steps(40, 87, 0, 3), 0, "[]"},
		"too short to tell": {steps(40, 27), 0, "[]"},
	} {
		if got := fmt.Sprint(Advise(c.steady, c.committed, offers)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
	// Of the 82 in use, about 16 will last for 330 days and 49 for 165.
	if got := Advise(falling, 0, offers); len(got) != 2 || got[0].Quantity > 25 || got[1].Term != 6 || got[0].Quantity+got[1].Quantity > 55 {
		t.Errorf("a decline gives %v", got)
	}
}

func TestAMoveUnderWayIsFollowed(t *testing.T) {
	for name, c := range map[string]struct {
		old, young []float64
		want       string // the moves, whether the old SKU is kept, and the young one's floor
	}{
		"under way":      {steps(100, 70, 84, 10, 68, 10), steps(0, 70, 16, 10, 32, 10), "[{old young}] false 32"},
		"long over":      {steps(100, 60, 68, 30), steps(0, 60, 32, 30), "[] true 0"},
		"a new project":  {steps(100, 90), steps(0, 80, 32, 10), "[] true 0"},
		"a small change": {steps(100, 80, 96, 10), steps(0, 80, 64, 10), "[] true 0"},
	} {
		steady := Steady{"old": c.old, "young": c.young}
		if got := fmt.Sprint(steady.Settle([]string{"old", "young"}), steady["old"] != nil, Floor(steady["young"])); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

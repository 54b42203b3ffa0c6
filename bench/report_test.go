package bench

import (
	"io"
	"math"
	"strings"
	"testing"
	"time"
)

func TestReportInEveryForm(t *testing.T) {
	table := Table{Title: "Accuracy", Columns: []string{"ranker", "hit@1", "p95"}, Chart: []string{"hit@1"}}
	table.Add(Text("<b>ours</b>\nrow"), Share(90, 100), Millis(1234*time.Microsecond))
	table.Add(Text("none"), Share(0, 0), Millis(250*time.Millisecond))
	report := Report{Title: "Search", Tables: []Table{table}}
	for _, c := range []struct {
		write func(io.Writer) error
		want  []string
	}{
		{report.WriteText, []string{"<b>ours</b> row  90.0% (82.6–94.5)  1.23 ms\n", "none             –                  250 ms\n"}},
		{report.WriteJSON, []string{`{"value":90.0,"low":82.6,"high":94.5},1.23]`, `["none",null,250]`}},
		{report.WriteHTML, []string{"&lt;b&gt;ours", `class="bar" style="width: 95.3%"`, `left: 87.4%`}},
	} {
		var out strings.Builder
		if err := c.write(&out); err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !strings.Contains(out.String(), want) {
				t.Errorf("no %q in:\n%s", want, out.String())
			}
		}
	}
}

func TestStatistics(t *testing.T) {
	samples := []float64{5, 1, 4, 2, 3}
	if p50, p95 := Percentile(samples, 50), Percentile(samples, 95); p50 != 3 || p95 != 5 {
		t.Errorf("p50 %v, p95 %v", p50, p95)
	}
	if i := MeanInterval(samples); math.Abs(i.Low-1.037) > 0.001 || math.Abs(i.High-4.963) > 0.001 {
		t.Errorf("interval %v", i)
	}
	if i := MeanInterval([]float64{0, 0, 0, 0, 0, 0, 0, 0, 0, 1}); i.Low != 0 || math.Abs(i.High-0.326) > 0.001 {
		t.Errorf("interval near zero %v", i)
	}
}

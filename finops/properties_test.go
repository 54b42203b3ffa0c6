package finops

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"yclens/finops/period"
	"yclens/internal/filter"
	"yclens/internal/op"
)

// A model is a random company, whose sums are worked out row by row without the store.
type model struct {
	*rand.Rand
	charges []charge
	links   []Link
	rules   [][2]string // a term and a value
}

func (m model) oneOf(values ...string) string { return values[m.IntN(len(values))] }

func randomCharges(m model) (charges []charge) {
	for i := range 600 {
		charges = append(charges, charge{
			day: day("2026-08-01") + period.Day(m.IntN(61)), folder: m.oneOf("prod", "preprod", "dev", ""), service: m.oneOf("Managed PG", "Managed CH", "Compute"),
			sku: fmt.Sprint("sku_", i%7), resource: m.oneOf("", "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7"), team: m.oneOf("", "", "ml", "ML", "50%", "back-end"),
			env: m.oneOf("", "", "Live", "ml"), cluster: m.oneOf("", "", "", "", "r0"), cost: strconv.Itoa(1 + m.IntN(1000)),
		})
	}
	return charges
}

func (m model) term() string {
	return strings.Replace(m.oneOf("folder=prod", "folder=*prod", "folder=(none)", "service=managed*", "sku=*_3", "label.team=*%", "label.env=live", "label.team=*",
		"resource=r3", "resource=r*", "workload=r0", "workload=r1", "workload=(none)"), "=", m.oneOf("=", "!="), 1)
}

func (m model) valueOf(c charge, key string) string {
	switch key {
	case "workload":
		for _, link := range m.links {
			if c.cluster == "" && link.Part == c.resource && link.days().Contains(c.day) {
				c.resource = link.Whole
				return m.valueOf(c, key)
			}
		}
		return cmp.Or(c.cluster, c.resource)
	case "team":
		if label := strings.ToLower(cmp.Or(c.team, c.env)); label != "" {
			return strings.Replace(label, "back-end", "backend", 1)
		}
		if at := slices.IndexFunc(m.rules, func(rule [2]string) bool { return m.passes(c, rule[0]) }); at >= 0 {
			return m.rules[at][1]
		}
	}
	return map[string]string{"folder": c.folder, "service": c.service, "sku": c.sku, "resource": c.resource, "label.team": c.team, "label.env": c.env}[key]
}

func (m model) passes(c charge, term string) bool {
	key, pattern, _ := strings.Cut(term, "=")
	value := m.valueOf(c, strings.TrimSuffix(key, "!"))
	fits, _ := path.Match(strings.ToLower(pattern), strings.ToLower(value))
	return (fits && value != "" || value == "" && pattern == noneRow) != strings.HasSuffix(key, "!")
}

func (m model) sum(days period.Period, terms ...string) string {
	var costs []string
	for _, c := range m.charges {
		if days.Contains(c.day) && !slices.ContainsFunc(terms, func(term string) bool { return !m.passes(c, term) }) {
			costs = append(costs, c.cost)
		}
	}
	return exact(costs...).FloatString(2)
}

func TestFiltersDimensionsAndWorkloadsAddUp(t *testing.T) {
	t.Parallel()
	charges := randomCharges(model{Rand: rand.New(rand.NewPCG(0, 0))})
	f := newFixture(t, "2026-10-20", charges)
	for seed := range uint64(5) {
		m := model{Rand: rand.New(rand.NewPCG(seed, 1)), charges: charges}
		for part := 2; part < 8; part++ {
			for range m.IntN(3) {
				from := day("2026-07-20") + period.Day(m.IntN(60))
				m.links = append(m.links, Link{fmt.Sprint("r", part), fmt.Sprint("r", m.IntN(part)), from.Time(), (from + period.Day(m.IntN(60))).Time()})
			}
		}
		config := "team:\n  from: [label.team, label.env]\n  aliases: {backend: [back-end]}\n  rules:\n"
		for range 1 + m.IntN(4) {
			m.rules = append(m.rules, [2]string{m.term(), m.oneOf("ml", "ops", "backend")})
			config += fmt.Sprintf("    - {filter: %q, value: %s}\n", m.rules[len(m.rules)-1][0], m.rules[len(m.rules)-1][1])
		}
		f := f.with(config)
		f.deps.Inventory = stubInventory{links: m.links}
		days, _ := period.Parse(m.oneOf("2026-08..2026-09", "2026-09", "2026-08-10..2026-09-30"), 0)
		ask := func(by string, terms ...string) (total string, rows [][]string) {
			reply := f.mustCall(fmt.Sprintf("cost_breakdown; period=%s; top=100; by=%s; filter=%s", days, by, strings.Join(terms, ",")))
			checkSums(t, reply)
			if money, ok := reply.Facts.Get("total").(op.Money); ok {
				return money["RUB"], reply.Tables[0].Rows
			}
			return "0.00", nil
		}
		for _, term := range []string{m.term(), m.term(), m.oneOf("team=ml", "team=b*")} {
			negation := termsOf(term)[0]
			negation.Exclude = !negation.Exclude
			with, _ := ask("team", term)
			without, _ := ask("workload", negation.String())
			if want := m.sum(days, term); with != want || exact(with, without).FloatString(2) != m.sum(days) {
				t.Errorf("seed %d: %s gives %s for %s, and its negation %s of %s", seed, term, with, want, without, m.sum(days))
			}
		}
		for _, by := range []string{"team", "workload"} {
			_, rows := ask(by)
			for _, row := range rows {
				alone, _ := ask("service", filter.Term{Key: by, Value: row[0]}.String())
				if want := m.sum(days, by+"="+row[0]); row[1] != want || alone != want {
					t.Errorf("seed %d: %s %s is %s as a row and %s as a filter, want %s", seed, by, row[0], row[1], alone, want)
				}
			}
		}
	}
}

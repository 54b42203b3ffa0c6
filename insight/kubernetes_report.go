package insight

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/finops/period"
	"yclens/infra/monitoring"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// The rows that belong to no namespace.
const idleRow, overheadRow, unmeasuredRow = "(idle)", "(overhead)", "(no metrics)"

// A kubernetesReport is the reply of cost_kubernetes while it is made.
type kubernetesReport struct {
	head   *op.Reply
	names  map[string]string // of clusters, by id
	splits map[string]*split // by currency
}

// noteGaps names those of a cluster's billed days that are not split in full, and says why.
func (k kubernetesReport) noteGaps(cluster string, u clusterUsage, billed []period.Day) {
	var open, unread, empty, late, partial, withoutPods []period.Day
	for _, day := range billed {
		usage, finished := u.containers[day]
		switch {
		case !finished:
			open = append(open, day)
		case usage == nil:
			unread = append(unread, day)
		case usage.Hours == 0:
			empty = append(empty, day)
		case usage.Late:
			late = append(late, day)
		case k.isPartial(cluster, day):
			partial = append(partial, day)
		}
		if pods, asked := u.pods[day]; asked && pods == nil {
			withoutPods = append(withoutPods, day)
		}
	}
	prefix := ""
	if len(k.names) > 1 {
		prefix = k.names[cluster] + ": "
	}
	var reasons []string
	add := func(days []period.Day, reason string) {
		if len(days) > 0 {
			reasons = append(reasons, period.FormatDays(days)+" ("+reason+")")
		}
	}
	add(empty, "the cloud has none")
	add(partial, "some hours or nodes have none")
	add(late, "in part: the cloud forgets deleted pods after 30 days, so idle is not known")
	add(unread, "not read")
	add(open, "not finished")
	if len(reasons) > 0 {
		k.head.Note("%s%s is the nodes' cost on %s.", prefix, unmeasuredRow, strings.Join(reasons, "; "))
	}
	if len(unread) > 0 {
		k.head.NoteGaps([]string{prefix + "Metrics were not read: " + whyUnread(u.err)}, false)
	}
	if len(withoutPods) > 0 {
		k.head.NoteGaps([]string{prefix + "Controllers are " + unknownRow + " on " + period.FormatDays(withoutPods) + ": " + whyUnread(u.podsErr)}, false)
	}
}

func (k kubernetesReport) isPartial(cluster string, day period.Day) bool {
	for _, s := range k.splits {
		if slices.Contains(s.partial[cluster], day) {
			return true
		}
	}
	return false
}

func (k kubernetesReport) reply(call *op.Call, ranking op.Ranking) (*op.Reply, error) {
	names := slices.Sorted(maps.Values(k.names))
	if len(names) <= mostClustersNamed {
		k.head.Facts = append(op.Facts{{Key: "cluster", Value: op.List(names)}}, k.head.Facts...)
	}
	currencies, ranked, longest := slices.Sorted(maps.Keys(k.splits)), map[string][]tenant{}, 0
	for _, currency := range currencies {
		s := k.splits[currency]
		ranked[currency], longest = s.ranked(), max(longest, len(s.tenants))
		if parts := s.overheadParts(); parts != "" {
			k.head.Note("%s in %s: %s.", overheadRow, currency, parts)
		}
	}
	if longest > 0 {
		k.head.Note("The total is billed. Its split is estimated, by the larger of request and use in each hour, at the cluster's average prices. cpu (vCPUs) and gb are averages.")
	}
	ranks, err := ranking.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return call.Fit(ranks.Len(), func(n int) *op.Reply {
		reply := k.head.Clone()
		for _, currency := range currencies {
			columns, rows := k.table(k.splits[currency], finops.RankRange(ranked[currency], ranks.From, ranks.From+n))
			reply.CompactTable(currency, columns, rows)
		}
		return ranks.WithCursor(reply, n)
	}), nil
}

const mostClustersNamed = 10

func (s *split) ranked() []tenant {
	return slices.SortedFunc(maps.Keys(s.tenants), func(a, b tenant) int {
		return cmp.Or(finops.Round(s.tenants[b].amount).Abs().Cmp(finops.Round(s.tenants[a].amount).Abs()),
			cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.controller, b.controller))
	})
}

func (s *split) overheadParts() string {
	components := []finops.Component{finops.MasterComponent, finops.DiskComponent, finops.GPUComponent, finops.OtherComponent}
	components = lists.Filter(components, func(c finops.Component) bool { return !finops.Round(s.overhead[c]).IsZero() })
	return strings.Join(lists.Map(components, func(c finops.Component) string {
		text := string(c) + " " + finops.FormatAmount(s.overhead[c])
		if c == finops.GPUComponent {
			text += " (no metric says which pods hold them)"
		}
		return text
	}), ", ")
}

func (k kubernetesReport) table(s *split, shown []tenant) (columns []string, rows [][]string) {
	columns = []string{"namespace", "controller", "cluster", "amount", "share", "cpu_requested", "cpu_used", "gb_requested", "gb_used"}
	amounts := finops.NewAmountColumn(s.total)
	row := func(t tenant, amount decimal.Decimal, averages ...string) []string {
		cells := []string{t.namespace, t.controller, "", amounts.Cell(amount), ""}
		if len(k.names) > 1 {
			cells[2] = k.names[t.cluster]
		}
		if finops.Round(s.total).IsPositive() {
			cells[4] = finops.Divide(amount.Shift(2), s.total).StringFixed(1)
		}
		return append(append(cells, averages...), make([]string, len(columns)-len(cells)-len(averages))...)
	}
	for _, t := range shown {
		a := s.tenants[t]
		if t.controller == volumesRow {
			rows = append(rows, row(t, a.amount))
		} else {
			rows = append(rows, row(t, a.amount, slices.Concat(averages(a.cpu, s.hours[t.cluster], 2), averages(a.memory, s.hours[t.cluster], 1))...))
		}
	}
	if len(s.hours) > 0 {
		rows = append(rows, row(tenant{namespace: idleRow}, s.idle))
	}
	rows = append(rows, row(tenant{namespace: overheadRow}, decimal.Sum(decimal.Zero, slices.Collect(maps.Values(s.overhead))...)))
	if !finops.Round(s.unmeasured).IsZero() {
		rows = append(rows, row(tenant{namespace: unmeasuredRow}, s.unmeasured))
	}
	if name := finops.RemainderRow(len(s.tenants)-len(shown), amounts); name != "" {
		rows = append(rows, row(tenant{namespace: name}, amounts.Remainder))
	}
	return columns, rows
}

// averages returns what was requested and used in an average hour.
func averages(d monitoring.Demand, hours, places int) []string {
	return lists.Map([]float64{d.Requested, d.Used}, func(sum float64) string { return strconv.FormatFloat(sum/float64(hours), 'f', places, 64) })
}

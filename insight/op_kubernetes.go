package insight

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"yclens/finops"
	"yclens/finops/period"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const kubernetesName = "cost_kubernetes"

// An allocator splits the bills of Kubernetes clusters by what ran in them.
type allocator struct {
	costs   finops.Deps
	estate  *infra.Estate
	monitor *monitoring.Monitor
}

func (a allocator) operation() *op.Operation {
	return op.Define(finops.Service, op.Def[kubernetesInput]{
		Name: kubernetesName, Risk: op.RiskRead, InputsDeclared: true, Run: a.run,
		Description: "Kubernetes cost by namespace or controller, with idle capacity and requested vs used.",
		ExtraArgs: op.ExtraArgs{
			"id":     {AliasOf: "cluster"},
			"filter": {Hint: "Name the cluster in cluster; the rows always add up to its whole cost."},
		},
	})
}

type kubernetesInput struct {
	Cluster string `json:"cluster"`
	Period  string `json:"period"`
	By      string `json:"by" enum:"namespace,controller" aka:"deployment=controller,workload=controller,pod=controller" default:"namespace"`
	Basis   string `json:"basis" enum:"net,gross,before_grants,amortized" default:"net"`
	op.Ranking
}

func (a allocator) run(ctx context.Context, call *op.Call, in kubernetesInput) (*op.Reply, error) {
	r, err := a.estate.Read(ctx, call, nil)
	if err != nil {
		return nil, err
	}
	clusters, err := clustersCalled(r, in.Cluster)
	if err != nil {
		return nil, err
	}
	bills, err := a.costs.ClusterBills(ctx, call, kubernetesName, finops.ClusterQuery{IDs: slices.Sorted(maps.Keys(clusters)), Period: in.Period, Basis: in.Basis})
	if err != nil {
		return nil, err
	}
	billed := map[string][]finops.ClusterBill{}
	for _, bill := range bills.Days {
		billed[bill.Cluster] = append(billed[bill.Cluster], bill)
	}
	if len(billed) > 0 {
		maps.DeleteFunc(clusters, func(id string, _ *infra.Resource) bool { return billed[id] == nil })
	}
	ids, byController := slices.Sorted(maps.Keys(clusters)), in.By == "controller"
	usages := make([]clusterUsage, len(ids))
	if call.May(monitoring.MetricsOperation) {
		parallel.Each(len(ids), func(i int) {
			finished := lists.Filter(billedDays(billed[ids[i]]), func(day period.Day) bool { return day <= min(bills.Finished, lastSettledDay(call)) })
			usages[i] = a.usage(ctx, call, clusters[ids[i]], finished, byController)
		})
	} else {
		bills.Head.Note("The cost of nodes is under %s: metrics are closed to this role or need confirmation.", unmeasuredRow)
	}
	report := kubernetesReport{head: bills.Head, names: titlesOf(clusters), splits: map[string]*split{}}
	for i, id := range ids {
		for _, bill := range billed[id] {
			if report.splits[bill.Currency] == nil {
				report.splits[bill.Currency] = newSplit(byController)
			}
			report.splits[bill.Currency].add(bill, usages[i].containers[bill.Day], usages[i].pods[bill.Day])
		}
		if usages[i].containers != nil {
			report.noteGaps(id, usages[i], billedDays(billed[id]))
		}
	}
	if in.Cluster == "" {
		notes, complete := r.Gaps()
		report.head.NoteGaps(slices.DeleteFunc(notes, func(note string) bool { return slices.Contains(report.head.Notes, note) }), complete)
	}
	return report.reply(call, in.Ranking)
}

// clustersCalled returns by id the cluster that a text names, or all. Deleted ones count, since they were billed.
func clustersCalled(r *infra.Reader, text string) (map[string]*infra.Resource, error) {
	present := r.Named(infra.K8sClusters)
	if err := r.Err(); err != nil {
		return nil, err
	}
	clusters := map[string]*infra.Resource{}
	var unknown error
	if text != "" {
		named, err := r.Pick("cluster", "Kubernetes cluster", text, present)
		if err == nil {
			return map[string]*infra.Resource{named.ID: named.Resource}, nil
		}
		if unknown, present = err, nil; op.CodeOf(err) != op.NotFound {
			return nil, err
		}
	}
	versions, _ := infra.K8sClusters.Past(r)
	for _, version := range versions {
		if c := &version.Item.Resource; text == "" || c.ID == text || strings.EqualFold(c.Name, text) {
			clusters[c.ID] = c
		}
	}
	for _, c := range present {
		clusters[c.ID] = c.Resource
	}
	if len(clusters) > 0 {
		return clusters, nil
	}
	if unknown == nil {
		notes, _ := r.Gaps()
		unknown = op.Errorf(op.NotFound, "no Kubernetes cluster was found").
			WithHint("%s", strings.Join(append(notes, "Only Managed Kubernetes clusters in this role's folders are split."), " "))
	}
	return nil, unknown
}

// titlesOf names clusters by id, and adds the id to a name that several have.
func titlesOf(clusters map[string]*infra.Resource) map[string]string {
	titles, uses := map[string]string{}, map[string]int{}
	for _, c := range clusters {
		uses[c.Title()]++
	}
	for id, c := range clusters {
		if titles[id] = c.Title(); uses[c.Title()] > 1 {
			titles[id] += " (" + id + ")"
		}
	}
	return titles
}

func billedDays(bills []finops.ClusterBill) []period.Day {
	return slices.Compact(slices.Sorted(slices.Values(lists.Map(bills, func(bill finops.ClusterBill) period.Day { return bill.Day }))))
}

// lastSettledDay is the last billing day whose metrics are final.
func lastSettledDay(call *op.Call) period.Day {
	return period.Today(call.Started.Add(-monitoring.SettlingTime)) - 1
}

// clusterUsage is what is known of a cluster's finished days. A day that could not be read is nil.
type clusterUsage struct {
	containers, pods map[period.Day]*monitoring.ClusterDay
	err, podsErr     error
}

func (a allocator) usage(ctx context.Context, call *op.Call, cluster *infra.Resource, days []period.Day, withPods bool) (u clusterUsage) {
	u.containers, u.err = clusterDays(ctx, call, a.monitor, cluster, monitoring.ByContainer, days)
	if withPods {
		measured := lists.Filter(days, func(day period.Day) bool { return u.containers[day] != nil && u.containers[day].Hours > 0 })
		u.pods, u.podsErr = clusterDays(ctx, call, a.monitor, cluster, monitoring.ByController, measured)
	}
	return u
}

// clusterDays reads the metrics of billing days.
func clusterDays(
	ctx context.Context, call *op.Call, monitor *monitoring.Monitor, cluster *infra.Resource, by monitoring.Grouping, days []period.Day,
) (map[period.Day]*monitoring.ClusterDay, error) {
	starts := lists.Map(days, func(day period.Day) time.Time {
		year, month, date := day.Time().Date()
		return time.Date(year, month, date, 0, 0, 0, 0, period.Moscow)
	})
	found, err := monitor.ClusterDays(ctx, call, cluster, by, starts)
	byDay := make(map[period.Day]*monitoring.ClusterDay, len(days))
	for i, day := range days {
		byDay[day] = found[i]
	}
	return byDay, err
}

// whyUnread says in a sentence or two why metrics were not read, and what to do.
func whyUnread(err error) string {
	if errors.Is(err, monitoring.ErrDailyCap) {
		return "that would use up today's cap on billed metric reads (monitoring.daily_values). What was read is kept, so ask again tomorrow."
	}
	return op.AsError(err).Message + ". " + op.AsError(err).Hint
}

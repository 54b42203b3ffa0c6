package monitoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"yclens/infra"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// A clusterMetric is one that the cloud collects from every Managed Kubernetes cluster.
type clusterMetric struct {
	name string
	// scale turns a value, or a counter's growth in a second, into vCPUs or GB.
	scale   float64
	counter bool
}

// The places of the metrics in containerMetrics.
const cpuRequested, cpuUsed, memoryRequested, memoryUsed = 0, 1, 2, 3

var (
	containerMetrics = [...]clusterMetric{
		cpuRequested:    {name: "container.cpu.request_cores", scale: 1},
		cpuUsed:         {name: "container.cpu.core_usage_time", scale: 1e-3, counter: true},
		memoryRequested: {name: "container.memory.request_bytes", scale: gigabyte},
		memoryUsed:      {name: "container.memory.working_set_bytes", scale: gigabyte},
	}
	nodeCPU    = clusterMetric{name: "node.cpu.total_cores", scale: 1}
	nodeMemory = clusterMetric{name: "node.memory.total_bytes", scale: gigabyte}
	volumeSize = clusterMetric{name: "persistent_volume.total_bytes", scale: gigabyte}
)

// mostSeries is the API's limit for one read.
const mostSeries = 500

// errTooManySeries is also given for a reply that is just at the limit, since that may have been cut.
var errTooManySeries = op.Errorf(op.TooLarge, "the cluster has more namespaces than one read of metrics returns")

// A clusterReader reads the metrics of one cluster from the cloud.
type clusterReader struct {
	*Monitor
	cluster *infra.Resource
	by      Grouping
	now     time.Time
}

// readDays reads a window of whole days.
func (r clusterReader) readDays(ctx context.Context, w window) ([]*ClusterDay, error) {
	var found [len(containerMetrics)][]series
	for i, metric := range containerMetrics {
		var err error
		if found[i], err = r.sum(ctx, metric, w, "namespace", string(r.by)); err != nil {
			return nil, err
		}
	}
	var cpu, memory, volumes []series
	if r.by == ByContainer {
		var err error
		if cpu, err = r.sum(ctx, nodeCPU, w, "cluster_id"); err != nil {
			return nil, err
		}
		if memory, err = r.sum(ctx, nodeMemory, w, "cluster_id"); err != nil {
			return nil, err
		}
		if volumes, err = r.sum(ctx, volumeSize, w, "namespace"); err != nil {
			return nil, err
		}
	}
	var days []*ClusterDay
	for start := w.From; start.Before(w.To); start = start.Add(day) {
		d := &ClusterDay{Late: r.now.Sub(start) > metricsLifetime, Volumes: map[string]float64{}}
		var reported [24]bool
		d.Groups, reported = r.groups(found, start)
		total := func(all ...series) (sum float64) {
			for _, s := range all {
				s.eachHour(start, func(hour int, value float64) {
					if reported[hour] {
						sum += value
					}
				})
			}
			return sum
		}
		d.Hours, d.NodeCPU, d.NodeMemory = len(lists.Filter(reported[:], func(is bool) bool { return is })), total(cpu...), total(memory...)
		for _, s := range volumes {
			if size := total(s); size > 0 {
				d.Volumes[s.Labels["namespace"]] += size
			}
		}
		days = append(days, d)
	}
	return days, nil
}

// eachHour visits the points of the day that begins at start.
func (s series) eachHour(start time.Time, visit func(hour int, value float64)) {
	for i, at := range s.Times {
		if since := time.UnixMilli(at).Sub(start); since >= 0 && since < day {
			visit(int(since/time.Hour), s.Values[i])
		}
	}
}

// groups joins the four metrics of one day.
func (r clusterReader) groups(found [len(containerMetrics)][]series, start time.Time) (groups []Group, reported [24]bool) {
	type key struct{ namespace, name string }
	// If one metric has a namespace only as a whole, so must the others, or its request and its use would both be counted.
	whole := map[string]bool{}
	for _, s := range slices.Concat(found[:]...) {
		if s.Labels[string(r.by)] == "" {
			s.eachHour(start, func(int, float64) { whole[s.Labels["namespace"]] = true })
		}
	}
	hourly := map[key]*[len(containerMetrics)][24]float64{}
	for metric, all := range found {
		for _, s := range all {
			k := key{s.Labels["namespace"], s.Labels[string(r.by)]}
			if whole[k.namespace] {
				k.name = ""
			}
			s.eachHour(start, func(hour int, value float64) {
				if hourly[k] == nil {
					hourly[k] = new([len(containerMetrics)][24]float64)
				}
				hourly[k][metric][hour] += max(value, 0)
				reported[hour] = true
			})
		}
	}
	byKey := map[key]Group{}
	for k, values := range hourly {
		if r.by == ByController {
			k.name = controllerOf(k.name)
		}
		g := byKey[k]
		byKey[k] = Group{
			k.namespace, k.name,
			g.CPU.Add(demandOf(values[cpuRequested], values[cpuUsed])), g.Memory.Add(demandOf(values[memoryRequested], values[memoryUsed])),
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}), reported
}

func demandOf(requested, used [24]float64) (d Demand) {
	for hour := range used {
		d = Demand{d.Requested + requested[hour], d.Used + used[hour], d.Allocated + max(requested[hour], used[hour]), max(d.BusiestHour, used[hour])}
	}
	return d
}

// podSuffix is what Kubernetes adds to a controller's name: for a Deployment a hash and five random characters, for a CronJob
// a time and those five, for a DaemonSet or a Job only the five, and for a StatefulSet a number. Its alphabet has no vowels.
var podSuffix = regexp.MustCompile(strings.ReplaceAll(`(?:(?:-R{6,10}|-\d{8,10})?-R{5}|-\d+)$`, "R", "[bcdfghjklmnpqrstvwxz2456789]"))

// controllerOf goes by the pod's name, since the cloud's metrics do not name its owner.
func controllerOf(pod string) string { return podSuffix.ReplaceAllString(pod, "") }

// sum returns the hourly sums of a metric by some labels. What is too much for one read, or for what is left of the cap, is read in parts.
func (r clusterReader) sum(ctx context.Context, metric clusterMetric, w window, by ...string) ([]series, error) {
	found, err := r.sumOnce(ctx, metric, w, by, nil)
	days := w.To.Sub(w.From) / day
	switch {
	case days > 1 && (mayBeTooMany(err) || errors.Is(err, ErrDailyCap)):
		middle := w.From.Add(days / 2 * day)
		if found, err = r.sum(ctx, metric, window{w.From, middle}, by...); err != nil {
			return nil, err
		}
		rest, err := r.sum(ctx, metric, window{middle, w.To}, by...)
		return append(found, rest...), err
	case len(by) > 1 && mayBeTooMany(err):
		namespaces, err := r.sumOnce(ctx, metric, w, by[:1], nil)
		if err != nil {
			return nil, err
		}
		return r.sumInHalves(ctx, metric, w, by, namespaces)
	}
	return found, err
}

// sumInHalves reads namespaces that have too many series together. One that has too many alone stays the single series that it is given as.
func (r clusterReader) sumInHalves(ctx context.Context, metric clusterMetric, w window, by []string, namespaces []series) (found []series, err error) {
	if len(namespaces) <= 1 {
		return namespaces, nil
	}
	for half := range slices.Chunk(namespaces, (len(namespaces)+1)/2) {
		part, err := r.sumOnce(ctx, metric, w, by, lists.Map(half, func(s series) string { return s.Labels["namespace"] }))
		if mayBeTooMany(err) {
			part, err = r.sumInHalves(ctx, metric, w, by, half)
		}
		if err != nil {
			return nil, err
		}
		found = append(found, part...)
	}
	return found, nil
}

func mayBeTooMany(err error) bool {
	return errors.Is(err, errTooManySeries) || op.CodeOf(err) == op.InvalidArgument
}

func (r clusterReader) sumOnce(ctx context.Context, metric clusterMetric, w window, by, namespaces []string) ([]series, error) {
	// The label holds the id by one page of the documentation, and the name by another.
	selectors := []string{selector("service", "managed-kubernetes"), selector("cluster_id", r.cluster.ID, r.cluster.Name)}
	if len(namespaces) > 0 {
		selectors = append(selectors, selector("namespace", namespaces...))
	}
	request := readRequest{folder: r.cluster.FolderID, query: query(metric.name, selectors...), window: w, step: time.Hour, series: mostSeries, dailyLimit: r.bulkLimit()}
	if r.now.Sub(w.To) > metricsLifetime { // one question about a year must not use up what recent days and savings need
		request.dailyLimit /= 2
	}
	if metric.counter { // the first hour's growth needs the hour before it
		request.query, request.From = "non_negative_derivative("+request.query+")", w.From.Add(-time.Hour)
	}
	request.query = fmt.Sprintf(`series_sum(["%s"], %s)`, strings.Join(by, `", "`), request.query)
	found, err := r.read(ctx, request)
	if len(found) >= mostSeries {
		return nil, errTooManySeries
	}
	for i, s := range found {
		found[i] = series{Labels: s.Labels}
		for j, at := range s.Times {
			if at >= w.From.UnixMilli() && at < w.To.UnixMilli() {
				found[i].Times, found[i].Values = append(found[i].Times, at), append(found[i].Values, s.Values[j]*metric.scale)
			}
		}
	}
	return found, err
}

package monitoring

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"yclens/infra"
	"yclens/internal/op"
)

// A metricSpec is the metric to read and how to show it.
type metricSpec struct {
	metric string
	// source may be empty for a metric given by name.
	source metricSource
	// groupBy adds up the series that share this label.
	groupBy string
	// only is a selector of the series that count.
	only string
	// percentile, if set, is taken of a histogram whose buckets are in the label bin.
	percentile int
	unit       string
	// A value is shown as offset + scale × value.
	offset, scale float64
}

const megabyte, gigabyte = 1.0 / (1 << 20), 1.0 / (1 << 30)

var presets = map[string]metricSpec{
	"cpu":         {metric: "cpu_usage", source: vmMetrics, unit: "%", scale: 1},
	"network_in":  {metric: "network_received_bytes", source: vmMetrics, groupBy: "resource_id", unit: "MB/s", scale: megabyte},
	"network_out": {metric: "network_sent_bytes", source: vmMetrics, groupBy: "resource_id", unit: "MB/s", scale: megabyte},
	"disk_read":   {metric: "disk.read_bytes", source: vmMetrics, groupBy: diskLabel, unit: "MB/s", scale: megabyte},
	"disk_write":  {metric: "disk.write_bytes", source: vmMetrics, groupBy: diskLabel, unit: "MB/s", scale: megabyte},
	"db_cpu":      {metric: "cpu.idle", source: dbMetrics, unit: "%", offset: 100, scale: -1},
	"db_memory":   {metric: "mem.used_bytes", source: dbMetrics, unit: "GB", scale: gigabyte},
	"db_disk":     {metric: "disk.used_bytes", source: dbMetrics, unit: "GB", scale: gigabyte},
	"db_free":     {metric: "disk.free_bytes", source: dbMetrics, unit: "GB", scale: gigabyte},
	"lb_errors":   {metric: "load_balancer.requests_count_per_second", source: balancerMetrics, groupBy: balancerMetrics.label, only: `code="5??"`, unit: "5xx responses/s", scale: 1},
	"lb_latency":  {metric: "load_balancer.requests_latency_milliseconds", source: balancerMetrics, groupBy: balancerMetrics.label, percentile: 95, unit: "ms, 95th percentile", scale: 1},
}

// ambiguousMetrics are everyday words that name no metric. Reading one would wrongly report that there are no values.
var ambiguousMetrics = []string{"memory", "mem", "ram", "network", "traffic", "disk", "load"}

// A plan is the queries that answer a question.
type plan struct {
	metricSpec
	jobs []job
	// resources give names to the labels of series.
	resources []infra.Named
}

// A job is one query, of one service in one folder.
type job struct{ folder, query string }

var (
	metricPattern = regexp.MustCompile(`^[\w./-]{1,200}$`)
	labelPattern  = regexp.MustCompile(`^([\w.-]{1,64})=([\w.:/@*?| -]{1,200})$`)
)

func newPlan(call *op.Call, r *infra.Reader, in metricsInput) (plan, error) {
	p, service, err := chooseMetric(call, r, in)
	if err != nil {
		return p, err
	}
	var selectors []string
	if p.only != "" {
		selectors = append(selectors, p.only)
	}
	for _, label := range in.Labels {
		match := labelPattern.FindStringSubmatch(label)
		if match == nil || slices.Contains([]string{"service", "name", "folderid", "cloudid", "project", "cluster"}, strings.ToLower(match[1])) {
			return p, op.Invalid("labels cannot hold %q", op.Shorten(label, 60)).
				WithHint("Write key=value, where * and | are patterns. The service, metric and folder have arguments of their own.")
		}
		selectors = append(selectors, match[1]+`="`+match[2]+`"`)
	}
	add := func(folder, service string, only ...string) {
		text := query(p.metric, slices.Concat([]string{selector("service", service)}, selectors, only)...)
		if p.percentile > 0 {
			text = fmt.Sprintf(`histogram_percentile(%d, "bin", series_sum([%q, "bin"], %s))`, p.percentile, p.groupBy, text)
		} else if p.groupBy != "" {
			text = fmt.Sprintf("series_sum(%q, %s)", p.groupBy, text)
		}
		// One more than is shown tells whether there are others.
		if j := (job{folder, fmt.Sprintf("%s(%d, %s)", p.ranking(in.Order), in.Top+1, text)}); !slices.Contains(p.jobs, j) {
			p.jobs = append(p.jobs, j)
		}
	}
	if p.source.kind == nil {
		for _, folder := range r.Folders() {
			add(folder.ID, service)
		}
	}
	for _, resource := range p.resources {
		if len(in.Resource) > 0 {
			add(resource.FolderID, serviceOf(resource), selector(p.source.labelOf(p.metric), resource.Name, resource.ID))
		} else if service == "" || service == serviceOf(resource) {
			add(resource.FolderID, serviceOf(resource))
		}
	}
	return p, nil
}

// chooseMetric also finds the resources in question, and the service if one was named.
func chooseMetric(call *op.Call, r *infra.Reader, in metricsInput) (p plan, service string, err error) {
	name := strings.ToLower(in.Metric)
	if service, err = resolveService(call, in.Service); err != nil {
		return p, "", err
	}
	for _, given := range in.Resource {
		resource, err := pickResource(r, given)
		if err != nil {
			return p, "", err
		}
		if _, has := presets["db_"+name]; has && resource.Engine() != "" {
			name = "db_" + name
		}
		if _, has := presets["lb_"+name]; has && resource.Is(infra.AppBalancers) {
			name = "lb_" + name
		}
		if p.resources = append(p.resources, resource); sourceOf(resource) != sourceOf(p.resources[0]) {
			return p, "", op.Invalid("those resources are of different kinds").WithHint("Ask about each kind in a call of its own.")
		}
	}
	preset, isPreset := presets[name]
	switch {
	case isPreset:
		p.metricSpec = preset
	case !metricPattern.MatchString(in.Metric) || slices.Contains(ambiguousMetrics, name) && service == "" || service == "" && len(in.Resource) == 0:
		return p, "", op.Invalid("metric %q is neither a preset nor a metric's name with its service or resource", op.Shorten(in.Metric, 60)).
			WithHint("Presets: %s. For others, see monitoring_metric_names. VMs report no memory.", strings.Join(slices.Sorted(maps.Keys(presets)), ", "))
	default:
		p.metricSpec = metricSpec{metric: in.Metric, scale: 1}
	}
	switch {
	case len(in.Resource) > 0:
		for _, resource := range p.resources {
			if p.source = cmp.Or(p.source, sourceOf(resource)); p.source != sourceOf(resource) || service != "" && service != serviceOf(resource) {
				return p, "", op.Invalid("%s has no such metric as %s", resource.Title(), op.Shorten(name, 60)).WithHint("monitoring_metric_names lists those that it has.")
			}
		}
	case isPreset && !r.May(p.source.kind):
		return p, "", errNotAllowed
	case isPreset:
		p.resources = r.Named(p.source.kind)
		if service != "" && len(p.resources) > 0 && !slices.ContainsFunc(p.resources, func(n infra.Named) bool { return serviceOf(n) == service }) {
			return p, "", op.Invalid("no resource with the metric %s is of the service %s", name, service).WithHint("Leave service out.")
		}
	}
	return p, service, r.Err()
}

// ranking is the query function that keeps the series that come first in an order.
func (m metricSpec) ranking(order string) string {
	functions := map[string][2]string{"highest": {"top_avg", "bottom_avg"}, "lowest": {"bottom_avg", "top_avg"}, "peak": {"top_max", "bottom_min"}}[order]
	if m.scale < 0 {
		return functions[1]
	}
	return functions[0]
}

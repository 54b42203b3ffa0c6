package monitoring

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"yclens/infra"
	"yclens/internal/op"
)

const (
	namesOperation   = "monitoring_metric_names"
	namesDescription = "Names and label keys of the metrics that a service or resource has; with neither, the services. No values."

	seriesInPage, maxSeriesPages = 10_000, 5
)

type namesInput struct {
	Service  string  `json:"service" desc:"such as compute"`
	Resource string  `json:"resource" desc:"name or id"`
	Folder   op.List `json:"folder"`
	Name     string  `json:"name" desc:"part of it"`
	op.Page
}

// A metricCatalog maps services to their metrics, and those to their label keys.
type metricCatalog struct {
	Services map[string]map[string][]string
	// Cut says that there were more series than are read.
	Cut bool
}

func (c *metricCatalog) add(service, metric string, keys []string) {
	if c.Services == nil {
		c.Services = map[string]map[string][]string{}
	}
	if c.Services[service] == nil {
		c.Services[service] = map[string][]string{}
	}
	c.Services[service][metric] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Services[service][metric], keys))))
}

func (m *Monitor) metricNames(ctx context.Context, call *op.Call, in namesInput) (*op.Reply, error) {
	r, err := m.estate.Read(ctx, call, in.Folder)
	if err != nil {
		return nil, err
	}
	jobs, err := namesJobs(call, r, in)
	if err != nil {
		return nil, err
	}
	found, errs := readEach(jobs, func(j job) (metricCatalog, error) {
		return op.Cached(ctx, call, namesOperation, op.Key(m.cloud.Identity(), j.folder, j.query), func(ctx context.Context) (metricCatalog, error) {
			return m.listSeries(ctx, j)
		})
	})
	if err := noteFailures(r, "metric names", errs, func(i int) string { return r.FolderName(jobs[i].folder) }); err != nil {
		return nil, err
	}
	var all metricCatalog
	for _, c := range found {
		all.Cut = all.Cut || c.Cut
		for service, metrics := range c.Services {
			for metric, keys := range metrics {
				if mayRead(call, service) && strings.Contains(strings.ToLower(metric), strings.ToLower(in.Name)) {
					all.add(service, metric, keys)
				}
			}
		}
	}
	columns, rows := all.table(in.Service+in.Resource+in.Name != "")
	return call.Paginate(in.Page, len(rows), func(from, to int) *op.Reply {
		reply := &op.Reply{}
		reply.Fact("total", op.Count(len(rows)))
		if len(all.Services) == 1 {
			reply.Fact("service", op.List(slices.Collect(maps.Keys(all.Services))))
		}
		reply.Table(columns[0]+"s", columns, rows[from:to])
		if len(rows) == 0 && in.Service != "" {
			reply.Note("Call with no arguments for the services that have metrics.")
		}
		if all.Cut {
			reply.Note("Incomplete: only %d series of a folder were read. Name a service or resource.", seriesInPage*maxSeriesPages)
		}
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

func (c metricCatalog) table(byMetric bool) (columns []string, rows [][]string) {
	columns = []string{"service", "metrics"}
	if byMetric {
		columns = []string{"metric", "labels", "service"}[:min(len(c.Services)+1, 3)]
	}
	for _, service := range slices.Sorted(maps.Keys(c.Services)) {
		metrics := c.Services[service]
		if !byMetric {
			rows = append(rows, []string{service, strconv.Itoa(len(metrics))})
			continue
		}
		for _, metric := range slices.Sorted(maps.Keys(metrics)) {
			rows = append(rows, []string{metric, strings.Join(metrics[metric], " "), service}[:len(columns)])
		}
	}
	return columns, rows
}

func namesJobs(call *op.Call, r *infra.Reader, in namesInput) (jobs []job, err error) {
	service, err := resolveService(call, in.Service)
	if err != nil {
		return nil, err
	}
	selectors := ""
	if service != "" {
		selectors = selector("service", service)
	}
	if in.Resource == "" {
		for _, folder := range r.Folders() {
			jobs = append(jobs, job{folder.ID, selectors})
		}
		return jobs, nil
	}
	resource, err := pickResource(r, in.Resource)
	if err != nil {
		return nil, err
	}
	if service != "" && service != serviceOf(resource) {
		return nil, op.Invalid("that resource's metrics are of the service %s", serviceOf(resource)).WithHint("Leave service out.")
	}
	source := sourceOf(resource)
	for _, label := range slices.Compact([]string{source.label, source.labelOf(source.otherPrefix)}) {
		jobs = append(jobs, job{resource.FolderID, selector("service", serviceOf(resource)) + ", " + selector(label, resource.Name, resource.ID)})
	}
	return jobs, nil
}

func (m *Monitor) listSeries(ctx context.Context, j job) (c metricCatalog, err error) {
	arguments := url.Values{"folderId": {j.folder}, "pageSize": {strconv.Itoa(seriesInPage)}}
	if j.query != "" {
		arguments.Set("selectors", "{"+j.query+"}")
	}
	for range maxSeriesPages {
		var page struct {
			Metrics []struct {
				Name   string
				Labels map[string]string
			}
			NextPageToken string
		}
		if err := m.cloud.Monitoring(ctx, http.MethodGet, "/monitoring/v2/metrics", arguments, nil, &page); err != nil {
			return c, err
		}
		for _, metric := range page.Metrics {
			service := metric.Labels["service"]
			delete(metric.Labels, "service")
			c.add(service, metric.Name, slices.Collect(maps.Keys(metric.Labels)))
		}
		if page.NextPageToken == "" {
			return c, nil
		}
		arguments.Set("pageToken", page.NextPageToken)
	}
	c.Cut = true
	return c, nil
}

package estate

import (
	"math"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/apploadbalancer/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/functions/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/storage/v1"
	"google.golang.org/protobuf/proto"
)

// Series is one metric of one resource.
type Series struct {
	// Labels hold the metric's name under "name".
	Labels map[string]string
	// At gives the value at a time, or NaN if there is none.
	At func(t time.Time) float64
}

// Metrics lists the series of a folder.
func (e *Estate) Metrics(folder string) []Series {
	var all []Series
	add := func(name, service string, at func(time.Time) float64, labels ...string) {
		s := Series{Labels: map[string]string{"name": name, "service": service}, At: at}
		for i := 0; i < len(labels); i += 2 {
			s.Labels[labels[i]] = labels[i+1]
		}
		all = append(all, s)
	}
	for _, it := range e.Select(proto.MessageName(&compute.Instance{}), folder) {
		vm := it.Message.(*compute.Instance)
		cpu := e.Machines[vm.Id].load()
		add("cpu_usage", "compute", cpu, "resource_id", vm.Name, "resource_type", "vm")
		add("network_received_bytes", "compute", scaled(cpu, 21e3), "resource_id", vm.Name, "resource_type", "vm", "interface_number", "0")
		add("network_sent_bytes", "compute", scaled(cpu, 64e3), "resource_id", vm.Name, "resource_type", "vm", "interface_number", "0")
		for _, disk := range append([]*compute.AttachedDisk{vm.BootDisk}, vm.SecondaryDisks...) {
			name := Field(e.Get(disk.DiskId).Message, "name")
			add("disk.read_bytes", "compute", scaled(cpu, 35e3), "disk", name, "instance", vm.Id)
			add("disk.write_bytes", "compute", scaled(cpu, 52e3), "disk", name, "instance", vm.Id)
		}
	}
	for _, host := range e.DatabaseHosts() {
		if host.Folder != folder || !host.Alive {
			continue
		}
		usual, service := 15+35*Random(host.Name), "managed-"+host.Engine
		busy := wave(host.Name, usual, 1.7*usual)
		labels := []string{"resource_id", host.Cluster, "resource_type", "cluster", "host", host.Name}
		add("cpu.user", service, busy, labels...)
		add("cpu.idle", service, func(t time.Time) float64 { return 100 - busy(t) }, labels...)
		full := steady(usual / 60)
		if host.Engine == "clickhouse" { // finding: 88% full, and growing by 1% of the disk a day
			full = func(t time.Time) float64 { return min(max(0.88+0.01*t.Sub(e.Now).Hours()/24, 0.1), 0.97) }
		}
		add("disk.used_bytes", service, scaled(full, float64(host.DiskSize)), labels...)
		add("disk.free_bytes", service, func(t time.Time) float64 { return float64(host.DiskSize) * (1 - full(t)) }, labels...)
		add("mem.used_bytes", service, steady(float64(host.Memory<<30)*0.6), labels...)
	}
	for _, it := range e.Select(proto.MessageName(&storage.Bucket{}), folder) {
		name := Field(it.Message, "name")
		stats := e.Select(proto.MessageName(&storage.BucketStats{}), name)[0].Message.(*storage.BucketStats)
		add("space_usage", "storage", steady(float64(stats.UsedSize)), "resource_id", name, "resource_type", "bucket")
	}
	for _, it := range e.Select(proto.MessageName(&apploadbalancer.LoadBalancer{}), folder) {
		name, requests := Field(it.Message, "name"), steady(0)
		if !strings.Contains(name, "promo") {
			usual := 100 + 400*Random(name)
			requests = wave(name, usual, 2*usual)
		}
		failing := 0.001
		if strings.HasSuffix(name, "shop-alb") { // finding: one of its targets is unhealthy
			failing = 0.02
		}
		codes, bins := []string{"200", "404", "502", "504"}, []string{"50", "100", "250", "1000"}
		for i, share := range []float64{0.95 - failing, 0.05, failing * 0.75, failing * 0.25} {
			add("load_balancer.requests_count_per_second", "application-load-balancer", scaled(requests, share), "load_balancer", name, "code", codes[i])
		}
		for i, share := range []float64{0.7, 0.24 - failing, 0.05, 0.01 + failing} {
			add("load_balancer.requests_latency_milliseconds", "application-load-balancer", scaled(requests, share), "load_balancer", name, "bin", bins[i])
		}
	}
	for _, it := range e.Select(proto.MessageName(&functions.Function{}), folder) {
		id, name := Field(it.Message, "id"), Field(it.Message, "name")
		started := wave(name, 1+4*Random(name), 6)
		add("serverless.functions.started_per_second", "serverless-functions", started, "function", id)
		add("functions_errors", "serverless-functions", scaled(started, 0.1), "resource_id", id, "resource_type", "function")
	}
	e.addClusterMetrics(folder, add)
	return all
}

func (m Machine) load() func(time.Time) float64 {
	cpu := wave(m.Name, m.CPU[0], m.CPU[1])
	return func(t time.Time) float64 {
		if t.Before(m.Created) || !m.Stopped.IsZero() && t.After(m.Stopped) || m.Nightly && t.In(Moscow).Hour() >= NightlyHours {
			return math.NaN()
		}
		return cpu(t)
	}
}

// wave returns a series that varies around usual through the day, with some noise, and equals peak for one hour a day.
func wave(seed string, usual, peak float64) func(time.Time) float64 {
	phase := Random(seed, "phase")
	return func(t time.Time) float64 {
		if t.Unix()/3600%24 == int64(phase*24) {
			return peak
		}
		hours := float64(t.Unix()%(7*86400)) / 3600
		return min(peak, usual*(1-0.2*math.Cos(hours*2*math.Pi/24)+0.05*math.Sin(hours*23+phase*100)))
	}
}

func scaled(at func(time.Time) float64, factor float64) func(time.Time) float64 {
	return func(t time.Time) float64 { return at(t) * factor }
}

func steady(value float64) func(time.Time) float64 { return func(time.Time) float64 { return value } }

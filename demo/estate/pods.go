package estate

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/k8s/v1"
	"google.golang.org/protobuf/proto"
)

// A Controller runs pods of one container each in the running Kubernetes cluster.
type Controller struct {
	Namespace, Name string
	// Kind is Deployment, StatefulSet or DaemonSet.
	Kind string
	Pods int
	// CPU and Memory are the request and the average use of a pod, in vCPUs and GB.
	CPU, Memory [2]float64
	// VolumeGB is the size of each pod's persistent volume, if it has one.
	VolumeGB float64
}

func controllers() []Controller {
	return []Controller{
		{Namespace: "shop", Name: "storefront", Kind: "Deployment", Pods: 3, CPU: [2]float64{0.75, 0.55}, Memory: [2]float64{2, 1.6}},
		{Namespace: "shop", Name: "checkout", Kind: "Deployment", Pods: 2, CPU: [2]float64{0.5, 0.4}, Memory: [2]float64{2, 1.5}},
		{Namespace: "shop", Name: "cart-cache", Kind: "StatefulSet", Pods: 1, CPU: [2]float64{0.25, 0.1}, Memory: [2]float64{2, 1.8}},
		// finding: it requests ten times the CPU that it uses
		{Namespace: "search", Name: "indexer", Kind: "Deployment", Pods: 2, CPU: [2]float64{2, 0.2}, Memory: [2]float64{8, 1.5}},
		// It uses more than it requests, and so is charged for its use.
		{Namespace: "ingress", Name: "gateway", Kind: "Deployment", Pods: 2, CPU: [2]float64{0.1, 0.5}, Memory: [2]float64{0.25, 0.5}},
		{Namespace: "monitoring", Name: "prometheus", Kind: "StatefulSet", Pods: 1, CPU: [2]float64{0.5, 0.35}, Memory: [2]float64{4, 3.3}},
		{Namespace: "monitoring", Name: "node-exporter", Kind: "DaemonSet", Pods: 3, CPU: [2]float64{0, 0.02}, Memory: [2]float64{0, 0.05}},
		// near miss: it requests five times what it uses, but too little to matter
		{Namespace: "kube-system", Name: "coredns", Kind: "Deployment", Pods: 2, CPU: [2]float64{0.1, 0.02}, Memory: [2]float64{0.25, 0.05}},
	}
}

// Days before the anchor on which every Deployment replaced its pods, and on which the cluster reported no metrics.
const (
	RolloutDaysAgo    = 12
	MetricsGapDaysAgo = 16
)

// addSeries adds a series with labels given as keys and values in turn.
type addSeries func(name, service string, at func(time.Time) float64, labels ...string)

// addClusterMetrics adds the container, node and volume metrics of a folder's running clusters.
func (e *Estate) addClusterMetrics(folder string, add addSeries) {
	gap, rollout := e.Anchor.AddDate(0, 0, -MetricsGapDaysAgo), e.Anchor.AddDate(0, 0, -RolloutDaysAgo)
	for _, it := range e.Select(proto.MessageName(&k8s.Cluster{}), folder) {
		cluster := it.Message.(*k8s.Cluster)
		if cluster.Status != k8s.Cluster_RUNNING {
			continue
		}
		// during returns what adds the series of something that exists from one time until another, or for good.
		during := func(from, until time.Time, labels ...string) func(string, func(time.Time) float64) {
			return func(name string, at func(time.Time) float64) {
				add(name, "managed-kubernetes", func(t time.Time) float64 {
					if t.Before(from) || !until.IsZero() && !t.Before(until) || !t.Before(gap) && t.Sub(gap) < 24*time.Hour {
						return math.NaN()
					}
					return at(t)
				}, append([]string{"cluster_id", cluster.Id}, labels...)...)
			}
		}
		for _, it := range e.Select(proto.MessageName(&compute.Instance{}), folder) {
			if vm := it.Message.(*compute.Instance); vm.Labels["managed-kubernetes-cluster-id"] == cluster.Id {
				node := during(vm.CreatedAt.AsTime(), time.Time{}, "node", vm.Name)
				node("node.cpu.total_cores", steady(float64(vm.Resources.Cores)))
				node("node.memory.total_bytes", steady(float64(vm.Resources.Memory)))
			}
		}
		for _, c := range e.Controllers {
			lives := [][2]time.Time{{cluster.CreatedAt.AsTime()}}
			if c.Kind == "Deployment" {
				lives = [][2]time.Time{{cluster.CreatedAt.AsTime(), rollout}, {rollout}}
			}
			for revision, life := range lives {
				for n := range c.Pods {
					pod := c.podName(revision, n)
					c.addContainer(life[0], during(life[0], life[1], "namespace", c.Namespace, "pod", pod, "container", c.Name))
					if c.VolumeGB > 0 {
						during(life[0], life[1], "namespace", c.Namespace, "persistentvolumeclaim", "data-"+pod)("persistent_volume.total_bytes", steady(c.VolumeGB*(1<<30)))
					}
				}
			}
		}
	}
}

func (c Controller) addContainer(started time.Time, add func(string, func(time.Time) float64)) {
	if c.CPU[0] > 0 {
		add("container.cpu.request_cores", steady(c.CPU[0]))
		add("container.memory.request_bytes", steady(c.Memory[0]*(1<<30)))
	}
	add("container.memory.working_set_bytes", steady(c.Memory[1]*(1<<30)))
	// A counter of milliseconds, for a load that swings by a fifth through the day.
	add("container.cpu.core_usage_time", func(t time.Time) float64 {
		const perSecond = 2 * math.Pi / 86400
		seconds := t.Sub(started).Seconds()
		return 1000 * c.CPU[1] * (seconds - 0.2*math.Sin(seconds*perSecond)/perSecond)
	})
}

// podName names a pod as Kubernetes does.
func (c Controller) podName(revision, n int) string {
	random := func(length, of int) string {
		const alphabet = "bcdfghjklmnpqrstvwxz2456789"
		var text strings.Builder
		for i := range length {
			text.WriteByte(alphabet[int(Random(c.Name, strconv.Itoa(of), strconv.Itoa(revision), strconv.Itoa(i))*float64(len(alphabet)))])
		}
		return text.String()
	}
	switch c.Kind {
	case "StatefulSet":
		return c.Name + "-" + strconv.Itoa(n)
	case "DaemonSet":
		return c.Name + "-" + random(5, n)
	}
	return c.Name + "-" + random(10, -1) + "-" + random(5, n)
}

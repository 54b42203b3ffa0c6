package charges

import (
	"cmp"
	"math"
	"time"

	"yclens/demo/estate"
)

// addUsage adds what is billed by use, what is billed to the whole account, and what no longer exists.
func (b *Book) addUsage() {
	shop := map[string]string{"team": "shop", "env": "prod", "owner": "backend"}
	platform := map[string]string{"team": "platform", "env": "prod", "owner": "sre"}
	daily := func(o billedResource, sku string, quantity, weekend float64, spikes map[int]float64) {
		b.bill(o, sku, quantity/24, func(start time.Time) float64 {
			factor := b.growth(start) * (0.94 + 0.12*estate.Random(o.resource, sku, start.Format(time.DateOnly)))
			if weekday := start.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
				factor *= weekend
			}
			if spike, ok := spikes[b.age(start)]; ok {
				factor *= spike
			}
			return factor
		})
	}
	in := func(folder, resource string, labels map[string]string) billedResource {
		return billedResource{folder: folder, resource: resource, labels: labels}
	}

	// Spikes are given by their age in days at the anchor.
	daily(in(prod, "shop-assets", map[string]string{"team": "shop"}), "storage-egress", 420, 1.25, map[int]float64{9: 14, 8: 6})
	// It is read so often that a colder storage class would cost more.
	daily(in(prod, "shop-assets", map[string]string{"team": "shop"}), "STANDARD-get", 80, 1.25, nil)
	daily(in(prod, estate.ID("alb", "shop-alb"), platform), "egress", 310, 1.25, map[int]float64{203: 9})
	daily(in(prod, estate.ID("function", "resize-images"), shop), "function-time", 38, 0.5, map[int]float64{41: 35})
	daily(in(prod, estate.ID("function", "resize-images"), shop), "invocations", 0.4, 0.5, map[int]float64{41: 35})
	daily(in(prod, estate.ID("function", "payment-webhook"), shop), "invocations", 0.07, 1.25, nil)
	daily(in(prod, estate.ID("ydb", "carts"), shop), "ydb", 11, 1.25, nil)
	daily(in(prod, estate.ID("logs", "prod-default"), nil), "logs", 6.5, 0.9, nil)
	daily(in(dev, estate.ID("logs", "dev-default"), nil), "logs", 1.8, 0.15, map[int]float64{26: 60})
	daily(in(dev, estate.ID("vm", "ci-runner"), map[string]string{"team": "platform", "env": "dev", "owner": "sre"}), "egress", 45, 0.1, nil)
	daily(in(ml, "", nil), "tokens", 4200, 0.35, map[int]float64{118: 7})
	b.bill(in(prod, estate.ID("registry", "shop-images"), map[string]string{"team": "platform"}), "registry", 140, b.growth)
	gitlab := in(dev, estate.ID("other", "shop-gitlab"), map[string]string{"team": "platform", "env": "dev", "owner": "sre"})
	b.bill(gitlab, "gitlab-cpu", 2, nil)
	b.bill(gitlab, "gitlab-ram", 8, nil)

	b.bill(billedResource{}, "tracker", 24.0/720, nil) // 24 users, each a month
	b.bill(billedResource{resource: "support-subscription"}, "support", 1.0/24, func(start time.Time) float64 {
		if start.Day() == 1 {
			return 1
		}
		return 0
	})

	// A year's commitment that has been mostly unused since retired-etl was deleted, and is about to end.
	bought := b.estate.DaysAgo(commitmentAge)
	b.bill(billedResource{from: bought, to: bought.AddDate(1, 0, 0)}, "cascade-cpu-1y", 16, nil)

	for _, m := range b.estate.DeletedMachines() {
		o := billedResource{folder: m.Folder, resource: estate.ID("vm", m.Name), labels: m.Labels, from: m.Created, to: cmp.Or(m.Stopped, m.Deleted)}
		cpu, ram := "cpu100", "ram"
		if m.Platform == "standard-v2" {
			cpu, ram = "cascade-cpu", "cascade-ram"
		}
		b.bill(o, cpu, float64(m.Cores), nil)
		b.bill(o, ram, float64(m.Memory), nil)
	}
}

// growth is the company's size relative to its size at the anchor: it grows by about 40% a year.
func (b *Book) growth(start time.Time) float64 { return math.Pow(1.4, -float64(b.age(start))/365) }

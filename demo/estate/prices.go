package estate

import (
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Service is a billed service.
type Service struct{ ID, Name string }

// SKU is a billed product. Those with a literal id below are real, at their prices of mid-2026; the others are made up.
type SKU struct {
	ID, Name string
	Service  Service
	Unit     string
	// Price is in roubles, since PriceRise. Free is the quantity a month that costs nothing, if any.
	Price, Free string
}

// PriceRise is when every price rose by 8%.
var PriceRise = time.Date(2026, 5, 1, 0, 0, 0, 0, Moscow)

// PriceOn is the price of one unit beyond the free ones at a time.
func (s SKU) PriceOn(t time.Time) decimal.Decimal {
	price := decimal.RequireFromString(s.Price)
	if t.Before(PriceRise) {
		return price.DivRound(decimal.New(108, -2), 6)
	}
	return price
}

func service(name string) Service { return Service{ID("service", name), name} }

func madeUp(s Service, name, unit, price, free string) SKU {
	return SKU{ID("sku", s.Name+name), name, s, unit, price, free}
}

// SKUs are the products on offer, by a short key.
var SKUs = func() map[string]SKU {
	compute, gpu := Service{"dn22pas77ftg9h3f2djj", "Compute Cloud"}, Service{"dn28okfvqh19eiue6l2m", "Compute Cloud GPU"}
	vpc, storage := Service{"dn21qssbrdtcaus362kp", "Virtual Private Cloud"}, Service{"dn2li5qddoc5cad2n6br", "Object Storage"}
	k8s := Service{"dn2af04ph5otc5f23o1h", "Managed Service for Kubernetes"}
	const regular, preemptible = "Regular VM computing resources, ", "Preemptible VM computing resources, "
	skus := map[string]SKU{
		"cpu100":                    {"dn2k3vqlk9snp1jv351u", regular + "Intel Ice Lake, 100% vCPU", compute, "core*hour", "1.24", ""},
		"cpu50":                     {"dn2f0q0d6gtpcom4b1p6", regular + "Intel Ice Lake, 50% vCPU", compute, "core*hour", "0.75", ""},
		"cpu20":                     {"dn2r8aklo79bmpkd87l3", regular + "Intel Ice Lake, 20% vCPU", compute, "core*hour", "0.52", ""},
		"ram":                       {"dn2ilq72mjc3bej6j74p", regular + "Intel Ice Lake, RAM", compute, "gbyte*hour", "0.33", ""},
		"preemptible-cpu":           {"dn2e2fphfupugm21k4hv", preemptible + "Intel Ice Lake, 100% vCPU", compute, "core*hour", "0.34", ""},
		"preemptible-ram":           {"dn26ur5frjbgdek2a0g5", preemptible + "Intel Ice Lake, RAM", compute, "gbyte*hour", "0.083", ""},
		"network-ssd":               {"dn27ajm6m8mnfcshbi61", "Fast disk drive (SSD)", compute, "gbyte*hour", "0.0199", ""},
		"network-hdd":               {"dn2al287u6jr3a710u8g", "Standard disk drive (HDD)", compute, "gbyte*hour", "0.0048", ""},
		"network-ssd-nonreplicated": {"dn24kdllggk8ahsol15g", "Non-replicated disk drive (SSD)", compute, "gbyte*hour", "0.0147", ""},
		"network-ssd-io-m3":         {"dn2bl3v71k1mej7andmc", "Ultra fast network storage with 3 replicas (SSD)", compute, "gbyte*hour", "0.0332", ""},
		"snapshot":                  {"dn2d7s257l01hsl9rc6d", "Snapshot", compute, "gbyte*hour", "0.0051", ""},
		"image":                     {"dn2gnu9gs67vf056r8dj", "Image", compute, "gbyte*hour", "0.0051", ""},
		"filesystem":                {"dn2tamsqmiigrtav49qa", "Standard file system (HDD)", compute, "gbyte*hour", "0.0055", ""},
		"ip":                        {"dn229q5mnmp58t58tfel", "Public IP address", vpc, "fip*hour", "0.26352", ""},
		"idle-ip":                   {"dn2nqa0nqffbhihsq2n5", "Unused public static IP address", vpc, "fip*hour", "0.34038", ""},
		"nat":                       {"dn217onol2jlktf564s8", "VPC. NAT-gateway", vpc, "hour", "0.39528", ""},
		"egress":                    {"dn28ml7sjbb5v98jkuj3", "Internet egress traffic", vpc, "gbyte", "1.42", "100"},
		"nlb":                       {"dn237e0l3j9208rdb2q8", "Network load balancer", Service{"dn2pr3ni7eesvh97h5ro", "Network Load Balancer"}, "hour", "0.92", ""},
		"alb":                       {"dn2tadkmnr78hd4cp1l6", "Application Load Balancer, one resource unit", Service{"dn2unvkm0hrt4fqvm9n7", "Application Load Balancer"}, "unit*hour", "2.63", ""},
		"master-cpu":                {"dn2pjj9vapo7724rik0b", "Master. CPU", k8s, "core*hour", "1.76", ""},
		"master-ram":                {"dn2u6o8avnm6b5tb8klu", "Master. RAM", k8s, "gbyte*hour", "0.46", ""},

		"cascade-cpu":    madeUp(compute, regular+"Intel Cascade Lake, 100% vCPU", "core*hour", "1.31", ""),
		"cascade-ram":    madeUp(compute, regular+"Intel Cascade Lake, RAM", "gbyte*hour", "0.34", ""),
		"gpu":            madeUp(gpu, "GPU VM computing resources, NVIDIA Tesla V100, GPU", "gpu*hour", "174.5", ""),
		"gpu-cpu":        madeUp(gpu, "GPU VM computing resources, NVIDIA Tesla V100, 100% vCPU", "core*hour", "1.31", ""),
		"gpu-ram":        madeUp(gpu, "GPU VM computing resources, NVIDIA Tesla V100, RAM", "gbyte*hour", "0.34", ""),
		"STANDARD":       madeUp(storage, "Standard storage, used space", "gbyte*hour", "0.0033", "720"),
		"COLD":           madeUp(storage, "Cold storage, used space", "gbyte*hour", "0.00176", ""),
		"storage-egress": madeUp(storage, "Object Storage, outgoing traffic", "gbyte", "1.68", "100"),
		"invocations":    madeUp(service("Cloud Functions"), "Function invocations", "1m*request", "18.97", "1"),
		"function-time":  madeUp(service("Cloud Functions"), "Function execution time", "gbyte*hour", "6.48", "10"),
		"ydb":            madeUp(service("Managed Service for YDB"), "Serverless request units", "1m*request", "24.64", "1"),
		"registry":       madeUp(service("Container Registry"), "Registry storage", "gbyte*hour", "0.0046", ""),
		"logs":           madeUp(service("Cloud Logging"), "Log ingestion", "gbyte", "31.2", "5"),
		"tokens":         madeUp(service("AI Studio"), "Text generation, tokens", "1k*token", "0.41", ""),
		"support":        madeUp(service("Technical Support"), "Business support plan", "month", "9000", ""),
		"tracker":        madeUp(service("Tracker"), "Tracker, one user", "user*day", "18.7", ""),
	}
	for engine, s := range map[string]Service{
		"postgresql": {"dn2hmdmghr9j2odlvssi", "Managed Service for PostgreSQL"},
		"clickhouse": {"dn2220hr46dtogekm57v", "Managed Service for ClickHouse"},
		"redis":      {"dn2hb3vlkb6qfih0pgv6", "Managed Service for Valkey"},
		"mysql":      service("Managed Service for MySQL"),
		"mongodb":    service("Managed Service for MongoDB"),
		"kafka":      service("Managed Service for Apache Kafka"),
		"opensearch": service("Managed Service for OpenSearch"),
	} {
		name := s.Name[len("Managed Service for "):]
		skus[engine+"-cpu"] = madeUp(s, name+". Intel Ice Lake, 100% vCPU", "core*hour", "1.88", "")
		skus[engine+"-ram"] = madeUp(s, name+". Intel Ice Lake, RAM", "gbyte*hour", "0.51", "")
		skus[engine+"-network-ssd"] = madeUp(s, name+". Fast network storage (SSD)", "gbyte*hour", "0.0218", "")
		skus[engine+"-local-ssd"] = madeUp(s, name+". Fast local storage (SSD)", "gbyte*hour", "0.0218", "")
	}
	return skus
}()

// addPrices publishes each SKU with several price versions, so that taking the first, the last or the latest gives a wrong price.
func (e *Estate) addPrices() {
	for _, key := range slices.Sorted(maps.Keys(SKUs)) {
		s := SKUs[key]
		version := func(from time.Time, price decimal.Decimal) *billing.PricingVersion {
			rates := []*billing.Rate{{StartPricingQuantity: "0", UnitPrice: price.String(), Currency: "RUB"}}
			if s.Free != "" {
				rates[0].StartPricingQuantity = s.Free
				rates = append([]*billing.Rate{{StartPricingQuantity: "0", UnitPrice: "0", Currency: "RUB"}}, rates...)
			}
			return &billing.PricingVersion{
				Type: billing.PricingVersionType_STREET_PRICE, EffectiveTime: timestamppb.New(from),
				PricingExpressions: []*billing.PricingExpression{{Rates: rates}},
			}
		}
		earlier := time.Date(2023, 1, 1, 0, 0, 0, 0, Moscow)
		versions := []*billing.PricingVersion{version(time.Unix(0, 0), decimal.Zero), version(PriceRise, s.PriceOn(PriceRise)), version(earlier, s.PriceOn(earlier))}
		if key == "ip" {
			versions = append(versions, version(Midnight(e.Now).AddDate(0, 2, 0), s.PriceOn(PriceRise).Mul(decimal.New(11, -1))))
		}
		e.Add(&billing.Sku{Id: s.ID, Name: s.Name, ServiceId: s.Service.ID, PricingUnit: s.Unit, PricingVersions: versions})
		if e.Get(s.Service.ID) == nil {
			e.Add(&billing.Service{Id: s.Service.ID, Name: s.Service.Name})
		}
	}
}

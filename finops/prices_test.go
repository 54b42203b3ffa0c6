package finops

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"yclens/finops/period"
	"yclens/internal/op"
	"yclens/internal/testenv"
)

func priced(id, name, unit string, versions ...PriceVersion) Price {
	return Price{ID: id, Name: name, Unit: unit, Versions: versions}
}

// since takes a tier's start and price, as many times as there are tiers.
func since(date string, tiers ...string) PriceVersion {
	version := PriceVersion{From: day(date).Time().Add(-3 * time.Hour)}
	for i := 0; i < len(tiers); i += 2 {
		version.Tiers = append(version.Tiers, Tier{amountOf(tiers[i]), amountOf(tiers[i+1])})
	}
	return version
}

var (
	iceLakeCPU, iceLakeRAM = product{vmFamily, "standard-v3", "cpu100"}, product{vmFamily, "standard-v3", ramPart}
	cascadeCPU, cascadeRAM = product{vmFamily, "standard-v2", "cpu100"}, product{vmFamily, "standard-v2", ramPart}
	postgresCPU, ssd       = product{"postgresql", "standard-v3", "cpu100"}, product{vmFamily, "network-ssd", diskPart}
)

func unitOf(p product) string {
	if p.coreFraction() > 0 {
		return "core*hour"
	}
	return "gbyte*hour"
}

// priceList is a billing API in which the account main has a contract price, and second may not be read.
type priceList struct{ BillingAPI }

func (priceList) Prices(context.Context, *op.Call, string) ([]Price, error) {
	prices := []Price{
		priced(iceLakeCPU.sku(), "Вычислительные ресурсы обычной ВМ, Intel Ice Lake, 100% vCPU", "core*hour",
			since("2000-01-02", "0", "0"), since("2026-10-01", "0", "2"), since("2026-05-01", "0", "1.24"), since("2024-01-01", "0", "1")),
		priced(iceLakeRAM.sku(), "Вычислительные ресурсы обычной ВМ, Intel Ice Lake, RAM", "gbyte*hour", since("2026-05-01", "0", "0.33")),
		priced(ssd.sku(), "Быстрый диск (SSD)", "gbyte*hour", since("2026-05-01", "0", "0.0199")),
		priced("egress", "Исходящий трафик", "gbyte", since("2026-05-01", "0", "0", "100", "1.5", "1000", "1")),
		priced("coming", "Future product", "hour", since("2030-01-01", "0", "1")),
	}
	for text, price := range map[string]string{
		"preemptible standard-v3 cpu100": "0.3", "preemptible standard-v3 cpu20": "0.1", "preemptible standard-v3 ram": "0.1",
		"vm standard-v4a cpu100": "1.2", "vm standard-v4a ram": "0.3", "vm network-hdd disk": "0.005",
		"vm standard-v3-t4 cpu100": "1", "vm standard-v3-t4 ram": "0.5", "vm standard-v3-t4 gpu": "60",
		"postgresql standard-v3 cpu100": "2", "postgresql standard-v3 ram": "0.5", "postgresql network-ssd disk": "0.02",
		"kafka standard-v3 cpu100": "2", "kafka standard-v3 ram": "0.5", "storage cold space": "0.001", "storage cold get": "1",
	} {
		f := strings.Fields(text)
		p := product{f[0], f[1], f[2]}
		prices = append(prices, priced(p.sku(), p.sku(), unitOf(p), since("2026-05-01", "0", price)))
	}
	return prices, nil
}

func (l priceList) ContractPrices(ctx context.Context, call *op.Call, currency, account string) ([]Price, error) {
	if account != "id-main" {
		return nil, op.Errorf(op.UpstreamDenied, "no access")
	}
	prices, err := l.Prices(ctx, call, currency)
	zen4 := &prices[slices.IndexFunc(prices, func(p Price) bool { return p.ID == product{vmFamily, "standard-v4a", "cpu100"}.sku() })]
	own := since("2026-01-01", "0", "1")
	own.Contract = true
	zen4.Versions = append(zen4.Versions, own, since("2026-12-01", "0", "9"))
	return prices, err
}

func (priceList) HostClasses(context.Context, *op.Call, string) ([]HostClass, error) {
	return []HostClass{{"s3-c4-m16", 4, 16 << 30}, {"s3-c2-m8", 2, 8 << 30}, {"b9.odd", 2, 4 << 30}}, nil
}

// pricedCharges are of the four weeks that end on Sunday, 27 September 2026.
func pricedCharges() []charge {
	const weeks = "2026-08-31..2026-09-27"
	use := func(folder, resource string, p product, quantity, price string) charge {
		return charge{
			folder: folder, resource: resource, sku: p.family + " " + p.variant + " " + p.part, skuID: p.sku(), unit: unitOf(p),
			quantity: quantity, cost: amountOf(quantity).Mul(amountOf(price)).String(),
		}
	}
	covered, discounted := use("prod", "covered", iceLakeCPU, "48", "1.24"), use("lake", "archive", product{storageFamily, "standard", spacePart}, "10000", "0.003")
	covered.commitment, discounted.volume, discounted.grant = "-59.52", "-3", "-27"
	all := daily(weeks,
		use("dev", "always", iceLakeCPU, "96", "1.24"), use("dev", "always", iceLakeRAM, "192", "0.33"), use("dev", "its-disk", ssd, "2400", "0.0199"),
		use("qa", "nightly", iceLakeCPU, "8", "1.24"), covered, discounted,
		use("old", "fits", cascadeCPU, "96", "1.5"), use("old", "fits", cascadeRAM, "192", "0.4"),
		use("old", "six", cascadeCPU, "144", "1.5"), use("old", "six", cascadeRAM, "144", "0.4"),
		use("old", "tiny", product{vmFamily, "standard-v2", "cpu5"}, "48", "0.2"), use("old", "tiny", cascadeRAM, "24", "0.4"),
		charge{folder: "old", resource: "abroad", sku: "Regular VM computing resources, New, 100% vCPU", quantity: "48", cost: "100"},
		use("db", "network", postgresCPU, "48", "2"), use("db", "local", postgresCPU, "48", "2"), use("db", "local", product{"postgresql", "local-ssd", diskPart}, "2400", "0.02"),
		use("lake", "site", product{storageFamily, "standard", spacePart}, "1000", "0.003"), use("lake", "site", product{storageFamily, "standard", "get"}, "10", "0.4"))
	for _, c := range daily(weeks, use("qa", "office", iceLakeCPU, "20", "1.24")) {
		if weekday := c.day.Time().Weekday(); weekday != time.Saturday && weekday != time.Sunday {
			all = append(all, c)
		}
	}
	return append(all, charge{day: day("2026-09-27"), account: "second", folder: "lab", currency: "KZT", cost: "1"})
}

func TestPricesAndWhatIf(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-09-30", pricedCharges())
	for args, parts := range map[string][]string{
		`{"cores":4,"memory_gb":16,"disk_gb":50}`:             {"prices: list, 2026-09-30", "!billing export", "estimated total: 8089.20 RUB", "4|core*hour|1.24|3571.20|2 from 2026-10-01"},
		`{"disk_gb":100,"disk_type":"SSD"}`:                   {"estimated total: 1432.80 RUB"},
		`{"query":"egress traffic","quantity":100}`:           {"estimated total: 0.00 RUB", "0, 1.5 above 100, 1 above 1000"},
		`{"query":"egress traffic","quantity":500}`:           {"estimated total: 600.00 RUB"},
		`{"query":"цена исходящего трафика","quantity":1500}`: {"estimated total: 1850.00 RUB", "!no SKU has all"},
		`{"query":"ssd disk","quantity":10}`:                  {"estimated total: 143.28 RUB", "kept for 720 hours"},
		`{"query":"ice lake","quantity":1}`:                   {"matches: 2", "!estimated", "does not tell these apart"},
		`{"query":"satellite traffic","quantity":500}`:        {"Исходящий трафик", "!estimated", "!600.00", "Nothing is priced"},
		`{"query":"future product"}`:                          {"error: not_found"},
		`{"query":"postgres s3-c4-m16"}`:                      {"error: invalid_argument", "give host_class"},

		`{"cores":2,"memory_gb":2,"core_fraction":20,"preemptible":true}`:       {"estimated total: 288.00 RUB"},
		`{"cores":2,"memory_gb":2,"core_fraction":50}`:                          {"error: not_found", "!estimated"},
		`{"cores":2,"memory_gb":2,"core_fraction":5}`:                           {"error: invalid_argument"},
		`{"cores":4,"memory_gb":10}`:                                            {"error: invalid_argument", "cores=4 memory_gb=12; cores=4 memory_gb=8"},
		`{"cores":6,"memory_gb":12,"platform":"zen 4"}`:                         {"error: invalid_argument", "standard-v4a has no VM of that size"},
		`{"cores":2,"memory_gb":2,"platform":"standard-v4a","hosts":2}`:         {"estimated total: 3744.00 RUB", "core*hour|1 (contract)|2880.00", "!2026-12-01"},
		`{"cores":2,"memory_gb":2,"platform":"highfreq-v3","preemptible":true}`: {"has no preemptible VMs"},
		`{"platform":"T4"}`: {"size: standard-v3-t4 cores=4 memory_gb=16 gpus=1", "estimated total: 51840.00 RUB"},
		`{"gpus":1}`:        {"error: invalid_argument", "gpu-standard-v3"},

		`{"engine":"postgres","host_class":"s3-c4-m16","hosts":3,"disk_gb":100}`: {"size: 3 × postgresql s3-c4-m16", "estimated total: 38880.00 RUB", "!lacks"},
		`{"engine":"kafka","cores":2,"memory_gb":8,"hosts":3}`:                   {"estimated total: 17280.00 RUB", "lacks the disk", "Raft or ZooKeeper"},
		`{"engine":"postgresql","host_class":"s3-c4-m17"}`:                       {"error: invalid_argument", "s3-c4-m16"},
		`{"engine":"postgresql","host_class":"b9.odd"}`:                          {"error: not_found"},
		`{"host_class":"s3-c4-m16"}`:                                             {"error: invalid_argument", "postgresql"},

		`{"disk_gb":1,"account":"second"}`:                {"estimated total: 14.33 RUB", "Contract prices were not read"},
		`{"disk_gb":1,"account":"third"}`:                 {"error: invalid_argument"},
		`{"disk_gb":100,"disk_type":"ssd-nonreplicated"}`: {"error: invalid_argument", "disk_gb=186"},
		`{"cores":2}`:                      {"error: invalid_argument"},
		`{"hosts":2,"disk_gb":1}`:          {"error: invalid_argument"},
		`{"disk_gb":1,"disk_type":"tape"}`: {"error: invalid_argument"},
		`{"query":"ssd","disk_gb":1}`:      {"error: invalid_argument"},
		`{"quantity":1}`:                   {"error: invalid_argument"},
		`{}`:                               {"error: invalid_argument"},
	} {
		f.wantWithBilling(priceList{}, "cost_price", args, parts...)
	}
	f.on("2026-10-01").wantWithBilling(priceList{}, "cost_price", `{"query":"vcpu","quantity":1}`, "estimated total: 1440.00 RUB")
	f.as("dev").wantWithBilling(priceList{}, "cost_price", `{"cores":2,"memory_gb":2,"platform":"standard-v4a"}`, "estimated total: 2160.00 RUB", "!(contract)", "A limited role")

	whatIf := func(f fixture, change, folder string, parts ...string) {
		t.Helper()
		f.wantWithBilling(priceList{}, "cost_whatif", `{"period":"2026-08-31..2026-09-27","change":"`+change+`","filter":"folder=`+folder+`"}`, parts...)
	}
	// Each day 96 vCPU-hours fall from 1.24 to 0.3, and 192 GB-hours from 0.33 to 0.1.
	whatIf(f, "preemptible", "dev", "billed: 6444.48 RUB", "affected: 5107.20 RUB", "untouched: 1337.28 RUB", "estimated total: 3763.20 RUB",
		"always|standard-v3|5107.20|3763.20", "vm network-ssd disk|1337.28", "no SLA", "!complete", "!high")
	whatIf(f, "preemptible", "prod", "estimated total: -403.20 RUB", "estimated high: 1263.36 RUB", "A commitment covered 1666.56 RUB")
	whatIf(f, "preemptible", "lake", "estimated total: 0.00 RUB", "applies to nothing")
	whatIf(f, "hours:42", "dev", "estimated total: 3830.40 RUB")
	whatIf(f, "preemptible,hours:42", "dev", "estimated total: 4771.20 RUB")
	whatIf(f, "hours:42", "prod", "estimated total: 0.00 RUB", "estimated high: 1249.92 RUB")
	// One runs 28 hours a week, and the other 50.
	whatIf(f, "hours:40", "qa", "estimated total: 99.20 RUB", "office|standard-v3|496.00|99.20", "!nightly", "untouched: 277.76 RUB")
	whatIf(f, "hours:84", "db", "estimated total: 1344.00 RUB", "network|standard-v3|2688.00|1344.00", "local disks are billed")
	// The price of Ice Lake rises after the period.
	whatIf(f.on("2026-10-05"), "platform:standard-v3", "old", "estimated total: 2405.76 RUB", "not_priced: 3337.60 RUB", "complete: false",
		"tiny|vm standard-v2 cpu5|not offered|537.60", "unknown SKU|2800.00", "!(none)")
	whatIf(f, "platform:standard-v4a", "old", "fits|standard-v2|6182.40|1881.60", "estimated total: 1881.60 RUB", "six|vm standard-v2 cpu100|no such size|7660.80")
	whatIf(f.as("old"), "platform:standard-v4a", "old", "estimated total: 1344.00 RUB", "only_folders: old", "A limited role")
	whatIf(f.as("old"), "preemptible", "dev", "error: invalid_argument", "!always")
	whatIf(f, "platform:standard-v1", "dev", "no price|5107.20", "!estimated")
	whatIf(f, "disk:hdd", "dev", "estimated total: 1001.28 RUB", "its-disk|network-ssd|1337.28|1001.28")
	whatIf(f, "storage:COLD", "lake", "estimated total: 392.00 RUB", "archive|standard|756.00|504.00\nsite|standard|196.00|-112.00")
	for _, change := range []string{"", "cheaper", "hours:169", "hours:NaN", "hours:1,hours:2", "platform:z80", "disk:tape", "storage:warm", "preemptible:no"} {
		whatIf(f, change, "dev", "error: invalid_argument")
	}
}

func TestWeeklyHours(t *testing.T) {
	monday := day("2026-08-31")
	for name, c := range map[string]struct {
		hours []float64 // of each loaded day
		want  float64
	}{
		"created at noon and deleted at dawn": {[]float64{0, 12, 24, 6, 0, 0, 0}, 168},
		"weekdays, in one week":               {[]float64{10, 10, 10, 10, 10, 0, 0}, 50},
		"left on once":                        {[]float64{4, 4, 4, 4, 4, 4, 4, 24, 4, 4, 4, 4, 4, 4, 4}, 28},
		"created on a Monday":                 {[]float64{0, 0, 0, 0, 0, 0, 0, 24, 24, 24, 24, 24, 24, 24}, 168},
		"no finished day":                     {nil, 168},
	} {
		used, loaded := runtime{}, []period.Day(nil)
		for i, hours := range c.hours {
			if loaded = append(loaded, monday+period.Day(i)); hours > 0 {
				used[monday+period.Day(i)] = 8 * hours
			}
		}
		if got := used.weeklyHours(8, loaded); got != c.want {
			t.Errorf("%s: got %v hours, want %v", name, got, c.want)
		}
	}
}

func TestEverySizeHasItsSKUs(t *testing.T) {
	for platform, sizes := range platforms {
		for _, size := range sizes {
			vm := VM{Platform: platform, Cores: size.cores, CoreFraction: size.coreFraction, GPUs: size.gpus, MemoryGB: size.memoryGB}
			if slices.ContainsFunc(vm.Usages(), func(u Usage) bool { return u.SKU == "" }) {
				t.Fatalf("%s %s lacks a SKU", platform, size)
			}
		}
	}
	for platform, want := range map[string][]int64{"standard-v3": {2, 4, 8, 16, 32}, "standard-v4a": {4, 8, 16, 32}, "unknown": nil} {
		if got := (VM{Platform: platform, CoreFraction: 100, MemoryGB: 32}).CoreCounts(); !slices.Equal(got, want) {
			t.Errorf("32 GB on %s: got %v vCPUs, want %v", platform, got, want)
		}
	}
}

func TestProductsAreInTheRealPriceList(t *testing.T) {
	text, err := os.ReadFile(testenv.SharedPath(t, "data/prices/skus.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]string{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(line, "\t")
		names[fields[0]] = strings.ToLower(fields[4])
	}
	for id, p := range productOf {
		word := map[string]string{ramPart: "ram", gpuPart: "gpu", "cpu100": "cpu", "cpu50": "50% vcpu", "cpu20": "20% vcpu", "cpu5": " 5% vcpu"}[p.part]
		if name := names[id]; name == "" || !strings.Contains(name, word) || strings.Contains(name, "cvos") || strings.HasPrefix(name, "preemptible") != (p.family == preemptibleFamily) {
			t.Errorf("%v is %q", p, name)
		}
	}
}

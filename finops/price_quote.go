package finops

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// sizeArgs describe a VM, a disk or a database cluster that does not exist yet.
type sizeArgs struct {
	Cores        int     `json:"cores"`
	MemoryGB     float64 `json:"memory_gb"`
	CoreFraction int     `json:"core_fraction"`
	Preemptible  bool    `json:"preemptible"`
	Platform     string  `json:"platform"`
	GPUs         int     `json:"gpus"`
	Engine       string  `json:"engine"`
	HostClass    string  `json:"host_class"`
	Hosts        int     `json:"hosts"`
	DiskGB       float64 `json:"disk_gb"`
	DiskType     string  `json:"disk_type"`
	PublicIP     bool    `json:"public_ip"`
}

// An order is what would be billed for it.
type order struct {
	size   string // as it was understood
	usages []Usage
	notes  []string
}

func (d Deps) order(ctx context.Context, call *op.Call, in sizeArgs) (o order, err error) {
	family := vmFamily
	switch {
	case in.DiskType != "" && in.DiskGB == 0:
		return o, op.Invalid("disk_type needs disk_gb")
	case in.Engine != "" || in.HostClass != "":
		if family, err = parseEngine(in.Engine); err == nil {
			o, err = d.databaseHost(ctx, call, family, in)
		}
	case in != sizeArgs{DiskGB: in.DiskGB, DiskType: in.DiskType, PublicIP: in.PublicIP}:
		o, err = in.vm()
	}
	if err != nil {
		return o, err
	}
	if in.DiskGB > 0 {
		diskType, err := parseDiskType(family, cmp.Or(in.DiskType, "ssd"))
		if err != nil {
			return o, err
		}
		if step := diskStepGB[diskType]; step > 0 && math.Mod(in.DiskGB, step) != 0 {
			return o, op.Invalid("a %s disk is a multiple of %v GB", diskType, step).WithHint("The next size is disk_gb=%v.", math.Ceil(in.DiskGB/step)*step)
		}
		o.usages = append(o.usages, Usage{product{family, diskType, diskPart}.sku(), decimal.NewFromFloat(in.DiskGB)})
	}
	if in.PublicIP {
		o.usages = append(o.usages, Usage{publicIP(family).sku(), decimalOf(1)})
	}
	if hosts := max(in.Hosts, 1); family != vmFamily || hosts > 1 {
		o.size = fmt.Sprintf("%d × %s", hosts, o.size)
		o.usages = lists.Map(o.usages, func(u Usage) Usage { return Usage{u.SKU, u.Count.Mul(decimalOf(hosts))} })
	}
	return o, nil
}

func (in sizeArgs) vm() (o order, err error) {
	vm := VM{Cores: int64(in.Cores), MemoryGB: in.MemoryGB, CoreFraction: int64(cmp.Or(in.CoreFraction, 100)), GPUs: int64(in.GPUs), Preemptible: in.Preemptible}
	if vm.Platform, err = parsePlatform(cmp.Or(in.Platform, defaultPlatform)); err != nil {
		return o, err
	}
	switch {
	case hasGPUs(vm.Platform):
		// The number of GPUs decides the rest, or nearly so.
		vm.GPUs = max(vm.GPUs, 1)
		if at := slices.IndexFunc(platforms[vm.Platform], func(s vmSize) bool {
			return s.gpus == vm.GPUs && cmp.Or(vm.Cores, s.cores) == s.cores && cmp.Or(vm.MemoryGB, s.memoryGB) == s.memoryGB
		}); at >= 0 {
			vm.Cores, vm.MemoryGB = platforms[vm.Platform][at].cores, platforms[vm.Platform][at].memoryGB
		}
	case vm.GPUs > 0:
		return o, op.Invalid("gpus needs a platform that has them").WithHint("Use one of %s; or t4, v100 or a100.", strings.Join(variantsOf(vmFamily, gpuPart), ", "))
	case vm.Cores == 0 || vm.MemoryGB == 0:
		return o, op.Invalid("a VM needs both cores and memory_gb")
	}
	if !vm.exists() {
		return o, op.Invalid("%s has no VM of that size", vm.Platform).WithHint("The nearest are %s.", strings.Join(lists.Map(vm.nearestSizes(), vmSize.String), "; "))
	}
	if o.usages = vm.Usages(); o.usages[0].SKU == "" {
		return o, op.Invalid("%s has no preemptible VMs", vm.Platform)
	}
	o.size = vm.Platform + " " + vmSize{vm.CoreFraction, vm.Cores, vm.GPUs, vm.MemoryGB}.String()
	return o, nil
}

var (
	engines      = []string{"clickhouse", "kafka", "mongodb", "mysql", "opensearch", "postgresql", "redis"}
	engineNames  = map[string]string{"postgres": "postgresql", "pg": "postgresql", "valkey": "redis", "storedoc": "mongodb", "mongo": "mongodb"}
	coordinators = map[string]string{"clickhouse": "ClickHouse Keeper or ZooKeeper", "kafka": "Raft or ZooKeeper"}
)

func parseEngine(text string) (string, error) {
	name := strings.ToLower(text)
	return knownName("engine", text, cmp.Or(engineNames[name], name), engines)
}

// hostClassPrefix is a class's family, then its generation: s3, hm2, c4af.
var (
	hostClassPrefix     = regexp.MustCompile(`^([a-z]+)(\d[a-z]*)[.-]`)
	platformOfHostClass = map[string]string{
		"1": "standard-v1", "2": "standard-v2", "3": "standard-v3", "3f": "highfreq-v3", "4a": "standard-v4a", "4af": "highfreq-v4a",
	}
)

// products returns the class's vCPU and RAM. The API tells neither platform nor core fraction, so they are read from its id.
func (c HostClass) products(engine string) (cpu, ram product) {
	prefix := hostClassPrefix.FindStringSubmatch(c.ID)
	if prefix == nil {
		return cpu, ram
	}
	platform, fraction := platformOfHostClass[prefix[2]], int64(100)
	if prefix[1] == "b" { // burstable
		fraction = map[string]int64{"b2.medium": 50, "b3-c1-m4": 50}[c.ID]
	}
	return product{engine, platform, cpuPart(fraction)}, product{engine, platform, ramPart}
}

func (c HostClass) memoryGB() float64 { return float64(c.MemoryBytes) / (1 << 30) }

// databaseHost orders one host, of the named class or of the one with the given vCPUs and RAM.
func (d Deps) databaseHost(ctx context.Context, call *op.Call, engine string, in sizeArgs) (o order, err error) {
	if in.Preemptible || in.GPUs > 0 || in.CoreFraction != 0 {
		return o, op.Invalid("a database takes no preemptible, gpus or core_fraction")
	}
	platform, err := parsePlatform(cmp.Or(in.Platform, defaultPlatform))
	if err != nil {
		return o, err
	}
	classes, err := d.Billing.HostClasses(ctx, call, engine)
	if err != nil {
		return o, err
	}
	onPlatform := func(c HostClass) bool {
		cpu, _ := c.products(engine)
		return cpu.variant == platform && cpu.coreFraction() == 100
	}
	at := slices.IndexFunc(classes, func(c HostClass) bool {
		if in.HostClass == "" {
			return onPlatform(c) && c.Cores == int64(in.Cores) && c.memoryGB() == in.MemoryGB
		}
		return strings.EqualFold(c.ID, in.HostClass) && (in.Platform == "" || onPlatform(c)) &&
			cmp.Or(int64(in.Cores), c.Cores) == c.Cores && cmp.Or(in.MemoryGB, c.memoryGB()) == c.memoryGB()
	})
	if at < 0 {
		ids := lists.Map(lists.Filter(classes, func(c HostClass) bool { return in.HostClass != "" || onPlatform(c) }), func(c HostClass) string { return c.ID })
		like := cmp.Or(in.HostClass, fmt.Sprintf("s3-c%d-m%v", max(in.Cores, 2), cmp.Or(in.MemoryGB, 8)))
		return o, withNearest(op.Invalid("%s needs a host_class that it has, or the cores and memory_gb of one", engine), like, ids)
	}
	class := classes[at]
	cpu, ram := class.products(engine)
	if cpu.sku() == "" || ram.sku() == "" {
		return o, op.Errorf(op.NotFound, "the SKUs of %s are not known", class.ID).WithHint("Find them with query.")
	}
	o.size, o.usages = engine+" "+class.ID, []Usage{{cpu.sku(), decimal.NewFromInt(class.Cores)}, {ram.sku(), decimal.NewFromFloat(class.memoryGB())}}
	if in.DiskGB == 0 {
		o.notes = append(o.notes, "The total lacks the disk that every host needs: give disk_gb.")
	}
	if coordinators[engine] != "" && in.Hosts > 1 {
		o.notes = append(o.notes, fmt.Sprintf("The total lacks the three %s hosts that a replicated cluster may need; find them with query.", coordinators[engine]))
	}
	return o, nil
}

func quote(call *op.Call, currency string, o order, t tariff) (*op.Reply, error) {
	var total decimal.Decimal
	skus, amounts := make([]Price, len(o.usages)), make([]decimal.Decimal, len(o.usages))
	for i, usage := range o.usages {
		var listed bool
		if skus[i], amounts[i], listed = usage.MonthlyCost(t.prices, call.Now); !listed {
			return nil, op.Errorf(op.NotFound, "the price list in %s has no price for SKU %s", currency, usage.SKU).WithHint("Find the SKUs with query.")
		}
		total = total.Add(amounts[i])
	}
	column := NewAmountColumn(total)
	var rows [][]string
	for i, sku := range skus {
		current, next := sku.versionsAt(call.Now)
		rows = append(rows, []string{sku.Name, o.usages[i].Count.String(), sku.Unit, formatPrice(current), column.Cell(amounts[i]), formatNextPrice(next)})
	}
	if name := RemainderRow(0, column); name != "" {
		rows = append(rows, []string{name, "", "", "", FormatAmount(column.Remainder), ""})
	}
	reply := priceReply(call, currency, t, skus)
	reply.Fact("size", op.Text(o.size))
	reply.Estimate("total", op.Money{currency: FormatAmount(total)})
	reply.CompactTable(currency, []string{"sku", "count", "unit", "price", "amount", "next_price"}, rows)
	reply.Notes = append(reply.Notes, o.notes...)
	reply.Note("For a month of %d hours, without traffic, backups, licences or commitments.", HoursInMonth)
	return reply, nil
}

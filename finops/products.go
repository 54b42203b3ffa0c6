package finops

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"

	"yclens/internal/op"
	"yclens/internal/words"
)

// A product says what a SKU sells, so that its counterpart on another platform, disk type or storage class can be found.
type product struct {
	family  string // one of the families below, or a database engine
	variant string // a platform, a disk type or a storage class
	part    string // one of the parts below, cpuPart of a core fraction, or a kind of request to a bucket
}

const (
	vmFamily          = "vm"
	preemptibleFamily = "preemptible"
	storageFamily     = "storage"

	ramPart   = "ram"
	gpuPart   = "gpu"
	diskPart  = "disk"
	spacePart = "space" // in a bucket
)

func cpuPart(coreFraction int64) string { return "cpu" + strconv.FormatInt(coreFraction, 10) }

// coreFraction is zero unless the product is a vCPU.
func (p product) coreFraction() int64 {
	fraction, _ := strconv.ParseInt(strings.TrimPrefix(p.part, "cpu"), 10, 64)
	return fraction
}

// isCompute reports whether the product is billed only while its machine runs.
func (p product) isCompute() bool {
	return p.coreFraction() > 0 || p.part == ramPart || p.part == gpuPart
}

func (p product) isVMCompute() bool {
	return p.isCompute() && (p.family == vmFamily || p.family == preemptibleFamily)
}

// sku is empty if the cloud does not sell the product.
func (p product) sku() string { return productSKUs[p] }

func publicIP(family string) product { return product{family, "public", "ip"} }

//go:embed products.txt
var productsFile string

var productOf, productSKUs = func() (map[string]product, map[product]string) {
	products, skus := map[string]product{}, map[product]string{}
	for line := range words.Lines(productsFile) {
		fields := strings.Fields(line)
		for _, field := range fields[2:] {
			part, id, _ := strings.Cut(field, "=")
			products[id] = product{fields[0], fields[1], part}
			skus[products[id]] = id
		}
	}
	return products, skus
}()

// variantsOf returns the variants in which a family has a part.
func variantsOf(family, part string) (variants []string) {
	for p := range maps.Keys(productSKUs) {
		if p.family == family && p.part == part {
			variants = append(variants, p.variant)
		}
	}
	slices.Sort(variants)
	return variants
}

// SKUs that only cost_savings prices.
const (
	SnapshotSKU     = "dn2d7s257l01hsl9rc6d"
	ImageSKU        = "dn2gnu9gs67vf056r8dj"
	PublicIPSKU     = "dn229q5mnmp58t58tfel"
	IdleIPSKU       = "dn2nqa0nqffbhihsq2n5" // charged on top of PublicIPSKU
	BalancerUnitSKU = "dn2tadkmnr78hd4cp1l6"
)

// DiskSKUs are those of a VM's disks, by type.
var DiskSKUs = func() map[string]string {
	skus := map[string]string{}
	for _, diskType := range variantsOf(vmFamily, diskPart) {
		skus[diskType] = product{vmFamily, diskType, diskPart}.sku()
	}
	return skus
}()

// diskStepGB is the step of the sizes of the disk types that have one.
var diskStepGB = map[string]float64{"network-ssd-nonreplicated": 93, "network-ssd-io-m3": 93}

// parseDiskType accepts a family's disk types, with or without "network-".
func parseDiskType(family, text string) (string, error) {
	name := strings.ToLower(text)
	if name != "local-ssd" {
		name = "network-" + strings.TrimPrefix(name, "network-")
	}
	return knownName("disk type", text, name, variantsOf(family, diskPart))
}

// knownName returns name if it is known, and else an error about the text that it came from.
func knownName(what, text, name string, known []string) (string, error) {
	if !slices.Contains(known, name) {
		return "", op.Invalid("the %s cannot be %q", what, op.Shorten(text, 60)).WithHint("Use one of %s.", strings.Join(known, ", "))
	}
	return name, nil
}

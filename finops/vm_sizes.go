package finops

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// VM is what a virtual machine's price depends on.
type VM struct {
	Platform                  string
	Cores, CoreFraction, GPUs int64
	MemoryGB                  float64
	Preemptible               bool
}

// Usages returns the VM's vCPUs, then its RAM, then its GPUs if it has any. A SKU is empty if it is not known.
func (vm VM) Usages() []Usage {
	family := vmFamily
	if vm.Preemptible {
		family = preemptibleFamily
	}
	sku := func(part string) string { return product{family, vm.Platform, part}.sku() }
	usages := []Usage{{sku(cpuPart(vm.CoreFraction)), decimal.NewFromInt(vm.Cores)}, {sku(ramPart), decimal.NewFromFloat(vm.MemoryGB)}}
	if vm.GPUs > 0 {
		usages = append(usages, Usage{sku(gpuPart), decimal.NewFromInt(vm.GPUs)})
	}
	return usages
}

// CoreCounts returns, in ascending order, the numbers of vCPUs that the platform offers with the rest of the VM unchanged.
func (vm VM) CoreCounts() (counts []int64) {
	for _, s := range platforms[vm.Platform] {
		if s.coreFraction == vm.CoreFraction && s.gpus == vm.GPUs && s.memoryGB == vm.MemoryGB {
			counts = append(counts, s.cores)
		}
	}
	return counts
}

func (vm VM) exists() bool { return slices.Contains(vm.CoreCounts(), vm.Cores) }

// A vmSize is one size that a platform offers.
type vmSize struct {
	coreFraction, cores, gpus int64
	memoryGB                  float64
}

func (s vmSize) String() string {
	text := fmt.Sprintf("cores=%d memory_gb=%v", s.cores, s.memoryGB)
	if s.coreFraction < 100 {
		text += fmt.Sprintf(" core_fraction=%d", s.coreFraction)
	}
	if s.gpus > 0 {
		text += fmt.Sprintf(" gpus=%d", s.gpus)
	}
	return text
}

// nearestSizes returns the three sizes of the VM's platform that differ least from it.
func (vm VM) nearestSizes() []vmSize {
	apart := func(a, b float64) float64 { return math.Abs(math.Log((a + 1) / (b + 1))) }
	distance := func(s vmSize) float64 {
		return apart(float64(s.cores), float64(vm.Cores)) + apart(s.memoryGB, vm.MemoryGB) +
			apart(float64(s.coreFraction), float64(vm.CoreFraction)) + apart(float64(s.gpus), float64(vm.GPUs))
	}
	sizes := slices.SortedStableFunc(slices.Values(platforms[vm.Platform]), func(a, b vmSize) int { return cmp.Compare(distance(a), distance(b)) })
	return sizes[:min(3, len(sizes))]
}

const defaultPlatform = "standard-v3"

func hasGPUs(platform string) bool { return product{vmFamily, platform, gpuPart}.sku() != "" }

// platformNames are other names of platforms, without spaces and hyphens.
var platformNames = map[string]string{
	"broadwell": "standard-v1", "cascadelake": "standard-v2", "icelake": "standard-v3", "zen4": "standard-v4a",
	"v100": "gpu-standard-v2", "a100": "gpu-standard-v3", "gen2": "gpu-standard-v3i", "t4": "standard-v3-t4", "t4i": "standard-v3-t4i",
}

func parsePlatform(text string) (string, error) {
	id := strings.ToLower(text)
	name := strings.NewReplacer(" ", "", "-", "", "intel", "", "amd", "", "nvidia", "").Replace(id)
	return knownName("platform", text, cmp.Or(platformNames[name], id), slices.Sorted(maps.Keys(platforms)))
}

// platforms has the sizes in Compute Cloud's documentation, concepts/performance-levels and concepts/gpus, each core fraction's by vCPUs.
var platforms = func() map[string][]vmSize {
	steps := func(from, to, step float64) (all []float64) {
		for ; from <= to; from += step {
			all = append(all, from)
		}
		return all
	}
	// grid has each number of vCPUs with each amount of RAM for one, up to a total.
	grid := func(coreFraction int64, cores, gbPerCore []float64, maxGB float64) (sizes []vmSize) {
		for _, n := range cores {
			for _, gb := range gbPerCore {
				if n*gb <= maxGB {
					sizes = append(sizes, vmSize{coreFraction, int64(n), 0, n * gb})
				}
			}
		}
		return sizes
	}
	shared := func(coreFraction int64, maxPerCore float64) []vmSize {
		return grid(coreFraction, []float64{2, 4}, steps(0.5, maxPerCore, 0.5), 16)
	}
	upTo := func(cores float64) []float64 { return append(steps(2, 16, 2), steps(20, cores, 4)...) }
	gpu := func(gpus, cores int64, memoryGB float64) vmSize { return vmSize{100, cores, gpus, memoryGB} }
	t4 := []vmSize{gpu(1, 4, 16), gpu(1, 8, 32), gpu(1, 16, 64), gpu(1, 32, 128)}
	return map[string][]vmSize{
		"standard-v1": slices.Concat(shared(5, 2), shared(20, 4), grid(100, upTo(32), steps(1, 8, 1), 256)),
		"standard-v2": slices.Concat(grid(5, []float64{2, 4}, []float64{0.25, 0.5, 1, 1.5, 2}, 8), shared(20, 4), shared(50, 4),
			grid(100, upTo(80), steps(1, 16, 1), 1280)),
		"standard-v3": slices.Concat(shared(20, 4), shared(50, 4), grid(100, upTo(32), steps(1, 16, 1), 320), grid(100, steps(36, 96, 4), steps(1, 16, 1), 640)),
		"highfreq-v3": grid(100, upTo(56), steps(1, 16, 1), 448),
		"standard-v4a": slices.Concat(shared(20, 2), shared(50, 4),
			grid(100, []float64{2, 4, 8, 16, 32, 48, 64, 96, 128, 224, 256, 288}, []float64{1, 2, 4, 8}, 1792)),
		"highfreq-v4a": slices.Concat(shared(20, 2), shared(50, 4), grid(100, []float64{2, 4, 8, 16, 24, 32, 48, 80}, []float64{1, 2, 4, 8, 10, 12}, 960)),

		"gpu-standard-v1":  {gpu(1, 8, 96), gpu(2, 16, 192), gpu(4, 32, 384)},
		"gpu-standard-v2":  {gpu(1, 8, 48), gpu(2, 16, 96), gpu(4, 32, 192), gpu(8, 64, 384)},
		"gpu-standard-v3":  {gpu(1, 28, 119), gpu(2, 56, 238), gpu(4, 112, 476), gpu(8, 224, 952)},
		"gpu-standard-v3i": {gpu(1, 18, 144), gpu(2, 36, 288), gpu(4, 72, 576), gpu(8, 180, 1440)},
		"gpu-standard-v4":  {gpu(1, 22, 220), gpu(2, 44, 440), gpu(4, 88, 880), gpu(8, 180, 1800)},
		"standard-v3-t4":   t4,
		"standard-v3-t4i":  t4,
	}
}()

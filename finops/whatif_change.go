package finops

import (
	"slices"
	"strconv"
	"strings"

	"yclens/finops/commitment"
	"yclens/internal/op"
)

const hoursInWeek = 7 * 24

// A scenario is the changes of one what-if question. An empty field changes nothing.
type scenario struct {
	preemptible             bool
	platform, disk, storage string
	limitsHours             bool
	weeklyHours             float64
}

func parseScenario(changes op.List) (s scenario, err error) {
	const hint = "Use preemptible, platform:standard-v3, hours:50 (a week), disk:network-hdd or storage:cold, or several of them."
	var seen []string
	for _, change := range changes {
		kind, value, _ := strings.Cut(strings.ToLower(change), ":")
		kind, value = strings.TrimSpace(kind), strings.TrimSpace(value)
		if slices.Contains(seen, kind) {
			return s, op.Invalid("change has %s twice", kind).WithHint("Ask once for each.")
		}
		switch seen = append(seen, kind); {
		case kind == "preemptible" && value == "":
			s.preemptible = true
		case kind == "platform":
			s.platform, err = parsePlatform(value)
		case kind == "disk":
			s.disk, err = parseDiskType(vmFamily, value)
		case kind == "storage":
			s.storage, err = knownName("storage class", value, value, variantsOf(storageFamily, spacePart))
		case kind == "hours":
			s.limitsHours = true
			if s.weeklyHours, err = strconv.ParseFloat(value, 64); err != nil || !(s.weeklyHours >= 0 && s.weeklyHours <= hoursInWeek) {
				err = op.Invalid("hours must be a number from 0 to %d", hoursInWeek).WithHint("Ten hours on each weekday is hours:50.")
			}
		default:
			err = op.Invalid("change cannot be %q", op.Shorten(change, 60)).WithHint(hint)
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// instead returns what would be bought in place of a product, which may be the product itself.
func (s scenario) instead(p product) product {
	switch {
	case p.isVMCompute():
		if s.preemptible {
			p.family = preemptibleFamily
		}
		if s.platform != "" && hasGPUs(s.platform) == hasGPUs(p.variant) {
			p.variant = s.platform
		}
	case p.part == diskPart && s.disk != "":
		p.variant = s.disk
	case p.family == storageFamily && s.storage != "":
		p.variant = s.storage
	}
	return p
}

func (s scenario) touches(p product) bool { return s.instead(p) != p || s.limitsHours && p.isCompute() }

// mayTouch guesses from its name whether the scenario would change a SKU that is not a known product.
func (s scenario) mayTouch(name string) bool {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(name), text) })
	}
	compute := has("vcpu", " ram", "gpu") && !isCommittedName(name)
	return compute && (s.limitsHours || (s.preemptible || s.platform != "") && has("vm ", "vm\u00a0", "вм")) ||
		s.disk != "" && has("ssd", "hdd") && !has("file system", "файлов") ||
		s.storage != "" && has("data placement", "used space", "занятое место")
}

func isCommittedName(name string) bool {
	_, _, committed := commitment.ParseName(name)
	return committed
}

// risks says, in a line for each change, what is assumed and what is given up.
func (s scenario) risks() (notes []string) {
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(s.preemptible, "Assumes the same hours. A preemptible VM is stopped within 24 hours, may not start again at once, and has no SLA.")
	add(s.platform != "", "Assumes the same vCPUs, RAM and hours, though speed differs by platform. Each VM must be stopped to change it.")
	add(s.limitsHours, "Assumes VMs, database hosts and Kubernetes masters are stopped for the other hours. A static address costs more while its VM is stopped.")
	add(s.disk != "", "Assumes the same sizes. A disk changes type only as a copy, and its speed changes too.")
	add(diskStepGB[s.disk] > 0, "Sizes of that type are multiples of 93 GB; rounding up is not counted.")
	add(s.disk == "network-ssd-nonreplicated", "A non-replicated disk loses its data if its hardware fails.")
	add(s.storage != "", "Assumes all objects move and are read as often. Colder classes charge more for requests; free requests and the move itself are not counted.")
	add(s.storage == "ice", "Ice storage charges for 12 months, even if an object is deleted sooner.")
	return notes
}

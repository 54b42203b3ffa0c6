package bench

import (
	"fmt"
	"math"
	"os"
	"strings"
)

// PeakMB is a process's greatest resident size, or NaN where there is no /proc to tell it.
func PeakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	if _, err := fmt.Sscan(peak, &kilobytes); err != nil {
		return math.NaN()
	}
	return kilobytes / 1024
}

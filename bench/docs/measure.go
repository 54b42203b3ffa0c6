package docs

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"yclens/bench"
)

// usage is the time and memory that a piece of work took.
type usage struct {
	wall, cpu time.Duration
	peakMB    float64 // NaN where the system does not tell
}

func measure(work func() error) (usage, error) {
	debug.FreeOSMemory()
	// Linux then counts the peak from here.
	resetErr := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o200)
	start, startCPU := time.Now(), cpuTime()
	err := work()
	c := usage{wall: time.Since(start), cpu: cpuTime() - startCPU, peakMB: math.NaN()}
	if resetErr == nil {
		c.peakMB = bench.PeakMB(os.Getpid())
	}
	return c, err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// diskMB adds up the files below dir. Bleve may be merging, and remove some on the way.
func diskMB(dir string) (sum float64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			sum += float64(info.Size()) / (1 << 20)
		}
		return nil
	})
	return sum
}

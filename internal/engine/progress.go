package engine

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

const redrawInterval = 200 * time.Millisecond

func newBar(size int64, what string, out io.Writer) *progressbar.ProgressBar {
	return progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetDescription(what),
		progressbar.OptionShowBytes(size > 0),
		progressbar.OptionThrottle(redrawInterval),
		progressbar.OptionSetSpinnerChangeInterval(0), // the library's own timer races with Close
		progressbar.OptionClearOnFinish())
}

// spin shows that work of unknown size goes on, until stop is called.
func spin(what string, out io.Writer) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		spinner := newBar(-1, what, out)
		defer spinner.Close()
		for tick := time.Tick(redrawInterval); ; {
			select {
			case <-tick:
				_ = spinner.Add(1) // it is only a display
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

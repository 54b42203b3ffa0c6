// Package engine runs ClickHouse with nothing to install: chDB's library,
// loaded by a child copy of this program and reached over loopback HTTP.
//
// All processes that use one directory share one engine. They coordinate through
// these files in it:
//
//	owner.lock     held by the owner: the process that started the engine
//	endpoint.json  the address and password; absent while the engine starts or stops
//	busy.lock      shared by every statement, so that an owner that is closing can wait for them
//	data.lock      held by the engine itself, so that its successor can wait for it
package engine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	// drainTimeout is how long an owner that is closing waits for statements in progress.
	drainTimeout = 20 * time.Second
	// restartDelay keeps an engine that cannot run from being started in a tight loop.
	restartDelay = time.Second
)

// Parts are flushed to disk before an insert returns, so that a power cut
// cannot keep a later write and lose an earlier one.
const durableXML = `<merge_tree><fsync_after_insert>1</fsync_after_insert><fsync_part_directory>1</fsync_part_directory>` +
	`<min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge></merge_tree>`

var errClosed = errors.New("the embedded ClickHouse is closed")

// Endpoint is where the running engine listens. It changes with every start.
type Endpoint struct {
	Address  string `json:"address"`
	User     string `json:"user"`
	Password string `json:"password"`
	PID      int    `json:"pid"`
	// BoundedUser has the same password. An engine that an older yclens started has none.
	BoundedUser string `json:"bounded_user"`
}

// Shared is this process's handle on the engine of a directory. The engine is
// started by the first statement that finds none.
type Shared struct {
	dir      string
	progress io.Writer
	open     context.Context // ends with Close
	close    context.CancelFunc
	owning   sync.WaitGroup

	hangTimeout time.Duration

	mu     sync.Mutex
	latest *ownership // nil until this process first becomes the owner
}

// ownership is one period in which this process runs the engine. It ends with Close or with a failed start.
type ownership struct {
	ended chan struct{}
	err   error
}

// Open returns a handle on the engine in dir. A first download reports to progress.
func Open(dir string, progress io.Writer) (*Shared, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	open, closeHandle := context.WithCancel(context.Background())
	return &Shared{dir: dir, progress: progress, open: open, close: closeHandle, hangTimeout: hangTimeout}, nil
}

// Acquire returns the running engine, starting it if nobody has. Its owner will
// not stop it until release is called.
func (s *Shared) Acquire(ctx context.Context) (endpoint Endpoint, release func(), err error) {
	for {
		owned, err := s.tryToOwn()
		if err != nil {
			return Endpoint{}, nil, err
		}
		endpoint, release, err := s.join()
		if release != nil || err != nil {
			return endpoint, release, err
		}
		var ended chan struct{}
		if owned != nil {
			ended = owned.ended
		}
		select {
		case <-ended:
			return Endpoint{}, nil, owned.err
		case <-ctx.Done():
			return Endpoint{}, nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// tryToOwn makes this process the owner if there is none. It returns nil if another process is.
func (s *Shared) tryToOwn() (*ownership, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil {
		return nil, errClosed
	}
	if s.latest != nil {
		select {
		case <-s.latest.ended:
		default:
			return s.latest, nil
		}
	}
	lock := s.lock("owner.lock")
	if ok, err := lock.TryLock(); !ok {
		return nil, err
	}
	s.removeEndpoint() // an owner that was killed may have left the file
	owned := &ownership{ended: make(chan struct{})}
	s.latest = owned
	s.owning.Go(func() {
		defer close(owned.ended)
		defer lock.Close()
		owned.err = s.supervise()
	})
	return owned, nil
}

// join registers a statement with the running engine. It returns no release if none is running.
func (s *Shared) join() (endpoint Endpoint, release func(), err error) {
	busy := s.lock("busy.lock")
	if ok, err := busy.TryRLock(); !ok {
		return Endpoint{}, nil, err
	}
	release = func() { _ = busy.Close() }
	text, err := os.ReadFile(s.endpointPath())
	if err == nil {
		err = json.Unmarshal(text, &endpoint)
	}
	if err == nil {
		return endpoint, release, nil
	}
	release()
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return Endpoint{}, nil, err
}

// supervise keeps an engine running until Close, or until one fails to start.
func (s *Shared) supervise() error {
	library, err := FindLibrary(s.open, s.progress)
	if err != nil {
		return err
	}
	for {
		process, err := s.start(library)
		if err != nil {
			return err
		}
		go process.killIfHung(s.hangTimeout)
		earliestRestart := time.After(restartDelay)
		select {
		case <-s.open.Done():
			s.drainAndStop(process)
			return errClosed
		case <-process.done:
			s.removeEndpoint()
			slog.Warn("the embedded ClickHouse died; restarting it", "status", process.cmd.ProcessState.String())
		}
		select {
		case <-s.open.Done():
			return errClosed
		case <-earliestRestart:
		}
	}
}

func (s *Shared) start(library string) (*Process, error) {
	spec := Spec{Library: library, Dir: s.dir, Password: rand.Text(), ExtraConfig: durableXML}
	var (
		process *Process
		err     error
	)
	for range 2 { // another program can take the port before the engine does
		if spec.HTTPPort, err = FreePort(); err != nil {
			return nil, err
		}
		if process, err = Start(s.open, spec); err == nil || s.open.Err() != nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(Endpoint{Loopback(spec.HTTPPort), User, spec.Password, process.cmd.Process.Pid, boundedUser})
	if err == nil {
		err = renameio.WriteFile(s.endpointPath(), text, 0o600, renameio.WithTempDir(s.dir))
	}
	if err != nil {
		process.Stop()
		return nil, err
	}
	return process, nil
}

// drainAndStop makes new statements wait for the next owner, lets those in progress finish, and stops the engine.
func (s *Shared) drainAndStop(process *Process) {
	s.removeEndpoint()
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	busy := s.lock("busy.lock")
	_, _ = busy.TryLockContext(ctx, pollInterval)
	defer busy.Close()
	process.Stop()
}

// Close ends this process's use of the engine. If it is the owner, the next
// statement of any other process starts a new one.
func (s *Shared) Close() {
	s.mu.Lock()
	s.close()
	s.mu.Unlock()
	s.owning.Wait()
}

func (s *Shared) removeEndpoint()               { _ = os.Remove(s.endpointPath()) }
func (s *Shared) endpointPath() string          { return filepath.Join(s.dir, "endpoint.json") }
func (s *Shared) lock(name string) *flock.Flock { return flock.New(filepath.Join(s.dir, name)) }

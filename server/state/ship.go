package state

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/gofrs/flock"
	"github.com/segmentio/encoding/json"
	"golang.org/x/sync/semaphore"

	"yclens/internal/clickhouse"
	"yclens/internal/op"
	"yclens/policy"
)

const (
	shipInterval = time.Second
	shipTimeout  = time.Minute
	// lastShipTimeout is how long a stopping process tries. What is left is shipped by the next one.
	lastShipTimeout = 3 * time.Second

	// One insert takes files up to either limit.
	maxBatchFiles = 200
	maxBatchBytes = 8 << 20
)

// AuditConfig sets how long the audit is kept. Start from DefaultAuditConfig.
type AuditConfig struct {
	RetentionDays int `yaml:"retention_days"`
}

// DefaultAuditConfig returns the settings that apply unless configured.
func DefaultAuditConfig() AuditConfig { return AuditConfig{RetentionDays: 90} }

// Validate reports the first setting that cannot work.
func (c AuditConfig) Validate() error {
	if c.RetentionDays < 1 || c.RetentionDays > 36500 {
		return errors.New("retention_days must be from 1 to 36500")
	}
	return nil
}

// Audit moves the lines of an audit folder into ClickHouse, and queries them there.
type Audit struct {
	db       *clickhouse.DB
	log      *policy.AuditLog
	config   AuditConfig
	shipping *semaphore.Weighted
	// shipLag is how long a record can take to arrive from a healthy replica.
	shipLag time.Duration
}

// NewAudit returns the audit behind this process's log. It dials nothing.
func NewAudit(db *clickhouse.DB, log *policy.AuditLog, config AuditConfig) *Audit {
	return &Audit{db: db, log: log, config: config, shipping: semaphore.NewWeighted(1), shipLag: 2 * shipInterval}
}

// Run ships every second, and drops expired days every hour, until ctx ends. Then it ships once more.
func (a *Audit) Run(ctx context.Context) {
	var expiring sync.WaitGroup
	expiring.Go(func() { repeat(ctx, time.Hour, shipTimeout, "drop expired audit records", a.Expire) })
	repeat(ctx, shipInterval, shipTimeout, "ship the audit to ClickHouse", a.Ship)
	expiring.Wait()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastShipTimeout)
	defer cancel()
	if err := a.Ship(last); err != nil {
		slog.Warn("audit records stay in their folder until the next start", "folder", a.log.Dir, "error", err)
	}
}

// Ship stores this process's records so far, and those that ended processes left behind.
func (a *Audit) Ship(ctx context.Context) error {
	if err := a.shipping.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.shipping.Release(1)
	// The backlog goes first, so that an outage does not add a new file every second.
	if err := a.shipFinished(ctx); err != nil {
		return err
	}
	if err := a.log.Rotate(); err != nil {
		return err
	}
	return a.shipFinished(ctx)
}

func (a *Audit) shipFinished(ctx context.Context) error {
	entries, err := os.ReadDir(a.log.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var files batch
	defer files.release()
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), policy.AuditFileSuffix) {
			continue
		}
		if err := files.add(filepath.Join(a.log.Dir, entry.Name())); err != nil {
			return err
		}
		if len(files.locks) >= maxBatchFiles || len(files.lines) >= maxBatchBytes {
			if err := a.send(ctx, &files); err != nil {
				return err
			}
		}
	}
	return a.send(ctx, &files)
}

// batch is the lines of some finished files, which it keeps locked.
type batch struct {
	locks []*flock.Flock
	lines []byte
}

// add adds a file, unless another process is writing or shipping it.
func (b *batch) add(path string) error {
	file := flock.New(path, flock.SetFlag(os.O_RDONLY))
	locked, err := file.TryLock()
	if locked {
		b.locks = append(b.locks, file)
		var content []byte
		content, err = os.ReadFile(path)
		// An incomplete last line belongs to a call that was never answered.
		b.lines = append(b.lines, content[:bytes.LastIndexByte(content, '\n')+1]...)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (b *batch) release() {
	for _, file := range b.locks {
		_ = file.Close()
	}
	*b = batch{}
}

// send removes files only once they are stored. A crash in between stores them twice, which queries allow for.
func (a *Audit) send(ctx context.Context, files *batch) error {
	defer files.release()
	if len(files.lines) > 0 {
		if err := a.insert(ctx, files.lines); err != nil {
			return err
		}
	}
	for _, file := range files.locks {
		if err := os.Remove(file.Path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (a *Audit) insert(ctx context.Context, lines []byte) error {
	if err := migrate(ctx, a.db); err != nil {
		return err
	}
	ctx = ch.Context(ctx, ch.WithSettings(ch.Settings{"max_partitions_per_insert_block": 0})) // a backlog can span many days
	rows, err := a.db.PrepareBatch(ctx, "INSERT INTO audit ("+auditColumns+")")
	if err != nil {
		return err
	}
	defer rows.Close()
	for line := range bytes.Lines(lines) {
		var r policy.AuditRecord
		if err := json.Unmarshal(line, &r); err != nil {
			slog.Error("an audit line is damaged and cannot be stored", "line", op.Shorten(string(line), 2000))
			continue
		}
		err := rows.Append(r.CallID, r.Time, r.Token, r.TokenID, r.User, r.Conversation, r.Via, r.Operation,
			string(r.Arguments), string(r.Decision), r.ApprovedBy, r.Outcome, r.Error, string(r.Cache), r.Micros)
		if err != nil {
			return err
		}
	}
	return rows.Send()
}

// Expire drops the whole UTC days that are past the retention.
func (a *Audit) Expire(ctx context.Context) error {
	if err := migrate(ctx, a.db); err != nil {
		return err
	}
	var expired []struct {
		Day uint32 `ch:"day"`
	}
	// Subtracting a long retention from today would wrap around to the future, and expire everything.
	err := a.db.Select(ctx, &expired,
		"SELECT DISTINCT toYYYYMMDD(time) AS day FROM audit WHERE dateDiff('day', time, now(), 'UTC') > ?", a.config.RetentionDays)
	for _, row := range expired {
		err = errors.Join(err, a.db.ExecEach(ctx, "ALTER TABLE "+a.db.Local("audit")+" DROP PARTITION ?", row.Day))
	}
	return err
}

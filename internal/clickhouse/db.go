// Package clickhouse connects to the embedded engine, a server or a cluster,
// and keeps their schemas up to date.
package clickhouse

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/sync/semaphore"

	"yclens/internal/engine"
	"yclens/internal/fair"
)

const (
	embeddedDatabase = "yclens"
	maxConnections   = 16
	// idleTimeout is shorter than a server's keep-alive, so that no write is sent on a connection being closed.
	idleTimeout = 2 * time.Second
)

// DB is a connection pool. Its methods are the driver's, with outages reported
// as IsOutage errors. A read that finds the connection broken is tried again;
// a write is not, unless the caller wraps it in Retry.
//
// A read that belongs to a call (see package fair) waits for a slot and stops when the call ends.
// Close its rows before starting another, or the two may wait for each other.
type DB struct {
	Layout
	conn    driver.Conn
	options ch.Options
	engine  *engine.Shared // nil for a server
	nodes   []driver.Conn  // one for each host of a cluster; otherwise conn
	queue   *fair.Queue

	migrating *semaphore.Weighted
	schema    atomic.Pointer[schemaState]
}

// Open prepares a pool and dials nothing. With no DSN it uses the embedded
// engine in engineDir, whose first download reports to progress.
func Open(config Config, engineDir string, progress io.Writer) (*DB, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	db := &DB{Layout: Layout{cluster: config.Cluster, replicas: max(config.Replicas, 1)}, migrating: semaphore.NewWeighted(1)}
	db.schema.Store(&schemaState{})
	options := &ch.Options{
		Protocol: ch.HTTP,
		Addr:     []string{"embedded"},
		Auth:     ch.Auth{Database: embeddedDatabase},
		Settings: ch.Settings{},
	}
	var err error
	if config.DSN == "" {
		db.queue = fair.NewQueue(embeddedSlots)
		db.engine, err = engine.Open(engineDir, progress)
	} else {
		db.queue = fair.NewQueue(serverSlots)
		options, err = config.serverOptions()
	}
	if err != nil {
		return nil, err
	}
	maps.Copy(options.Settings, config.exactSettings())
	options.TransportFunc = db.transport
	if options.MaxOpenConns == 0 {
		options.MaxOpenConns, options.MaxIdleConns = maxConnections, maxConnections
	}
	db.options = *options
	return db, db.connect()
}

func (db *DB) transport(base *http.Transport) (http.RoundTripper, error) {
	if db.engine != nil {
		return callTransport{db.engine.Transport(base)}, nil
	}
	base.IdleConnTimeout = idleTimeout
	return callTransport{base}, nil
}

func (db *DB) connect() (err error) {
	if db.conn, err = ch.Open(&db.options); err != nil {
		return err
	}
	if db.cluster == "" {
		db.nodes = []driver.Conn{db.conn}
		return nil
	}
	for i := range db.options.Addr {
		node, err := ch.Open(db.nodeOptions(i))
		if err != nil {
			return err
		}
		db.nodes = append(db.nodes, node)
	}
	return nil
}

func (db *DB) nodeOptions(node int) *ch.Options {
	options := db.options
	if db.cluster != "" {
		options.Addr = options.Addr[node : node+1]
	}
	return &options
}

// Close closes the pool and lets go of the embedded engine.
func (db *DB) Close() error {
	err := db.conn.Close()
	if db.cluster != "" {
		for _, node := range db.nodes {
			err = errors.Join(err, node.Close())
		}
	}
	if db.engine != nil {
		db.engine.Close()
	}
	return err
}

// Embedded reports whether the engine is the embedded one.
func (db *DB) Embedded() bool { return db.engine != nil }

// Location names the hosts and the database, without credentials.
func (db *DB) Location() string {
	return strings.Join(db.options.Addr, ",") + "/" + db.options.Auth.Database
}

// Ping checks that the server answers.
func (db *DB) Ping(ctx context.Context) error {
	return db.read(ctx, func() error { return db.conn.Ping(ctx) })
}

// Select reads all rows into a slice of structs with `ch` tags.
func (db *DB) Select(ctx context.Context, dest any, query string, args ...any) error {
	ctx, release, err := db.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	return db.read(ctx, func() error { return db.conn.Select(ctx, dest, query, args...) })
}

// Query streams rows. Close them, and check their Err: a result can break off.
func (db *DB) Query(ctx context.Context, query string, args ...any) (driver.Rows, error) {
	ctx, release, err := db.acquire(ctx)
	if err != nil {
		return nil, err
	}
	var result driver.Rows
	err = db.read(ctx, func() (err error) {
		result, err = db.conn.Query(ctx, query, args...)
		return err
	})
	if err != nil {
		release()
		return nil, err
	}
	return &rows{Rows: result, ctx: ctx, release: release}, nil
}

// QueryRow reads one row. The query ends when the row is scanned.
func (db *DB) QueryRow(ctx context.Context, query string, args ...any) driver.Row {
	result, err := db.Query(ctx, query, args...)
	return row{result, err}
}

// Exec runs a statement on one host.
func (db *DB) Exec(ctx context.Context, query string, args ...any) error {
	return classifyIn(ctx, db.conn.Exec(ctx, query, args...))
}

// ExecEach runs a statement on every host of a cluster, or on the one server.
// It is for changing Local tables, and the statement must be harmless to repeat.
func (db *DB) ExecEach(ctx context.Context, query string, args ...any) error {
	for _, node := range db.nodes {
		if err := node.Exec(ctx, query, args...); err != nil {
			return classifyIn(ctx, err)
		}
	}
	return nil
}

// PrepareBatch begins an insert. Its rows are readable once Send returns.
func (db *DB) PrepareBatch(ctx context.Context, query string, options ...driver.PrepareBatchOption) (driver.Batch, error) {
	var result driver.Batch
	err := db.read(ctx, func() (err error) {
		result, err = db.conn.PrepareBatch(ctx, query, options...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return batch{result}, nil
}

// InsertStructs inserts structs with `ch` tags in one block. The table's name may be followed by a list of columns.
func InsertStructs[T any](ctx context.Context, db *DB, table string, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	batch, err := db.PrepareBatch(ctx, "INSERT INTO "+table)
	if err != nil {
		return err
	}
	defer batch.Close()
	for i := range rows {
		if err := batch.AppendStruct(&rows[i]); err != nil {
			return err
		}
	}
	return batch.Send()
}

// InsertFormat inserts data that is already in one of ClickHouse's formats. It needs HTTP.
func (db *DB) InsertFormat(ctx context.Context, format, query string, data io.Reader) error {
	return classifyIn(ctx, db.conn.InsertFormat(ctx, format, query, data))
}

// rows holds its query's slot until it is closed.
type rows struct {
	driver.Rows
	ctx     context.Context
	release func()
	closed  bool
	err     error // once closed
}

func (r *rows) Err() error {
	if r.closed {
		return r.err
	}
	return classifyIn(r.ctx, r.Rows.Err())
}

func (r *rows) Close() error {
	if !r.closed {
		r.closed, r.err = true, classifyIn(r.ctx, cmp.Or(r.Rows.Close(), r.Rows.Err()))
		r.release()
	}
	return r.err
}

type row struct {
	rows driver.Rows
	err  error
}

func (r row) Err() error             { return r.err }
func (r row) Scan(dest ...any) error { return r.scan(func() error { return r.rows.Scan(dest...) }) }
func (r row) ScanStruct(dest any) error {
	return r.scan(func() error { return r.rows.ScanStruct(dest) })
}

func (r row) scan(scan func() error) error {
	if r.err != nil {
		return r.err
	}
	err := sql.ErrNoRows
	if r.rows.Next() {
		err = scan()
	}
	return cmp.Or(r.rows.Close(), err)
}

type batch struct{ driver.Batch }

func (b batch) Send() error  { return classify(b.Batch.Send()) }
func (b batch) Flush() error { return classify(b.Batch.Flush()) }

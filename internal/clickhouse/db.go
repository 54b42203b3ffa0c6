// Package clickhouse connects to the embedded engine, a server or a cluster,
// and keeps their schemas up to date.
package clickhouse

import (
	"context"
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
type DB struct {
	Layout
	conn    driver.Conn
	options ch.Options
	engine  *engine.Shared // nil for a server
	nodes   []driver.Conn  // one for each host of a cluster; otherwise conn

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
		db.engine, err = engine.Open(engineDir, progress)
	} else {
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
		return db.engine.Transport(base), nil
	}
	base.IdleConnTimeout = idleTimeout
	return base, nil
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
	return db.read(ctx, func() error { return db.conn.Select(ctx, dest, query, args...) })
}

// Query streams rows. Close them, and check their Err: a result can break off.
func (db *DB) Query(ctx context.Context, query string, args ...any) (driver.Rows, error) {
	var result driver.Rows
	err := db.read(ctx, func() (err error) {
		result, err = db.conn.Query(ctx, query, args...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return rows{result}, nil
}

// QueryRow reads one row.
func (db *DB) QueryRow(ctx context.Context, query string, args ...any) driver.Row {
	var result driver.Row
	_ = db.read(ctx, func() error {
		result = db.conn.QueryRow(ctx, query, args...)
		return result.Err()
	})
	return row{result}
}

// Exec runs a statement on one host.
func (db *DB) Exec(ctx context.Context, query string, args ...any) error {
	return classify(db.conn.Exec(ctx, query, args...))
}

// ExecEach runs a statement on every host of a cluster, or on the one server.
// It is for changing Local tables, and the statement must be harmless to repeat.
func (db *DB) ExecEach(ctx context.Context, query string, args ...any) error {
	for _, node := range db.nodes {
		if err := node.Exec(ctx, query, args...); err != nil {
			return classify(err)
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

// InsertFormat inserts data that is already in one of ClickHouse's formats. It needs HTTP.
func (db *DB) InsertFormat(ctx context.Context, format, query string, data io.Reader) error {
	return classify(db.conn.InsertFormat(ctx, format, query, data))
}

type rows struct{ driver.Rows }

func (r rows) Err() error   { return classify(r.Rows.Err()) }
func (r rows) Close() error { return classify(r.Rows.Close()) }

type row struct{ driver.Row }

func (r row) Err() error                { return classify(r.Row.Err()) }
func (r row) Scan(dest ...any) error    { return classify(r.Row.Scan(dest...)) }
func (r row) ScanStruct(dest any) error { return classify(r.Row.ScanStruct(dest)) }

type batch struct{ driver.Batch }

func (b batch) Send() error  { return classify(b.Batch.Send()) }
func (b batch) Flush() error { return classify(b.Batch.Flush()) }

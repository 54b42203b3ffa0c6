package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"

	"yclens/internal/op"
)

// Migration is one version of a component's schema: statements for every host.
// Each must be harmless to repeat (IF NOT EXISTS), because two processes may
// run it at once and an interrupted one is run again from its start.
type Migration func(Layout) []string

// Every host has its own copy, so reading it needs no other host.
const createVersions = `CREATE TABLE IF NOT EXISTS schema_versions
	(component String, version UInt32, layout String, store String) ENGINE = MergeTree ORDER BY component`

type schemaState struct {
	versions map[string]int
	identity string
}

// Migrate brings a component's tables up to date; version N is the Nth migration.
// An up-to-date schema costs one query for all components. Call it before any
// other statement: it also creates the database.
func (db *DB) Migrate(ctx context.Context, component string, migrations ...Migration) error {
	if db.schema.Load().versions[component] == len(migrations) {
		return nil
	}
	if err := db.migrating.Acquire(ctx, 1); err != nil {
		return err
	}
	defer db.migrating.Release(1)
	if err := db.awaitEngine(ctx); err != nil {
		return err
	}
	if err := db.readSchema(ctx); err != nil {
		return err
	}
	switch stored := db.schema.Load().versions[component]; {
	case stored > len(migrations):
		return fmt.Errorf("the %s tables are of version %d, and this yclens knows only version %d: upgrade yclens", component, stored, len(migrations))
	case stored < len(migrations):
		if err := db.upgrade(ctx, component, stored, migrations); err != nil {
			return fmt.Errorf("create or upgrade the %s tables: %w", component, err)
		}
		return db.readSchema(ctx)
	}
	return nil
}

// Identity tells this store from any other, for cache keys. It is the same in
// all processes and across restarts, and is known once Migrate has succeeded.
func (db *DB) Identity() string { return db.schema.Load().identity }

// awaitEngine waits outside the driver's dial timeout, which a first download would exceed.
func (db *DB) awaitEngine(ctx context.Context) error {
	if db.engine == nil {
		return nil
	}
	_, release, err := db.engine.Acquire(ctx)
	switch {
	case err == nil:
		release()
		return nil
	case ctx.Err() != nil:
		return outage{err}
	}
	// No outage: waiting will not bring a missing library.
	return op.Errorf(op.Unavailable, "%v", err).WithHint("Retry only once that is put right.")
}

func (db *DB) readSchema(ctx context.Context) error {
	var applied []struct {
		Component string `ch:"component"`
		Version   uint32 `ch:"version"`
		Layout    string `ch:"layout"`
		Store     string `ch:"store"`
	}
	err := db.Select(ctx, &applied, "SELECT component, version, layout, store FROM schema_versions")
	if err != nil && !hasCode(err, proto.ErrUnknownDatabase) && !hasCode(err, proto.ErrUnknownTable) {
		return err
	}
	state := schemaState{versions: map[string]int{}}
	for _, row := range applied {
		// With another layout the same names would reach only a part of the rows.
		if row.Layout != db.describe() {
			return fmt.Errorf("the tables were created with %s, but the settings say %s: restore the settings or use a new database", row.Layout, db.describe())
		}
		state.versions[row.Component] = max(state.versions[row.Component], int(row.Version))
		state.identity = row.Store
	}
	db.schema.Store(&state)
	return nil
}

func (l Layout) describe() string {
	if l.cluster == "" {
		return "no cluster"
	}
	return fmt.Sprintf("cluster %s, replicas %d", l.cluster, l.replicas)
}

func (db *DB) upgrade(ctx context.Context, component string, stored int, migrations []Migration) error {
	identity, err := db.prepareHosts(ctx)
	if err != nil {
		return err
	}
	identity = cmp.Or(db.Identity(), identity)
	for _, migration := range migrations[stored:] {
		for _, statement := range migration(db.Layout) {
			if err := db.ExecEach(ctx, statement); err != nil {
				return err
			}
		}
	}
	return db.ExecEach(ctx, "INSERT INTO schema_versions VALUES (?, ?, ?, ?)", component, len(migrations), db.describe(), identity)
}

// prepareHosts gives every host the database and the version table. It returns
// an identity that racing processes agree on, as the servers chose it.
func (db *DB) prepareHosts(ctx context.Context) (identity string, err error) {
	ids := make([]string, len(db.nodes))
	for i, node := range db.nodes {
		err := node.Exec(ctx, createVersions)
		if hasCode(err, proto.ErrUnknownDatabase) {
			if err = db.createDatabase(ctx, i); err == nil {
				err = node.Exec(ctx, createVersions)
			}
		}
		if err == nil {
			err = node.QueryRow(ctx, "SELECT toString(uuid) FROM system.tables WHERE database = currentDatabase() AND name = 'schema_versions'").Scan(&ids[i])
		}
		if err != nil {
			return "", classify(err)
		}
	}
	return slices.Min(ids), db.checkCluster(ctx)
}

func (db *DB) createDatabase(ctx context.Context, node int) error {
	options := db.nodeOptions(node)
	options.Auth.Database = ""
	conn, err := ch.Open(options)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+db.options.Auth.Database+"`")
}

// checkCluster refuses settings under which a host would miss tables or rows.
func (db *DB) checkCluster(ctx context.Context) error {
	if db.cluster == "" {
		if len(db.options.Addr) > 1 {
			return fmt.Errorf("the dsn lists %d hosts, each of which would hold other data: set cluster", len(db.options.Addr))
		}
		return nil
	}
	var hosts, shards uint64
	err := db.QueryRow(ctx, "SELECT count(), uniqExact(shard_num) FROM system.clusters WHERE cluster = ?", db.cluster).Scan(&hosts, &shards)
	switch {
	case err != nil:
		return err
	case hosts == 0:
		return fmt.Errorf("the server knows no cluster %q: see SELECT cluster FROM system.clusters", db.cluster)
	case int(hosts) != len(db.nodes):
		return fmt.Errorf("cluster %s has %d hosts and the dsn lists %d: list them all, separated by commas", db.cluster, hosts, len(db.nodes))
	case int(hosts) != int(shards)*db.replicas:
		return fmt.Errorf("cluster %s has %d hosts in %d shards, which does not match replicas: %d", db.cluster, hosts, shards, db.replicas)
	}
	return nil
}

package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"yclens/internal/clickhouse"
	"yclens/internal/engine"
)

const clusterName = "shards"

// HTTP returns the settings of a new database, reached over HTTP. The engine
// behind it is shared by the package's tests and ends with them.
func HTTP(t testing.TB) clickhouse.Config {
	t.Helper()
	spec := sharedCluster(t, 1).specs[0]
	return clickhouse.Config{DSN: dsn("http", spec, engine.Loopback(spec.HTTPPort), newDatabaseName())}
}

// Native is like HTTP, over the native protocol.
func Native(t testing.TB) clickhouse.Config {
	t.Helper()
	return clickhouse.Config{DSN: sharedCluster(t, 1).Config(t).DSN}
}

// Sharded is like Native, on a two-shard cluster. To stop a shard, use NewCluster.
func Sharded(t testing.TB) clickhouse.Config {
	t.Helper()
	return sharedCluster(t, 2).Config(t)
}

// Open connects to a database until the test ends. The zero Config is an
// embedded engine of the test's own. Migrate creates the database.
func Open(t testing.TB, config clickhouse.Config) *clickhouse.DB {
	t.Helper()
	SkipIfShort(t)
	db := must(clickhouse.Open(config, t.TempDir(), os.Stderr))(t)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// EachClickHouse runs a test on a new database over HTTP, over the native protocol and on a cluster.
func EachClickHouse(t *testing.T, test func(t *testing.T, db *clickhouse.DB)) {
	t.Run("http", func(t *testing.T) { test(t, Open(t, HTTP(t))) })
	t.Run("native", func(t *testing.T) { test(t, Open(t, Native(t))) })
	t.Run("cluster", func(t *testing.T) { test(t, Open(t, Sharded(t))) })
}

func dsn(scheme string, spec engine.Spec, hosts, database string) string {
	return fmt.Sprintf("%s://%s:%s@%s/%s", scheme, engine.User, spec.Password, hosts, database)
}

func newDatabaseName() string { return "test_" + rand.Text()[:12] }

// Cluster is a set of engines, one for each shard.
type Cluster struct {
	specs     []engine.Spec
	processes []*engine.Process
}

// NewCluster starts a cluster that belongs to one test.
func NewCluster(t testing.TB, shards int) *Cluster {
	t.Helper()
	c := startCluster(t, t.TempDir(), shards)
	t.Cleanup(func() {
		for shard := range c.processes {
			c.Kill(shard)
		}
	})
	return c
}

func startCluster(t testing.TB, dir string, shards int) *Cluster {
	t.Helper()
	SkipIfShort(t)
	library := must(engine.FindLibrary(context.Background(), os.Stderr))(t)
	c := &Cluster{processes: make([]*engine.Process, shards)}
	password, members := rand.Text(), ""
	for shard := range shards {
		spec := engine.Spec{
			Library:    library,
			Dir:        filepath.Join(dir, fmt.Sprint(shard)),
			Password:   password,
			HTTPPort:   must(engine.FreePort())(t),
			NativePort: must(engine.FreePort())(t),
		}
		members += fmt.Sprintf("<shard><replica><host>127.0.0.1</host><port>%d</port><user>%s</user><password>%s</password></replica></shard>",
			spec.NativePort, engine.User, password)
		c.specs = append(c.specs, spec)
	}
	for shard := range c.specs {
		c.specs[shard].ExtraConfig = fmt.Sprintf("<remote_servers><%s>%s</%[1]s></remote_servers>", clusterName, members)
		c.Restart(t, shard)
	}
	return c
}

// Config returns the settings of a new database on the cluster.
func (c *Cluster) Config(t testing.TB) clickhouse.Config {
	t.Helper()
	database := newDatabaseName()
	var hosts []string
	for shard, spec := range c.specs {
		hosts = append(hosts, engine.Loopback(spec.NativePort))
		// Made over HTTP, because naming an unknown database on the native port ends this engine.
		if err := Open(t, c.HTTP(shard)).Exec(context.Background(), "CREATE DATABASE "+database); err != nil {
			t.Fatal(err)
		}
	}
	return clickhouse.Config{DSN: dsn("clickhouse", c.specs[0], strings.Join(hosts, ","), database), Cluster: clusterName}
}

// HTTP returns the settings of one shard's default database, over HTTP.
func (c *Cluster) HTTP(shard int) clickhouse.Config {
	return clickhouse.Config{DSN: dsn("http", c.specs[shard], engine.Loopback(c.specs[shard].HTTPPort), "")}
}

// Kill ends a shard as a crash would.
func (c *Cluster) Kill(shard int) { c.processes[shard].Kill() }

// Restart starts a killed shard again, with its data and ports.
func (c *Cluster) Restart(t testing.TB, shard int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	c.processes[shard] = must(engine.Start(ctx, c.specs[shard]))(t)
}

var shared struct {
	sync.Mutex
	bySize map[int]*Cluster
}

func sharedCluster(t testing.TB, shards int) *Cluster {
	t.Helper()
	SkipIfShort(t)
	shared.Lock()
	defer shared.Unlock()
	if shared.bySize == nil {
		shared.bySize = map[int]*Cluster{}
		removeAbandoned()
	}
	if shared.bySize[shards] == nil {
		dir := must(os.MkdirTemp("", sharedPattern))(t)
		shared.bySize[shards] = startCluster(t, dir, shards)
	}
	return shared.bySize[shards]
}

const sharedPattern = "yclens-test-engine-*"

// removeAbandoned clears up after earlier test programs, whose shared engines outlived their last test.
func removeAbandoned() {
	logs, _ := filepath.Glob(filepath.Join(os.TempDir(), sharedPattern, "0", "engine.log"))
	for _, log := range logs {
		lock := flock.New(filepath.Join(filepath.Dir(log), "data.lock"))
		if free, _ := lock.TryLock(); free {
			_ = os.RemoveAll(filepath.Dir(filepath.Dir(log)))
			_ = lock.Close()
		}
	}
}

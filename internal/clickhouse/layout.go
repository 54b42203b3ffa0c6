package clickhouse

import (
	"cmp"
	"fmt"
	"strings"
)

// Table declares a table once, for one server and for a cluster.
type Table struct {
	Name    string
	Columns string // what stands between the parentheses
	Engine  string // of the MergeTree family, such as "ReplacingMergeTree(at)"; default MergeTree
	Clauses string // ORDER BY, PARTITION BY, TTL, SETTINGS
	// ShardBy is the integer expression that picks a row's shard; default rand().
	// Rows that the engine is to merge with each other must agree on it.
	ShardBy string
}

// Layout turns declarations into statements. On one server a table is plain.
// On a cluster its name is a Distributed table over a local one on each host,
// so that queries and inserts read the same in both.
type Layout struct {
	cluster  string
	replicas int
}

// Local names the table that holds the rows, for ALTER and DELETE through ExecEach.
func (l Layout) Local(table string) string {
	if l.cluster == "" {
		return table
	}
	return table + "_local"
}

// Create returns the statements that create the tables unless they exist.
func (l Layout) Create(tables ...Table) []string {
	var statements []string
	for _, t := range tables {
		statements = append(statements, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s) ENGINE = %s %s",
			l.Local(t.Name), t.Columns, l.engineOf(t), t.Clauses))
		if l.cluster != "" {
			statements = append(statements, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s AS %s ENGINE = Distributed('%s', currentDatabase(), '%[2]s', %[4]s)",
				t.Name, l.Local(t.Name), l.cluster, cmp.Or(t.ShardBy, "rand()")))
		}
	}
	return statements
}

func (l Layout) engineOf(t Table) string {
	engine := cmp.Or(t.Engine, "MergeTree")
	if l.replicas <= 1 {
		return engine
	}
	family, arguments, _ := strings.Cut(strings.TrimSuffix(engine, ")"), "(")
	if arguments != "" {
		arguments = ", " + arguments
	}
	return fmt.Sprintf("Replicated%s('/clickhouse/tables/{shard}/{database}/{table}', '{replica}'%s)", family, arguments)
}

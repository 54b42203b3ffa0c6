package billing

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// duckDBLoad is the statement that an analyst would load the export with: all its columns, and money as 64-bit decimals.
func duckDBLoad(path string) string {
	var types []string
	for name := range strings.SplitSeq(strings.TrimSpace(header), ",") {
		if name == "cost" || name == "pricing_quantity" || strings.HasSuffix(name, "credit") {
			types = append(types, fmt.Sprintf("'%s': 'DECIMAL(18,6)'", name))
		}
	}
	return fmt.Sprintf("CREATE TABLE charges AS FROM read_csv('%s', types = {%s}); CHECKPOINT;", strings.ReplaceAll(path, "'", "''"), strings.Join(types, ", "))
}

func findDuckDB(o Options) error {
	if _, err := exec.LookPath(o.DuckDB); o.DuckDB != "" && err != nil {
		return fmt.Errorf("%w; install DuckDB's command line, name it with --duckdb, or pass --duckdb= to measure yclens alone", err)
	}
	return nil
}

// duckDB is one running DuckDB, so that its queries are timed with a warm cache and without its start.
type duckDB struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func startDuckDB(ctx context.Context, command, database string) (*duckDB, error) {
	d := &duckDB{cmd: exec.CommandContext(ctx, command, "-no-init", "-batch", "-bail", "-list", "-noheader", database)}
	out, err := d.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if d.in, err = d.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	d.cmd.Stderr, d.out = d.cmd.Stdout, bufio.NewScanner(out)
	return d, d.cmd.Start()
}

// query returns the rows of some statements, each with | between its values.
func (d *duckDB) query(sql string) (rows []string, err error) {
	const end = "-- end"
	if _, err := fmt.Fprintf(d.in, "%s;\n.print %s\n", sql, end); err != nil {
		return nil, err
	}
	for d.out.Scan() {
		if d.out.Text() == end {
			return rows, nil
		}
		rows = append(rows, d.out.Text())
	}
	return nil, fmt.Errorf("DuckDB failed: %s", strings.Join(rows, "\n"))
}

func (d *duckDB) close() {
	_ = d.in.Close() // that ends it
	_ = d.cmd.Wait()
}

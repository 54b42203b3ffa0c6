package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"yclens/internal/lists"

	"yclens/internal/op"
)

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable aligns rows under their columns. No cell can send the terminal a control code.
func printTable(out io.Writer, columns []string, rows [][]string) error {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{columns}, rows...) {
		fmt.Fprintln(aligned, strings.Join(lists.Map(row, op.Printable), "\t"))
	}
	return aligned.Flush()
}

func printReply(out io.Writer, reply *op.Reply) error {
	fmt.Fprint(out, reply.FactsText())
	for _, table := range reply.Tables {
		fmt.Fprintf(out, "\n[%s]\n", op.Printable(table.Name))
		if err := printTable(out, table.Columns, table.Rows); err != nil {
			return err
		}
	}
	fmt.Fprintln(out)
	printNotes(out, reply)
	meta := reply.Meta
	_, err := fmt.Fprintf(out, "source: %s, as of %s, cache %s, call %s\n",
		op.Printable(meta.Source), meta.AsOf.Format(time.RFC3339), meta.Cache, meta.CallID)
	return err
}

func printNotes(out io.Writer, reply *op.Reply) {
	for _, note := range reply.Notes {
		fmt.Fprintln(out, "note:", op.Printable(note))
	}
	if reply.Next != "" {
		fmt.Fprintf(out, "next: cursor=%s\n", op.Printable(reply.Next))
	}
}

// errorOrJSON returns err if there is one, and otherwise prints value as JSON.
func errorOrJSON(err error, value any) error {
	if err != nil {
		return err
	}
	return printJSON(value)
}

var (
	plainNumber = regexp.MustCompile(`^[+-]?\d+(\.\d+)?%?$`)
	// A spreadsheet may also start a cell after a semicolon or a tab, whatever the quoting.
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[=+\-@])`)
)

// printCSV writes one table to out, and the reply's notes to errOut. Tables
// with the same columns, such as one for each currency, are written as one.
func printCSV(out, errOut io.Writer, reply *op.Reply, name string) error {
	printNotes(errOut, reply)
	first := slices.IndexFunc(reply.Tables, func(t op.Table) bool { return name == "" || t.Name == name })
	if first < 0 {
		return errors.New("the reply has no such table; call without --csv to see it")
	}
	var tables []op.Table
	for i, table := range reply.Tables {
		if i == first || name == "" && slices.Equal(table.Columns, reply.Tables[first].Columns) {
			tables = append(tables, table)
		} else if name == "" {
			fmt.Fprintf(errOut, "note: --table %q gives another table of this reply\n", table.Name)
		}
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(csvRecords(tables)); err != nil {
		return err
	}
	// Without a byte order mark, Excel misreads Cyrillic.
	if utf8.RuneCount(text.Bytes()) != text.Len() {
		fmt.Fprint(out, "\ufeff")
	}
	_, err := text.WriteTo(out)
	return err
}

func csvRecords(tables []op.Table) (records [][]string) {
	add := func(table string, cells []string) {
		if len(tables) > 1 {
			cells = append([]string{table}, cells...)
		}
		record := slices.Clone(cells)
		for i, cell := range record {
			if !plainNumber.MatchString(cell) {
				record[i] = formulaStart.ReplaceAllString(cell, "$1'$2")
			}
		}
		records = append(records, record)
	}
	add("table", tables[0].Columns)
	for _, table := range tables {
		for _, row := range table.Rows {
			add(table.Name, row)
		}
	}
	return records
}

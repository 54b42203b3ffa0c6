package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"yclens/internal/op"
)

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

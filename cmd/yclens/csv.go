package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"yclens/internal/lists"
	"yclens/internal/op"
)

var (
	plainNumber = regexp.MustCompile(`^[+-]?\d+(\.\d+)?%?$`)
	// A spreadsheet may also start a cell after a semicolon or a tab, whatever the quoting.
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[=+\-@])`)
	sizeUnits    = []string{"B", "KB", "MB", "GB", "TB", "PB"}
	sizeText     = regexp.MustCompile(`^(\d+(?:\.\d+)?)(` + strings.Join(sizeUnits, "|") + `)$`)
)

// printCSV writes one table to out, and the reply's notes to errOut.
func printCSV(out, errOut io.Writer, reply *op.Reply, name string) error {
	printNotes(errOut, reply)
	tables := tablesForCSV(reply, name)
	if len(tables) == 0 {
		return errors.New("the reply has no such table; call without --csv to see it")
	}
	for _, table := range reply.Tables {
		if name == "" && !slices.Equal(table.Columns, tables[0].Columns) {
			fmt.Fprintf(errOut, "note: --table %q gives another table of this reply\n", table.Name)
		}
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(inGigabytes(csvRecords(tables))); err != nil {
		return err
	}
	// Without a byte order mark, Excel misreads Cyrillic.
	if utf8.RuneCount(text.Bytes()) != text.Len() {
		fmt.Fprint(out, "\ufeff")
	}
	_, err := text.WriteTo(out)
	return err
}

// tablesForCSV returns the table with a name, or else the first and those with the same columns, such as one for each currency.
func tablesForCSV(reply *op.Reply, name string) []op.Table {
	return lists.Filter(reply.Tables, func(t op.Table) bool {
		return t.Name == name && name != "" || name == "" && slices.Equal(t.Columns, reply.Tables[0].Columns)
	})
}

// inGigabytes turns each column of sizes, such as 512MB, into plain numbers that a spreadsheet can add up, and adds _gb to its name.
func inGigabytes(records [][]string) [][]string {
	header, rows := records[0], records[1:]
	for at := range header {
		filled := lists.Filter(rows, func(row []string) bool { return row[at] != "" })
		if len(filled) == 0 || slices.ContainsFunc(filled, func(row []string) bool { return !sizeText.MatchString(row[at]) }) {
			continue
		}
		header[at] += "_gb"
		for _, row := range filled {
			parts := sizeText.FindStringSubmatch(row[at])
			size := decimal.RequireFromString(parts[1]).Mul(decimal.NewFromInt(1 << (10 * slices.Index(sizeUnits, parts[2]))))
			row[at] = size.DivRound(decimal.NewFromInt(1<<30), 9).String()
		}
	}
	return records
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

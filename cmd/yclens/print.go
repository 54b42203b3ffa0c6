package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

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

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/server/client"
)

const (
	// topWithoutCursor is the most rows of an operation that ranks them and has no cursor.
	topWithoutCursor = 100
	// rowsInPage is more rows than a reply has room for, so that a list takes the fewest calls.
	rowsInPage = 300
	// A trend's top counts its columns, and its cursor goes back in time.
	trendOperation = "cost_trend"
)

// exportCSV prints every row of a built-in operation's table, or as many as the user's top or limit asks for.
// If it cannot get them all, it prints those that it has and fails.
func exportCSV(ctx context.Context, api client.Client, name string, encodedArgs []byte, table string) error {
	var args map[string]json.RawMessage
	if err := json.Unmarshal(encodedArgs, &args); err != nil || args == nil {
		return errors.New("--args must be a JSON object")
	}
	takes, err := argumentNames(ctx, api, name)
	if err != nil {
		return err
	}
	ranked, paged := slices.Contains(takes, "top"), slices.Contains(takes, "cursor")
	wantsAll, limit := args["cursor"] == nil && (args["top"] == nil || name == trendOperation), 0
	switch {
	case name == trendOperation:
	case ranked && args["top"] == nil && paged:
		args["top"] = op.CompactJSON(op.MaxTop)
	case ranked && args["top"] == nil:
		args["top"] = op.CompactJSON(topWithoutCursor)
	case args["limit"] != nil:
		var given json.Number
		_ = json.Unmarshal(args["limit"], &given) // the server explains one that is not a number
		limit, _ = strconv.Atoi(given.String())
	case paged && slices.Contains(takes, "limit"):
		args["limit"] = op.CompactJSON(rowsInPage)
	}
	pages, err := readPages(ctx, api, name, args, limit)
	if err != nil {
		return err
	}
	if name == trendOperation {
		slices.Reverse(pages)
	}
	reply := joinPages(pages, ranked)
	if err := printCSV(os.Stdout, os.Stderr, reply, table); err != nil {
		return err
	}
	if slices.ContainsFunc(reply.Notes, droppedRowsNote.MatchString) {
		return errors.New("some rows did not fit the reply and are missing; narrow the request")
	}
	for _, printed := range tablesForCSV(reply, table) {
		if hidden, _ := hiddenRows(printed.Rows[len(printed.Rows)-1]); ranked && wantsAll && hidden > 0 {
			return fmt.Errorf("%d more rows are summed in other, as %s gives no more than %d here; narrow it with filter or period", hidden, name, len(printed.Rows)-1)
		}
	}
	return nil
}

// argumentNames returns the arguments that the server's operation takes. It has none if the caller may not use it.
func argumentNames(ctx context.Context, api client.Client, name string) ([]string, error) {
	type media struct {
		Schema struct{ Properties map[string]json.RawMessage }
	}
	type route struct {
		RequestBody struct{ Content map[string]media }
	}
	document, err := client.Fetch[struct{ Paths map[string]map[string]route }](ctx, api, http.MethodGet, "/openapi.json", nil)
	schema := document.Paths[client.OperationPath(name)]["post"].RequestBody.Content["application/json"].Schema
	return slices.Collect(maps.Keys(schema.Properties)), err
}

// readPages follows the cursor to its end or, if limit is positive, until the pages have that many rows.
func readPages(ctx context.Context, api client.Client, name string, args map[string]json.RawMessage, limit int) (pages []*op.Reply, err error) {
	for {
		page, err := api.Call(ctx, name, string(op.CompactJSON(args)))
		if op.CodeOf(err) == op.RateLimited && len(pages) > 0 {
			fmt.Fprintln(os.Stderr, "note: waiting for the next minute, as this token is over its call rate")
			select {
			case <-time.After(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute + time.Second))):
			case <-ctx.Done():
			}
			page, err = api.Call(ctx, name, string(op.CompactJSON(args)))
		}
		if err != nil {
			return nil, err
		}
		if pages = append(pages, page); page.Facts.Get("total").String() != pages[0].Facts.Get("total").String() {
			return nil, errors.New("the data changed while its pages were read; run the command again")
		}
		if page.Next == "" || len(page.Tables) == 0 {
			return pages, nil
		}
		if args["cursor"] = op.CompactJSON(page.Next); limit > 0 {
			if limit -= len(page.Tables[0].Rows); limit <= 0 {
				return pages, nil
			}
			args["limit"] = op.CompactJSON(limit)
		}
	}
}

var (
	// pageNote matches the notes that are true of one page only.
	pageNote        = regexp.MustCompile(`^(Ranks \d+ to \d+ of |Cut to fit: other holds )`)
	droppedRowsNote = regexp.MustCompile(`^Cut to fit: \d+ rows are not shown`)
)

// joinPages makes one reply of the tables and notes of all pages.
func joinPages(pages []*op.Reply, ranked bool) *op.Reply {
	if len(pages) == 1 {
		return pages[0]
	}
	joined := &op.Reply{}
	var names []string
	parts := map[string][]op.Table{}
	for _, page := range pages {
		joined.Notes = append(joined.Notes, lists.Filter(page.Notes, func(note string) bool { return !pageNote.MatchString(note) })...)
		for _, table := range page.Tables {
			// Only one of a reply's tables may be in pages. The others come again with each.
			if earlier := parts[table.Name]; len(earlier) == 0 || len(page.Tables) == 1 || !slices.EqualFunc(earlier[0].Rows, table.Rows, slices.Equal) {
				names, parts[table.Name] = append(names, table.Name), append(earlier, table)
			}
		}
	}
	joined.Notes = lists.Unique(joined.Notes)
	for _, name := range lists.Unique(names) {
		columns := allColumns(parts[name])
		rows := lists.Map(parts[name], func(part op.Table) [][]string { return rowsUnder(columns, part) })
		if ranked {
			joined.Table(name, columns, joinRanks(columns, rows))
		} else {
			joined.Table(name, columns, slices.Concat(rows...))
		}
	}
	return joined
}

// allColumns returns the columns of any of the parts, in their order. A page leaves out those that it has nothing in.
func allColumns(parts []op.Table) []string {
	columns := slices.Clone(parts[0].Columns)
	for _, part := range parts {
		next := 0
		for _, column := range part.Columns {
			if at := slices.Index(columns, column); at >= 0 {
				next = at + 1
			} else {
				columns, next = slices.Insert(columns, next, column), next+1
			}
		}
	}
	return columns
}

func rowsUnder(columns []string, part op.Table) [][]string {
	if slices.Equal(columns, part.Columns) {
		return part.Rows
	}
	return lists.Map(part.Rows, func(row []string) []string {
		cells := make([]string, len(columns))
		for i, column := range part.Columns {
			cells[slices.Index(columns, column)] = row[i]
		}
		return cells
	})
}

var remainderName = regexp.MustCompile(`^(?:other \((\d+)\)|rounding)$`)

// hiddenRows reports whether a row of a ranking is the one that makes its columns add up, and how many rows it sums.
func hiddenRows(row []string) (hidden int, isRemainder bool) {
	match := remainderName.FindStringSubmatch(row[0])
	if match == nil {
		return 0, false
	}
	hidden, _ = strconv.Atoi(match[1]) // rounding has no number
	return hidden, true
}

// joinRanks joins the pages of a ranking. Each has a row for all that it does not show,
// so the row for what no page shows is the first page's less the rows of the others.
func joinRanks(columns []string, pages [][][]string) (rows [][]string) {
	var rest []string
	hidden, onEveryPage := 0, map[string]bool{}
	for i, page := range pages {
		for _, row := range page {
			n, isRemainder := hiddenRows(row)
			switch key := op.Key(row...); {
			case isRemainder && i == 0:
				rest, hidden = slices.Clone(row), n
			case isRemainder, onEveryPage[key]:
			case i == 0:
				// A chargeback repeats its rows for unlabelled and shared cost.
				rows, onEveryPage[key] = append(rows, row), row[0] == "(none)" || row[0] == "(shared)"
			default:
				rows, hidden = append(rows, row), hidden-1
				subtract(rest, row)
			}
		}
	}
	if rest == nil {
		return rows
	}
	// Shares are rounded too coarsely to be subtracted.
	if share, amount := slices.Index(columns, "share"), slices.Index(columns, "amount"); share >= 0 && amount >= 0 && rest[share] != "" {
		total := decimal.Sum(numberIn(rest[amount]), lists.Map(rows, func(row []string) decimal.Decimal { return numberIn(row[amount]) })...)
		if rest[share] = ""; total.IsPositive() {
			rest[share] = numberIn(rest[amount]).Shift(2).DivRound(total, 1).StringFixed(1)
		}
	}
	if rest[0] = fmt.Sprintf("other (%d)", hidden); hidden <= 0 {
		if rest[0] = "rounding"; !slices.ContainsFunc(rest, func(cell string) bool { return !numberIn(cell).IsZero() }) {
			return rows
		}
	}
	return append(rows, rest)
}

// subtract takes a row's amounts from those of the remainder row.
func subtract(rest, row []string) {
	for i, cell := range rest {
		if amount, err := decimal.NewFromString(cell); err == nil {
			rest[i] = amount.Sub(numberIn(row[i])).StringFixed(-amount.Exponent())
		}
	}
}

// numberIn returns zero for a cell that is not a number.
func numberIn(cell string) decimal.Decimal {
	number, _ := decimal.NewFromString(cell)
	return number
}

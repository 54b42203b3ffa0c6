package finops

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/op"
)

// A unit is something that the business counts, with the file of its figures as it is now.
type unit struct {
	name    string
	content []byte
}

const maxUnitFileBytes = 1 << 20

// openUnit reads a unit's file on every call, so that a job can rewrite it at any time.
func (v *view) openUnit(call *op.Call, text string) error {
	names := slices.Sorted(maps.Keys(v.config.Units))
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) })
	if at < 0 && len(names) == 0 {
		return op.Invalid("there is no unit %q", op.Shorten(text, 60)).WithHint("An administrator must give its figures in costs.units of the config.")
	} else if at < 0 {
		return op.Invalid("there is no unit %q", op.Shorten(text, 60)).WithHint("Use one of: %s.", op.Candidates(text, names))
	}
	path := v.config.Units[names[at]].File
	content, err := readUnitFile(path)
	if err != nil {
		return badUnitFile(names[at], err)
	}
	v.unit, v.keyParts = unit{names[at], content}, append(v.keyParts, digestOf(content))
	call.DependsOn(func(context.Context) bool {
		current, err := readUnitFile(path)
		return err == nil && bytes.Equal(current, content)
	})
	return nil
}

func readUnitFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxUnitFileBytes+1))
	if len(content) > maxUnitFileBytes {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return content, err
}

func badUnitFile(name string, cause error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok { // the server's paths are not for callers
		cause = pathErr.Err
	}
	return op.Errorf(op.Unavailable, "the file of %s cannot be read: %v", name, cause).WithHint("Do not retry; an administrator must mend it.")
}

// figures is what a unit's file says.
type figures struct{ export.Figures }

func (u unit) figures() (*figures, error) {
	f, err := export.ReadFigures(u.content)
	if err != nil {
		return nil, badUnitFile(u.name, err)
	}
	return &figures{f}, nil
}

// count returns the units of exactly those of some days that have billing data, and false if that is not known.
// A month's figure fits only the whole month.
func (f *figures) count(c *coverage, days period.Period) (total decimal.Decimal, known bool) {
	if f.Monthly {
		total, known = f.Values[days.From]
		return total, known && days == period.Month(days.From) && c.count(days) == days.Days()
	}
	for _, day := range c.loaded.Within(days) {
		value, ok := f.Values[day]
		if !ok {
			return total, false
		}
		total = total.Add(value)
	}
	return total, true
}

// perUnitCells returns the cells units and per_unit of a step.
func (f *figures) perUnitCells(c *coverage, days period.Period, amount decimal.Decimal) []string {
	switch units, known := f.count(c, days); {
	case !known:
		return padded(2)
	case !units.IsPositive():
		return padded(2, units.String())
	default:
		return []string{units.String(), formatPrecise(Divide(amount, units))}
	}
}

// addPerUnit adds the cost of a unit over all the steps that have figures, and names the others.
func (f *figures) addPerUnit(reply *op.Reply, name string, tables map[string]trendTable, steps []step) {
	var lacking []string
	reply.Fact("per", op.Text(name))
	reply.Fact("per_unit", perCurrency(tables, func(currency string, t trendTable) string {
		var amount, units decimal.Decimal
		for _, step := range steps {
			if count, known := f.count(t.coverage, step.days); known {
				amount, units = amount.Add(t.amounts[cell{currency, "", step.start}]), units.Add(count)
			} else if !slices.Contains(lacking, step.label) {
				lacking = append(lacking, step.label)
			}
		}
		if !units.IsPositive() {
			return ""
		}
		if len(tables) == 1 {
			return formatPrecise(Divide(amount, units)) + " " + currency
		}
		return formatPrecise(Divide(amount, units))
	}))
	if len(lacking) > 0 {
		reply.Note("per_unit leaves out %s: the figures of %s and the billing data do not cover the same days.", op.List(abbreviate(lacking, 5)), name)
	}
}

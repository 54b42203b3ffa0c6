package finops

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
)

// BudgetConfig limits the spend that matches a filter. It has one of the three amounts, which may name a currency: 3000 USD.
type BudgetConfig struct {
	Name      string `yaml:"name"`
	Filter    string `yaml:"filter"`
	Monthly   string `yaml:"monthly"`
	Quarterly string `yaml:"quarterly"`
	Yearly    string `yaml:"yearly"`
	Basis     string `yaml:"basis"`
}

// GrantConfig is a grant as the provider gave it. No API tells that.
type GrantConfig struct {
	Name   string `yaml:"name"`
	Amount string `yaml:"amount"`
	// From and Expires are its first and last day.
	From    string `yaml:"from"`
	Expires string `yaml:"expires"`
}

// UnitConfig is something that the business counts, such as orders.
type UnitConfig struct {
	File string `yaml:"file"`
}

const maxPlans = 100 // of budgets, and of grants

func (c Config) validatePlans() error {
	if len(c.Budgets) > maxPlans || len(c.Grants) > maxPlans {
		return &SettingError{nil, fmt.Errorf("there can be at most %d budgets and as many grants", maxPlans)}
	}
	named := map[[2]string]bool{}
	check := func(list string, i int, name string, err error) error {
		switch key := [2]string{list, name}; {
		case strings.TrimSpace(name) == "":
			err = errors.New("it needs a name")
		case named[key]:
			err = errors.New("an earlier one has that name")
		default:
			named[key] = true
		}
		if err != nil {
			return &SettingError{[]string{list, strconv.Itoa(i)}, fmt.Errorf("%s: %q: %w", list, name, err)}
		}
		return nil
	}
	for i, b := range c.Budgets {
		_, _, err := b.budget()
		if err == nil && strings.TrimSpace(b.Filter) != "" {
			err = c.checkFilter(b.Filter, "")
		}
		if err := check("budgets", i, b.Name, err); err != nil {
			return err
		}
	}
	for i, g := range c.Grants {
		_, err := g.grant()
		if err := check("grants", i, g.Name, err); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Units)) {
		if c.Units[name].File == "" {
			return &SettingError{[]string{"units", name}, fmt.Errorf("units.%s: it needs a file", name)}
		}
	}
	return nil
}

// budget returns the budget without its filter, and the currency that its amount names, if any.
func (b BudgetConfig) budget() (budget Budget, currency string, err error) {
	amounts := map[string]string{"month": b.Monthly, "quarter": b.Quarterly, "year": b.Yearly}
	if maps.DeleteFunc(amounts, func(_, amount string) bool { return amount == "" }); len(amounts) != 1 {
		return budget, "", errors.New("it needs one of monthly, quarterly and yearly")
	}
	budget = Budget{Name: b.Name, Basis: cmp.Or(store.Basis(strings.ToLower(b.Basis)), store.Net)}
	if !slices.Contains([]store.Basis{store.Net, store.Gross, store.BeforeGrants, store.Amortized}, budget.Basis) {
		return budget, "", errors.New("basis must be net, gross, before_grants or amortized")
	}
	for resets, amount := range amounts {
		budget.Resets = resets
		budget.Amount, currency, err = parseSetAmount(amount)
	}
	return budget, currency, err
}

// A grant is a GrantConfig that has been read.
type grant struct {
	name, currency string
	amount         decimal.Decimal
	days           period.Period
}

func (g GrantConfig) grant() (grant, error) {
	amount, currency, err := parseSetAmount(g.Amount)
	if err != nil {
		return grant{}, err
	}
	from, err := parseSetDate("from", g.From)
	if err != nil {
		return grant{}, err
	}
	expires, err := parseSetDate("expires", g.Expires)
	if err == nil && expires.To < from.From {
		err = errors.New("it expires before it begins")
	}
	return grant{g.Name, currency, amount, period.Period{From: from.From, To: expires.To}}, err
}

func parseSetAmount(text string) (decimal.Decimal, string, error) {
	amount, currency, ok := parseMoney(strings.ReplaceAll(text, "_", ""))
	if !ok || !amount.IsPositive() {
		return amount, "", fmt.Errorf("%q is not an amount such as 300000 or 2500.50 USD", text)
	}
	return amount, currency, nil
}

// parseSetDate reads a day or a month. It refuses a period such as today, which would move.
func parseSetDate(key, text string) (period.Period, error) {
	days, err := period.Parse(text, 20_000)
	if later, _ := period.Parse(text, 21_000); err != nil || days != later {
		return days, fmt.Errorf("%s must be a date such as 2026-06-01", key)
	}
	return days, nil
}

// currencyOf returns the currency that an amount of the config names, or else the only one that is billed.
func (v *view) currencyOf(named string) (string, bool) {
	if named == "" && len(v.dictionary.Currencies) == 1 {
		return v.dictionary.Currencies[0], true
	}
	return named, slices.Contains(v.dictionary.Currencies, named)
}

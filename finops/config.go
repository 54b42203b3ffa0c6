package finops

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/op"
)

// Config is the costs section of the config file: how the company thinks of its money.
type Config struct {
	Dimensions map[string]DimensionConfig `yaml:"dimensions"`
	Budgets    []BudgetConfig             `yaml:"budgets"`
	Grants     []GrantConfig              `yaml:"grants"`
	Units      map[string]UnitConfig      `yaml:"units"`
}

// DimensionConfig gives each charge a value, such as its team.
type DimensionConfig struct {
	// From lists labels, as label.KEY. The first that a charge has gives the value.
	From []string `yaml:"from"`
	// Aliases lists the other spellings of a value.
	Aliases map[string][]string `yaml:"aliases"`
	// Rules are for charges that have none of the labels. The first that matches gives the value.
	Rules []RuleConfig `yaml:"rules"`
	// Shared lists filters. A charge that matches any of them is shared cost in a chargeback.
	Shared []string `yaml:"shared"`
}

// RuleConfig gives a value to the charges that match a filter.
type RuleConfig struct {
	Filter string `yaml:"filter"`
	Value  string `yaml:"value"`
}

// A SettingError is a mistake in one setting. Path holds the keys and list positions that lead to it from the section.
type SettingError struct {
	Path []string
	Err  error
}

func (e *SettingError) Error() string { return e.Err.Error() }

const (
	maxDimensions = 20
	maxRules      = 500
)

var dimensionName = regexp.MustCompile(`^[\p{Ll}][\p{Ll}\d_-]{0,39}$`)

// takenNames mean something else in by, in a filter or as a reply's column.
var takenNames = strings.Fields("workload workloads month months day week label labels name amount share direct shared change before after quantity unit")

// Validate returns a *SettingError for the first mistake. Whether a rule matches anything depends on the data, so cost_scope tells that.
func (c Config) Validate() error {
	if len(c.Dimensions) > maxDimensions {
		return &SettingError{[]string{"dimensions"}, fmt.Errorf("there can be at most %d dimensions", maxDimensions)}
	}
	for _, name := range c.DimensionNames() {
		if path, err := c.checkDimension(name); err != nil {
			return &SettingError{append([]string{"dimensions", name}, path...), fmt.Errorf("dimensions.%s: %w", name, err)}
		}
	}
	return c.validatePlans()
}

// IsEmpty reports whether the section sets nothing.
func (c Config) IsEmpty() bool {
	return len(c.Dimensions)+len(c.Budgets)+len(c.Grants)+len(c.Units) == 0
}

// DimensionNames returns the names of the dimensions, sorted.
func (c Config) DimensionNames() []string { return slices.Sorted(maps.Keys(c.Dimensions)) }

func (c Config) checkDimension(name string) (path []string, err error) {
	d := c.Dimensions[name]
	_, fixed := fixedDimension(name)
	switch {
	case !dimensionName.MatchString(name):
		return nil, errors.New("a name is lower-case letters, digits, _ and -")
	case fixed || slices.Contains(takenNames, name):
		return nil, errors.New("that name already means something else; choose another")
	case len(d.From)+len(d.Rules) == 0:
		return nil, errors.New("it needs from or rules")
	case len(d.Rules)+len(d.Shared) > maxRules:
		return nil, fmt.Errorf("it can have at most %d rules and shared filters", maxRules)
	}
	for i, text := range d.From {
		if strings.Contains(text, ",") {
			return []string{"from", strconv.Itoa(i)}, fmt.Errorf("write several labels as a list: [%s]", text)
		}
		if _, ok := labelNamed(text); !ok {
			return []string{"from", strconv.Itoa(i)}, fmt.Errorf("from lists labels, such as label.team, and %q is none; use rules for anything else", text)
		}
	}
	if value, err := d.checkAliases(); err != nil {
		return []string{"aliases", value}, err
	}
	for i, rule := range d.Rules {
		if err := errors.Join(c.checkFilter(rule.Filter, name), checkValue(rule.Value)); err != nil {
			return []string{"rules", strconv.Itoa(i)}, err
		}
	}
	for i, text := range d.Shared {
		if err := c.checkFilter(text, ""); err != nil {
			return []string{"shared", strconv.Itoa(i)}, err
		}
	}
	return nil, nil
}

// checkAliases refuses a spelling that would stand for two values, and returns the second of them.
func (d DimensionConfig) checkAliases() (value string, err error) {
	meanings := map[string]string{}
	for _, value := range slices.Sorted(maps.Keys(d.Aliases)) {
		for _, spelling := range append([]string{value}, d.Aliases[value]...) {
			if err := checkValue(spelling); err != nil {
				return value, err
			}
			if len(d.Aliases[value]) == 1 && spelling != value && strings.Contains(spelling, ",") {
				return value, fmt.Errorf("write several spellings as a list: [%s]", spelling)
			}
			if other, taken := meanings[foldValue(spelling)]; taken && other != value {
				return value, fmt.Errorf("%q stands for both %s and %s", spelling, other, value)
			}
			meanings[foldValue(spelling)] = value
		}
	}
	return "", nil
}

func checkValue(value string) error {
	switch {
	case strings.TrimSpace(value) == "":
		return errors.New("a value is missing")
	case reservedName.MatchString(value):
		return fmt.Errorf("replies have a row called %s, so no value can be", value)
	}
	return nil
}

// checkFilter checks a filter of the config. If it is a rule of a dimension, it may use only dimensions whose own rules use none,
// which rules out circles and keeps queries short.
func (c Config) checkFilter(text, ruleOf string) error {
	terms, err := filter.Parse(text)
	if err != nil {
		return fmt.Errorf("%s. %s", op.AsError(err).Message, op.AsError(err).Hint)
	}
	if len(terms) == 0 {
		return errors.New("a filter is missing; account=* matches every charge")
	}
	for _, t := range terms {
		d, known := c.dimensionNamed(t.Key)
		if !known || d == store.CalendarMonth {
			return fmt.Errorf("a filter cannot have the key %q; it takes %s", t.Key, c.filterKeys())
		}
		if other, derived := c.Dimensions[string(d)]; derived && ruleOf != "" && len(c.usedBy(other.ruleFilters())) > 0 {
			return fmt.Errorf("a rule cannot use %s, because the rules of %[1]s use a dimension themselves", d)
		}
	}
	return nil
}

func (d DimensionConfig) ruleFilters() (filters []string) {
	for _, rule := range d.Rules {
		filters = append(filters, rule.Filter)
	}
	return filters
}

// usedBy returns the names of the dimensions that some filters use.
func (c Config) usedBy(filters []string) (names []string) {
	for _, t := range termsOf(filters...) {
		if _, derived := c.Dimensions[strings.ToLower(t.Key)]; derived {
			names = append(names, strings.ToLower(t.Key))
		}
	}
	return names
}

// LiveConfig holds the config in force. Its zero value and nil hold an empty one.
type LiveConfig struct{ current atomic.Pointer[loadedConfig] }

type loadedConfig struct {
	Config
	key string // for cache keys, equal on replicas with the same config
}

var noConfig = &loadedConfig{}

// Set puts a valid config in force.
func (l *LiveConfig) Set(c Config) { l.current.Store(&loadedConfig{c, digestOf(c)}) }

func (l *LiveConfig) get() *loadedConfig {
	if l == nil || l.current.Load() == nil {
		return noConfig
	}
	return l.current.Load()
}

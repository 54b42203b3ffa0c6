package export

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
)

// numbers reads the numbers of one file, and learns from them which decimal mark it uses.
type numbers struct {
	usual     byte // the decimal mark of the locales that save files with this one's separator
	mark      byte // '.' or ','; an assumption until confirmed
	confirmed bool
	grouped   bool   // the other mark is known to separate thousands
	ambiguous string // a value such as 1,234 that was read on the assumption
}

var (
	errNotNumber = errors.New("is not a number")
	errTooLarge  = fmt.Errorf("has more than %d digits before the decimal mark", MaxWholeDigits)

	numberShape    = regexp.MustCompile(`^([+-]?)([0-9., ]*[0-9][.,]?)([eE][+-]?[0-9]{1,3})?$`)
	ambiguousShape = regexp.MustCompile(`^[1-9][0-9]{0,2}[.,][0-9]{3}$`)
	thousands      = regexp.MustCompile(`^[1-9][0-9]{0,2}([., ][0-9]{3})+$`)
	typographical  = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ", "−", "-")
)

func newNumbers(separator byte, option string) numbers {
	if mark, ok := decimalMarks[option]; ok {
		return numbers{mark: mark, confirmed: true, grouped: true}
	}
	if separator == ';' {
		return numbers{usual: ',', mark: ','}
	}
	return numbers{usual: '.', mark: '.'}
}

// undecided reports whether numbers were read with an unusual decimal mark that none has confirmed.
func (n *numbers) undecided() bool { return !n.confirmed && n.mark != n.usual }

func errAmbiguousMark(value string) error {
	return fmt.Errorf("is ambiguous: the mark in %s could be decimal or separate thousands; pass --decimal point or --decimal comma", value)
}

func (n *numbers) parse(s string) (Fixed, error) {
	if f, ok := parsePlain(s, n.mark); ok && (n.confirmed || strings.IndexByte(s, n.mark) < 0) {
		return f, nil
	}
	plain, err := n.normalize(s)
	if err != nil {
		return Fixed{}, err
	}
	value, err := decimal.NewFromString(plain)
	if err != nil {
		return Fixed{}, errNotNumber
	}
	f, ok := parsePlain(value.StringFixed(Scale), '.')
	if !ok {
		return Fixed{}, errTooLarge
	}
	return f, nil
}

// normalize turns a number as a spreadsheet shows it, such as (1 234,50), into -1234.50.
func (n *numbers) normalize(s string) (string, error) {
	const longest = 100
	if len(s) > longest {
		return "", errNotNumber
	}
	s = typographical.Replace(s)
	if strings.HasPrefix(s, "(") && strings.HasSuffix(s, ")") {
		s = "-" + s[1:len(s)-1]
	}
	parts := numberShape.FindStringSubmatch(s)
	if parts == nil {
		return "", errNotNumber
	}
	sign, digits, exponent := parts[1], parts[2], parts[3]
	at, err := n.findMark(digits, exponent != "")
	if err != nil {
		return "", err
	}
	whole, fraction := digits, ""
	if at >= 0 {
		whole, fraction = digits[:at], digits[at+1:]
	}
	if strings.ContainsAny(whole, "., ") {
		if !thousands.MatchString(whole) || strings.IndexByte(whole, n.mark) >= 0 {
			return "", errNotNumber
		}
		n.grouped = n.grouped || strings.ContainsAny(whole, ".,")
		whole = strings.NewReplacer(".", "", ",", "", " ", "").Replace(whole)
	}
	return sign + "0" + whole + "." + fraction + "0" + exponent, nil
}

// findMark returns the position of the decimal mark in digits, or -1 if it is a whole number.
func (n *numbers) findMark(digits string, hasExponent bool) (int, error) {
	at := strings.LastIndexAny(digits, ".,")
	if at < 0 {
		return -1, nil
	}
	last := digits[at]
	switch {
	case strings.IndexByte(digits, last) < at:
		if !thousands.MatchString(digits) {
			return 0, errNotNumber
		}
		return -1, n.learn(otherMark(last))
	case hasExponent || !ambiguousShape.MatchString(digits):
		return at, n.learn(last)
	case n.confirmed && last == n.mark:
		return at, nil
	case n.confirmed && n.grouped:
		return -1, nil
	case n.confirmed || n.ambiguous != "" && last != n.mark:
		return 0, errAmbiguousMark(digits)
	}
	n.mark, n.ambiguous = last, digits
	return at, nil
}

func (n *numbers) learn(mark byte) error {
	switch {
	case mark != n.mark && n.confirmed:
		return fmt.Errorf("has %q as its decimal mark, but the file uses %q", mark, n.mark)
	case mark != n.mark && n.ambiguous != "":
		return errAmbiguousMark("the earlier " + n.ambiguous)
	}
	n.mark, n.confirmed, n.ambiguous = mark, true, ""
	return nil
}

func otherMark(mark byte) byte {
	if mark == '.' {
		return ','
	}
	return '.'
}

package export

import (
	"fmt"
	"slices"
	"strings"
)

// columns names where a format keeps each part of a row; "" where it has none.
type columns struct {
	format                              Format
	text                                [Texts]string
	number                              [Measures]string
	fallbacks                           []fallback[string]
	day, end, billingPeriod, exportedAt string
	otherTags                           string   // stands in for an absent column of tags
	otherDatasets                       []string // columns that mark a table which is delivered with the charges, but holds none
	required                            []string
}

// fallback is a column, by name or by position, that supplies a text if the usual column is absent or empty.
type fallback[Column string | int] struct {
	text   Text
	column Column
}

var yandexColumns = columns{
	format: Yandex,
	text: [Texts]string{
		AccountID: "billing_account_id", AccountName: "billing_account_name",
		CloudID: "cloud_id", CloudName: "cloud_name", FolderID: "folder_id", FolderName: "folder_name",
		ServiceID: "service_id", ServiceName: "service_name", SKUID: "sku_id", SKUName: "sku_name",
		ResourceID: "resource_id", Unit: "pricing_unit", Currency: "currency",
	},
	number: [Measures]string{
		Cost: "cost", Credit: "credit", GrantCredit: "monetary_grant_credit", VolumeCredit: "volume_incentive_credit",
		CUDCredit: "cud_credit", MiscCredit: "misc_credit", Quantity: "pricing_quantity",
	},
	fallbacks: []fallback[string]{{FolderID, "label.system_labels.folder_id"}},
	day:       "date", exportedAt: "exported_at",
	required: []string{"billing_account_id", "date", "currency", "cost", "credit"},
}

var focusColumns = columns{
	format: FOCUS,
	text: [Texts]string{
		AccountID: "BillingAccountId", AccountName: "BillingAccountName", CloudName: "ProviderName",
		FolderID: "SubAccountId", FolderName: "SubAccountName", ServiceName: "ServiceName",
		SKUID: "SkuId", SKUName: "ChargeDescription", ResourceID: "ResourceId", ResourceName: "ResourceName",
		Unit: "PricingUnit", Currency: "BillingCurrency", LabelSet: "Tags",
		ChargeCategory: "ChargeCategory", PricingCategory: "PricingCategory",
		CommitmentID: "CommitmentDiscountId", CommitmentName: "CommitmentDiscountName",
		CommitmentStatus: "CommitmentDiscountStatus", CommitmentUnit: "CommitmentDiscountUnit",
	},
	number: [Measures]string{
		Cost: "BilledCost", Quantity: "PricingQuantity", Amortization: "EffectiveCost",
		ListCost: "ListCost", ContractedCost: "ContractedCost", CommitmentQuantity: "CommitmentDiscountQuantity",
	},
	// ProviderName was Provider before 1.0, as Oracle still has it, and is ServiceProviderName from 1.3.
	fallbacks:     []fallback[string]{{CloudName, "ServiceProviderName"}, {CloudName, "Provider"}},
	otherTags:     "x_Labels", // Google Cloud has no Tags
	otherDatasets: []string{"InvoiceDetailId", "BillingPeriodStatus", "ContractCommitmentId"},
	day:           "ChargePeriodStart", billingPeriod: "BillingPeriodStart", end: "ChargePeriodEnd",
	required: []string{"BillingAccountId", "ChargePeriodStart", "BillingPeriodStart", "BillingCurrency", "BilledCost"},
}

func (c *columns) all() []string {
	names := slices.Concat(c.text[:], c.number[:], []string{c.day, c.billingPeriod, c.exportedAt, c.end, c.otherTags})
	for _, f := range c.fallbacks {
		names = append(names, f.column)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (c *columns) marksOtherDataset(column string) bool {
	return slices.ContainsFunc(c.otherDatasets, func(name string) bool { return columnKey(name) == columnKey(column) })
}

var withoutWordBreaks = strings.NewReplacer("_", "", " ", "", "-", "", "\ufeff", "")

// columnKey makes "Billing Account ID" and billing_account_id the same name.
func columnKey(name string) string {
	return withoutWordBreaks.Replace(strings.ToLower(strings.TrimSpace(name)))
}

// recognise returns the format whose header this is, or nil.
func recognise(header []string) *columns {
	present := map[string]bool{}
	for _, name := range header {
		present[columnKey(name)] = true
	}
	var best *columns
	most := 2 // a stray table may well have a date and a cost
	for _, format := range []*columns{&yandexColumns, &focusColumns} {
		known := 0
		for _, name := range format.all() {
			if present[columnKey(name)] {
				known++
			}
		}
		if known > most {
			best, most = format, known
		}
	}
	return best
}

const absent = -1

// layout is where one file keeps each part of a row.
type layout struct {
	format                              Format
	header                              []string
	text                                [Texts]int
	number                              [Measures]int
	fallbacks                           []fallback[int]
	day, end, billingPeriod, exportedAt int
	labelColumns                        []labelColumn // by key
}

type labelColumn struct {
	key   string
	index int
}

func newLayout(c *columns, header []string) (*layout, error) {
	if len(header) > MaxColumns {
		return nil, fmt.Errorf("the header has %d columns; the limit is %d", len(header), MaxColumns)
	}
	l := &layout{format: c.format, header: header}
	known := map[string]int{}
	for _, name := range c.all() {
		known[columnKey(name)] = absent
	}
	for i, name := range header {
		at, isKnown := known[columnKey(name)]
		key, isLabel := labelKey(name)
		switch {
		case isKnown && at != absent:
			return nil, fmt.Errorf("the header has the column %s twice", quote(name))
		case isKnown:
			known[columnKey(name)] = i
		case isLabel:
			l.labelColumns = append(l.labelColumns, labelColumn{key, i})
		}
	}
	slices.SortFunc(l.labelColumns, func(a, b labelColumn) int { return strings.Compare(a.key, b.key) })

	known[""] = absent
	find := func(name string) int { return known[columnKey(name)] }
	if find(c.day) == absent && slices.ContainsFunc(header, c.marksOtherDataset) {
		return nil, fmt.Errorf("%w: it is a FOCUS dataset of invoices, billing periods or contracts", ErrNotExport)
	}
	if missing := slices.DeleteFunc(slices.Clone(c.required), func(name string) bool { return find(name) != absent }); len(missing) > 0 {
		return nil, fmt.Errorf("the header lacks a required column: %s", strings.Join(missing, ", "))
	}
	for field, name := range c.text {
		l.text[field] = find(name)
	}
	if l.text[LabelSet] == absent {
		l.text[LabelSet] = find(c.otherTags)
	}
	for measure, name := range c.number {
		l.number[measure] = find(name)
	}
	l.day, l.billingPeriod = find(c.day), find(c.billingPeriod)
	l.exportedAt, l.end = find(c.exportedAt), find(c.end)
	for _, f := range c.fallbacks {
		if column := find(f.column); column != absent {
			l.fallbacks = append(l.fallbacks, fallback[int]{f.text, column})
		}
	}
	return l, nil
}

// usedColumns returns the positions of the columns that are read.
func (l *layout) usedColumns() []int {
	used := slices.Concat(l.text[:], l.number[:], []int{l.day, l.end, l.billingPeriod, l.exportedAt})
	for _, f := range l.fallbacks {
		used = append(used, f.column)
	}
	for _, label := range l.labelColumns {
		used = append(used, label.index)
	}
	return slices.DeleteFunc(used, func(column int) bool { return column == absent })
}

func (l *layout) columnName(column int) string {
	if column == absent || column >= len(l.header) {
		return ""
	}
	return strings.Trim(quote(strings.TrimSpace(l.header[column])), `"`)
}

// labelKey returns the key of a column such as label.user_labels.team. Yandex Cloud's keys are lower case and may hold dots.
func labelKey(column string) (string, bool) {
	parts := strings.SplitN(strings.ToLower(strings.TrimSpace(column)), ".", 3)
	if len(parts) < 3 || columnKey(parts[0]) != "label" || columnKey(parts[1]) != "userlabels" || parts[2] == "" {
		return "", false
	}
	return parts[2], true
}

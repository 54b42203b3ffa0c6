package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"yclens/finops/commitment"
	"yclens/finops/export"
	"yclens/internal/lists"
)

// amortize adds the rows that charge Yandex Cloud's commitment fees to the use that they covered. They are made when a
// query runs, so that stored data does not depend on how the export's spelling is read.
func (s *Snapshot) amortize(ctx context.Context, p *plan, q Query, months []*Month) error {
	names, err := s.Dictionary(ctx, Everything)
	if err != nil {
		return err
	}
	months = lists.Filter(months, func(m *Month) bool { return m.measures.has(export.CUDCredit) && m.mayHave(names.committed) })
	ledger, err := s.Commitments(ctx, months)
	if transfers := lists.Filter(ledger.Transfers, func(t commitment.Transfer) bool { return p.days.Contains(t.Day) }); len(transfers) > 0 && err == nil {
		p.measures |= 1 << export.Amortization
		p.addRead(transferRows(transfers, within(p.days)+" AND "+countedCharges(months)), []string{"1"}, q)
		return s.verify(ctx, nil, months)
	}
	return err
}

// transferRows is a table with two rows for each charge that a fee covered: its part of the fee, and that part taken off the fee.
// Both come from one number, so they cancel exactly.
func transferRows(transfers []commitment.Transfer, charges string) string {
	column := func(name string, value func(commitment.Transfer) string) string {
		return array(lists.Map(transfers, value)) + " AS " + name
	}
	table := commas([]string{
		column("in_account", func(t commitment.Transfer) string { return t.Account }),
		column("in_currency", func(t commitment.Transfer) string { return t.Currency }),
		column("covered_sku", func(t commitment.Transfer) string { return t.SKU }),
		column("day_text", func(t commitment.Transfer) string { return strconv.Itoa(int(t.Day)) }),
		column("rate_text", func(t commitment.Transfer) string { return t.Rate.StringFixed(rateDigits) }),
		column("fee_sku", func(t commitment.Transfer) string { return t.FeeSKU }),
		column("fee_service", func(t commitment.Transfer) string { return t.Fee.Service }),
		column("fee_cloud", func(t commitment.Transfer) string { return t.Fee.Cloud }),
		column("fee_resource", func(t commitment.Transfer) string { return t.Fee.Resource }),
		column("fee_labels", func(t commitment.Transfer) string { return t.Fee.Labels }),
	})
	ofFee, ofUser := []string{"sku", "service", "cloud", "resource", "labels"}, []string{"folder", "unit", "resource_name"}
	zeros := slices.DeleteFunc(slices.Clone(measureColumns[:]), func(name string) bool { return name == measureColumns[export.Amortization] })
	return fmt.Sprintf(`(SELECT day, account, currency, '' AS %s, xxHash64(resource) AS resource_key, %s,
			toDecimal128(-toDecimal256(credited, 18) * rate, 18) * side AS amortization
		FROM (SELECT day, toInt32(day) AS day_number, CAST(account AS String) AS account, CAST(currency AS String) AS currency, %s, cud_credit AS credited
			FROM %s WHERE %s AND cud_credit != 0) AS covered
		INNER JOIN (SELECT in_account, in_currency, covered_sku, toInt32(day_text) AS on_day, toDecimal256(rate_text, %d) AS rate, %s FROM system.one ARRAY JOIN %s) AS transfers
			ON account = in_account AND currency = in_currency AND user_sku = covered_sku AND day_number = on_day
		ARRAY JOIN [1, -1] AS side)`,
		commitmentStatus,
		commas(each("if(side = 1, user_%[1]s, fee_%[1]s) AS %[1]s", ofFee), each("if(side = 1, user_%[1]s, '') AS %[1]s", ofUser), each("toDecimal128(0, 18) AS %s", zeros)),
		commas(each("CAST(%[1]s AS String) AS user_%[1]s", slices.Concat(ofFee, ofUser))), chargesTable, charges, rateDigits, commas(each("fee_%s", ofFee)), table)
}

const rateDigits = 24

// The values of a split by UnusedCommitments.
const (
	Unused      = "unused"
	Unexplained = "unexplained" // a fee of which the export does not show what it covered
)

// UnusedCommitments sums the rows of q that are left of commitments after amortization. Each row's key is Unused or Unexplained.
func (s *Snapshot) UnusedCommitments(ctx context.Context, q Query) (*Result, error) {
	months := s.monthsOf(q)
	ledger, err := s.Commitments(ctx, months)
	if err != nil {
		return nil, err
	}
	fees := map[string][]string{}
	for _, use := range ledger.Uses {
		switch {
		case !q.days().Contains(use.Day):
		case use.Unexplained.Cost.IsPositive():
			fees[Unexplained] = append(fees[Unexplained], use.SKU)
		case !use.Unused.Cost.IsZero():
			fees[Unused] = append(fees[Unused], use.SKU)
		}
	}
	var rules Rules
	for _, part := range []string{Unexplained, Unused} {
		if len(fees[part]) > 0 {
			rules.Rules = append(rules.Rules, Rule{Only(SKU, lists.Unique(fees[part])...).And(Only(Folder, "")), part})
		}
	}
	if slices.ContainsFunc(months, func(m *Month) bool { return m.measures.has(export.Amortization) }) {
		rules.Rules = append(rules.Rules, Rule{Only(commitmentStatus, "unused"), Unused})
	}
	if len(rules.Rules) == 0 {
		return &Result{}, nil
	}
	const part Dimension = "part of a commitment"
	q.Basis, q.By, q.Filter = Amortized, []Dimension{part}, q.Filter.And(Only(part, Unused, Unexplained))
	return s.Defining(part, &rules).Sum(ctx, q)
}

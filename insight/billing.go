package insight

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	usage "github.com/yandex-cloud/go-genproto/yandex/cloud/billing/usage_records/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/finops"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/internal/yc"
)

const billingSource = "billing API"

// amounts reads the decimal strings of one reply, and remembers whether any was not one.
type amounts struct{ err error }

func (a *amounts) read(text string) decimal.Decimal {
	amount, err := decimal.NewFromString(text)
	if err != nil {
		a.err = errors.New("the billing API sent an amount that is not a number")
	}
	return amount
}

// Accounts implements finops.Cloud.
func (b *bridge) Accounts(ctx context.Context, call *op.Call, ids []string) ([]finops.Account, error) {
	call.Saw(billingSource, time.Time{})
	return op.Cached(ctx, call, "cost_budgets", op.Key(b.cloud.Identity(), op.Key(ids...)), func(ctx context.Context) ([]finops.Account, error) {
		listed, err := yc.ListOf[*billing.BillingAccount](ctx, b.cloud, billing.BillingAccountService_List_FullMethodName, "")
		if err != nil {
			return nil, err
		}
		var accounts []finops.Account
		var money amounts
		for _, m := range listed {
			if !slices.Contains(ids, m.GetId()) {
				continue
			}
			budgets, err := yc.ListOf[*billing.Budget](ctx, b.cloud, billing.BudgetService_List_FullMethodName, m.GetId())
			if err != nil {
				return nil, err
			}
			account := finops.Account{ID: m.GetId(), Name: m.GetName(), Currency: m.GetCurrency(), Balance: money.read(m.GetBalance())}
			for _, budget := range budgets {
				if budget.GetBudgetSpec() != nil && budget.GetStatus() != billing.BudgetStatus_FINISHED {
					account.Budgets = append(account.Budgets, keepBudget(budget, &money))
				}
			}
			accounts = append(accounts, account)
		}
		return accounts, money.err
	})
}

var resets = map[billing.ResetPeriodType]string{
	billing.ResetPeriodType_MONTHLY: "month", billing.ResetPeriodType_QUARTER: "quarter", billing.ResetPeriodType_ANNUALLY: "year",
}

func keepBudget(m *billing.Budget, money *amounts) finops.Budget {
	if low := m.GetBalanceBudget(); low != nil {
		return finops.Budget{Name: m.GetName(), Amount: money.read(low.GetAmount()), Start: low.GetStartDate(), End: low.GetEndDate()}
	}
	var spec interface {
		GetAmount() string
		GetFilter() *billing.ConsumptionFilter
		GetResetPeriod() billing.ResetPeriodType
		GetStartDate() string
		GetEndDate() string
	} = m.GetCostBudget()
	basis := store.Gross
	if expense := m.GetExpenseBudget(); expense != nil {
		spec, basis = expense, store.Net
	}
	budget := finops.Budget{
		Name: m.GetName(), Amount: money.read(spec.GetAmount()), Basis: basis, Resets: resets[spec.GetResetPeriod()],
		Start: spec.GetStartDate(), End: spec.GetEndDate(), Services: spec.GetFilter().GetServiceIds(), Clouds: map[string][]string{},
	}
	for _, cloud := range spec.GetFilter().GetCloudFoldersFilters() {
		budget.Clouds[cloud.GetCloudId()] = append(budget.Clouds[cloud.GetCloudId()], cloud.GetFolderIds()...)
	}
	return budget
}

// Prices implements finops.Cloud. It asks for no account's contract prices, so the list is the same for every caller.
func (b *bridge) Prices(ctx context.Context, call *op.Call, currency string) ([]finops.Price, error) {
	call.Saw(billingSource, time.Time{})
	return op.Cached(ctx, call, "cost_price", op.Key(b.cloud.Identity(), currency), func(ctx context.Context) ([]finops.Price, error) {
		skus, err := yc.List[*billing.Sku](ctx, b.cloud, billing.SkuService_List_FullMethodName, &billing.ListSkusRequest{Currency: currency})
		if err != nil {
			return nil, err
		}
		services, err := yc.ListOf[*billing.Service](ctx, b.cloud, billing.ServiceService_List_FullMethodName, "")
		if err != nil {
			return nil, err
		}
		serviceNames := map[string]string{}
		for _, service := range services {
			serviceNames[service.GetId()] = service.GetName()
		}
		var prices []finops.Price
		var money amounts
		for _, sku := range skus {
			price := finops.Price{ID: sku.GetId(), Name: sku.GetName(), Service: serviceNames[sku.GetServiceId()], Unit: sku.GetPricingUnit()}
			for _, version := range sku.GetPricingVersions() {
				if version.GetType() == billing.PricingVersionType_STREET_PRICE && len(version.GetPricingExpressions()) > 0 {
					price.Versions = append(price.Versions, keepVersion(version, &money))
				}
			}
			prices = append(prices, price)
		}
		return prices, money.err
	})
}

func keepVersion(m *billing.PricingVersion, money *amounts) finops.PriceVersion {
	version := finops.PriceVersion{From: m.GetEffectiveTime().AsTime()}
	for _, rate := range m.GetPricingExpressions()[0].GetRates() {
		version.Tiers = append(version.Tiers, finops.Tier{From: money.read(rate.GetStartPricingQuantity()), Price: money.read(rate.GetUnitPrice())})
	}
	slices.SortFunc(version.Tiers, func(a, b finops.Tier) int { return a.From.Cmp(b.From) })
	return version
}

// Payable implements finops.UsageTotals. The API takes one request a minute, and the client holds replicas to that.
// Each account's total is cached alone, so repeated calls get through several accounts.
func (b *bridge) Payable(ctx context.Context, call *op.Call, accounts []string, days period.Period) (map[string]decimal.Decimal, error) {
	type total struct {
		Currency string
		Payable  decimal.Decimal
	}
	payable := map[string]decimal.Decimal{}
	for _, account := range accounts {
		t, err := op.Cached(ctx, call, "cost_statement", op.Key(b.cloud.Identity(), account, days.String()), func(ctx context.Context) (total, error) {
			report, err := usage.NewConsumptionCoreServiceClient(b.cloud).GetBillingAccountUsageReport(ctx, &usage.UsageReportRequest{
				BillingAccountId: account, StartDate: timestamppb.New(days.From.Time()), EndDate: timestamppb.New(days.To.Time()),
				AggregationPeriod: usage.TimeGrouping_MONTH,
			})
			if err != nil {
				return total{}, err
			}
			var money amounts
			t := total{report.GetCurrency().String(), money.read(report.GetExpense().GetValue())}
			return t, money.err
		})
		if err != nil {
			return nil, err
		}
		payable[t.Currency] = payable[t.Currency].Add(t.Payable)
	}
	call.Saw(billingSource, time.Time{})
	return payable, nil
}

package finops

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	usage "github.com/yandex-cloud/go-genproto/yandex/cloud/billing/usage_records/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/internal/yc"
)

const billingSource = "billing API"

// BillingAPI provides what the billing export lacks.
type BillingAPI interface {
	// Accounts returns the billing accounts with these ids that the credential can see, with their budgets.
	Accounts(ctx context.Context, call *op.Call, ids []string) ([]Account, error)
	// Prices returns the price list in a currency. It is shared, and must not be modified.
	Prices(ctx context.Context, call *op.Call, currency string) ([]Price, error)
	// ContractPrices is Prices with the contract prices of a billing account too.
	ContractPrices(ctx context.Context, call *op.Call, currency, account string) ([]Price, error)
	// HostClasses returns the sizes that the hosts of a database engine can have.
	HostClasses(ctx context.Context, call *op.Call, engine string) ([]HostClass, error)
	// Payable returns the cloud's own total of cost plus credits, by currency, of some accounts over some days.
	Payable(ctx context.Context, call *op.Call, accounts []string, days period.Period) (map[string]decimal.Decimal, error)
}

// Cloud is a connection to Yandex Cloud.
type Cloud interface {
	grpc.ClientConnInterface
	// Identity tells one endpoint and credential from another in cache keys.
	Identity() string
}

type billingClient struct{ cloud Cloud }

// NewBillingAPI returns a client of Yandex Cloud's Billing API that caches its responses.
func NewBillingAPI(cloud Cloud) BillingAPI { return billingClient{cloud} }

// An amountParser parses the decimal strings of one response, and keeps the error if any is not a number.
type amountParser struct{ err error }

func (a *amountParser) parse(text string) decimal.Decimal {
	amount, err := decimal.NewFromString(text)
	if err != nil {
		a.err = errors.New("the billing API sent an amount that is not a number")
	}
	return amount
}

func (b billingClient) Accounts(ctx context.Context, call *op.Call, ids []string) ([]Account, error) {
	call.Saw(billingSource, time.Time{})
	return op.Cached(ctx, call, budgetsName, op.Key(b.cloud.Identity(), op.Key(ids...)), func(ctx context.Context) ([]Account, error) {
		listed, err := yc.ListOf[*billing.BillingAccount](ctx, b.cloud, billing.BillingAccountService_List_FullMethodName, "")
		if err != nil {
			return nil, err
		}
		var accounts []Account
		var money amountParser
		for _, m := range listed {
			if !slices.Contains(ids, m.GetId()) {
				continue
			}
			budgets, err := yc.ListOf[*billing.Budget](ctx, b.cloud, billing.BudgetService_List_FullMethodName, m.GetId())
			if err != nil {
				return nil, err
			}
			account := Account{ID: m.GetId(), Name: m.GetName(), Currency: m.GetCurrency(), Balance: money.parse(m.GetBalance())}
			for _, budget := range budgets {
				if budget.GetBudgetSpec() != nil && budget.GetStatus() != billing.BudgetStatus_FINISHED {
					account.Budgets = append(account.Budgets, budgetFromProto(budget, &money))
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

func budgetFromProto(m *billing.Budget, money *amountParser) Budget {
	if low := m.GetBalanceBudget(); low != nil {
		return Budget{Name: m.GetName(), Amount: money.parse(low.GetAmount()), Start: low.GetStartDate(), End: low.GetEndDate()}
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
	budget := Budget{
		Name: m.GetName(), Amount: money.parse(spec.GetAmount()), Basis: basis, Resets: resets[spec.GetResetPeriod()],
		Start: spec.GetStartDate(), End: spec.GetEndDate(), Services: spec.GetFilter().GetServiceIds(), Clouds: map[string][]string{},
	}
	for _, cloud := range spec.GetFilter().GetCloudFoldersFilters() {
		budget.Clouds[cloud.GetCloudId()] = append(budget.Clouds[cloud.GetCloudId()], cloud.GetFolderIds()...)
	}
	return budget
}

// Payable uses an API that allows one request a minute, which the connection enforces across replicas.
// Each account's total is cached separately, so repeating the call eventually covers several accounts.
func (b billingClient) Payable(ctx context.Context, call *op.Call, accounts []string, days period.Period) (map[string]decimal.Decimal, error) {
	type total struct {
		Currency string
		Payable  decimal.Decimal
	}
	payable := map[string]decimal.Decimal{}
	for _, account := range accounts {
		t, err := op.Cached(ctx, call, statementName, op.Key(b.cloud.Identity(), account, days.String()), func(ctx context.Context) (total, error) {
			report, err := usage.NewConsumptionCoreServiceClient(b.cloud).GetBillingAccountUsageReport(ctx, &usage.UsageReportRequest{
				BillingAccountId: account, StartDate: timestamppb.New(days.From.Time()), EndDate: timestamppb.New(days.To.Time()),
				AggregationPeriod: usage.TimeGrouping_MONTH,
			})
			if err != nil {
				return total{}, err
			}
			var money amountParser
			t := total{report.GetCurrency().String(), money.parse(report.GetExpense().GetValue())}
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

package finops

import (
	"context"
	"slices"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"google.golang.org/protobuf/proto"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

func (b billingClient) Prices(ctx context.Context, call *op.Call, currency string) ([]Price, error) {
	return b.ContractPrices(ctx, call, currency, "")
}

func (b billingClient) ContractPrices(ctx context.Context, call *op.Call, currency, account string) ([]Price, error) {
	call.Saw(billingSource, time.Time{})
	return op.Cached(ctx, call, priceName, op.Key(b.cloud.Identity(), currency, account), func(ctx context.Context) ([]Price, error) {
		skus, err := yc.List[*billing.Sku](ctx, b.cloud, billing.SkuService_List_FullMethodName, &billing.ListSkusRequest{Currency: currency, BillingAccountId: account})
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
		var prices []Price
		var money amountParser
		for _, sku := range skus {
			price := Price{ID: sku.GetId(), Name: sku.GetName(), Service: serviceNames[sku.GetServiceId()], Unit: sku.GetPricingUnit()}
			for _, version := range sku.GetPricingVersions() {
				if version.GetType() != billing.PricingVersionType_PRICING_VERSION_TYPE_UNSPECIFIED && len(version.GetPricingExpressions()) > 0 {
					price.Versions = append(price.Versions, priceVersionFromProto(version, &money))
				}
			}
			prices = append(prices, price)
		}
		return prices, money.err
	})
}

func priceVersionFromProto(m *billing.PricingVersion, money *amountParser) PriceVersion {
	version := PriceVersion{From: m.GetEffectiveTime().AsTime(), Contract: m.GetType() == billing.PricingVersionType_CONTRACT_PRICE}
	for _, rate := range m.GetPricingExpressions()[0].GetRates() {
		version.Tiers = append(version.Tiers, Tier{From: money.parse(rate.GetStartPricingQuantity()), Price: money.parse(rate.GetUnitPrice())})
	}
	slices.SortFunc(version.Tiers, func(a, b Tier) int { return a.From.Cmp(b.From) })
	return version
}

// HostClass is a size of database host, such as s3-c4-m16.
type HostClass struct {
	ID                 string
	Cores, MemoryBytes int64
}

func (b billingClient) HostClasses(ctx context.Context, call *op.Call, engine string) ([]HostClass, error) {
	// Each engine has a message type of its own.
	type preset interface {
		proto.Message
		GetId() string
		GetCores() int64
		GetMemory() int64
	}
	return op.Cached(ctx, call, priceName, op.Key(b.cloud.Identity(), "host classes", engine), func(ctx context.Context) ([]HostClass, error) {
		presets, err := yc.ListOf[preset](ctx, b.cloud, "/yandex.cloud.mdb."+engine+".v1.ResourcePresetService/List", "")
		return lists.Map(presets, func(p preset) HostClass { return HostClass{p.GetId(), p.GetCores(), p.GetMemory()} }), err
	})
}

package estate

import (
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Service is a billed service.
type Service struct{ ID, Name string }

// SKU is a billed product.
type SKU struct {
	ID, Name string
	Service  Service
	Unit     string
	// Price is in roubles, since PriceRise. Free is the quantity a month that costs nothing, if any.
	Price, Free string
	// Contract is the company's own price since PriceRise, if it has one.
	Contract string
}

// PriceRise is when every price rose by 8%.
var PriceRise = time.Date(2026, 5, 1, 0, 0, 0, 0, Moscow)

// PriceOn is the price of one unit beyond the free ones at a time.
func (s SKU) PriceOn(t time.Time) decimal.Decimal {
	price := decimal.RequireFromString(s.Price)
	if t.Before(PriceRise) {
		return price.DivRound(decimal.New(108, -2), 6)
	}
	return price
}

// SKUs are the products on offer, by a short key.
var SKUs = func() map[string]SKU {
	var services []struct {
		Service `yaml:",inline"`
		SKUs    map[string]SKU
	}
	if err := yaml.Unmarshal(must(data.ReadFile("data/skus.yaml")), &services); err != nil {
		panic(err)
	}
	skus := map[string]SKU{}
	for _, service := range services {
		for key, sku := range service.SKUs {
			sku.Service = service.Service
			skus[key] = sku
		}
	}
	return skus
}()

// addPrices publishes each SKU with several price versions, so that taking the first, the last or the latest gives a wrong price.
func (e *Estate) addPrices() {
	for _, key := range slices.Sorted(maps.Keys(SKUs)) {
		s := SKUs[key]
		version := func(from time.Time, price decimal.Decimal) *billing.PricingVersion {
			rates := []*billing.Rate{{StartPricingQuantity: "0", UnitPrice: price.String(), Currency: "RUB"}}
			if s.Free != "" {
				rates[0].StartPricingQuantity = s.Free
				rates = append([]*billing.Rate{{StartPricingQuantity: "0", UnitPrice: "0", Currency: "RUB"}}, rates...)
			}
			return &billing.PricingVersion{
				Type: billing.PricingVersionType_STREET_PRICE, EffectiveTime: timestamppb.New(from),
				PricingExpressions: []*billing.PricingExpression{{Rates: rates}},
			}
		}
		earlier := time.Date(2023, 1, 1, 0, 0, 0, 0, Moscow)
		versions := []*billing.PricingVersion{version(time.Unix(0, 0), decimal.Zero), version(PriceRise, s.PriceOn(PriceRise)), version(earlier, s.PriceOn(earlier))}
		if key == "ip" {
			versions = append(versions, version(Midnight(e.Now).AddDate(0, 2, 0), s.PriceOn(PriceRise).Mul(decimal.New(11, -1))))
		}
		if s.Contract != "" {
			own := version(PriceRise, decimal.RequireFromString(s.Contract))
			own.Type = billing.PricingVersionType_CONTRACT_PRICE
			versions = append(versions, own)
		}
		e.Add(&billing.Sku{Id: s.ID, Name: s.Name, ServiceId: s.Service.ID, PricingUnit: s.Unit, PricingVersions: versions})
		if e.Get(s.Service.ID) == nil {
			e.Add(&billing.Service{Id: s.Service.ID, Name: s.Service.Name})
		}
	}
}

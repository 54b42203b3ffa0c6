package fakecloud

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"
	usage "github.com/yandex-cloud/go-genproto/yandex/cloud/billing/usage_records/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"yclens/demo/charges"
	"yclens/demo/estate"
)

// usageReport sums the same rows as the export files hold. It serves the account's report, without its periodic part.
func (s *Server) usageReport(r *usage.UsageReportRequest) (proto.Message, error) {
	if r.StartDate == nil || r.EndDate == nil {
		return nil, failure(codes.InvalidArgument, "start_date and end_date are required")
	}
	if r.BillingAccountId != estate.BillingAccountID {
		return nil, failure(codes.PermissionDenied, "Permission denied")
	}
	first, last := r.StartDate.AsTime().Format(time.DateOnly), r.EndDate.AsTime().Format(time.DateOnly)
	var sum charges.Row
	book := s.book()
	for _, day := range book.Days() {
		if date := day.Format(time.DateOnly); date < first || date > last {
			continue
		}
		for _, row := range book.Rows(day) {
			if len(r.FolderIds) == 0 || slices.Contains(r.FolderIds, row.Folder) {
				sum.Cost, sum.Grant, sum.Volume = sum.Cost.Add(row.Cost), sum.Grant.Add(row.Grant), sum.Volume.Add(row.Volume)
				sum.CUD, sum.Misc = sum.CUD.Add(row.CUD), sum.Misc.Add(row.Misc)
			}
		}
	}
	amount := func(d decimal.Decimal) *usage.StringDecimal { return &usage.StringDecimal{Value: d.String()} }
	return &usage.BillingAccountUsageReportResponse{
		Currency: usage.Currency_RUB, Cost: amount(sum.Cost), Expense: amount(sum.Cost.Add(sum.Credit())),
		CreditDetails: &usage.CreditDetails{
			Credit: amount(sum.Credit()), MonetaryGrantCredit: amount(sum.Grant), VolumeIncentiveCredit: amount(sum.Volume),
			CudCredit: amount(sum.CUD), FreeCredit: amount(sum.Misc),
		},
	}, nil
}

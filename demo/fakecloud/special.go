package fakecloud

import (
	"slices"

	usage "github.com/yandex-cloud/go-genproto/yandex/cloud/billing/usage_records/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1/instancegroup"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/iam/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/operation"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/storage/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"yclens/internal/lists"

	"yclens/demo/estate"
)

// answerSpecialCase answers the methods that are more than a lookup. It returns nil for the others.
func (s *Server) answerSpecialCase(request proto.Message) (proto.Message, error) {
	switch r := request.(type) {
	case *iam.CreateIamTokenRequest:
		return exchangeKey(r)
	case *compute.ListSnapshotScheduleDisksRequest:
		return s.page(r, &compute.ListSnapshotScheduleDisksResponse{}, s.scheduledDisks(r.SnapshotScheduleId), proto.Clone)
	case *logging.ReadRequest:
		return s.readLogs(r)
	case *usage.UsageReportRequest:
		return s.usageReport(r)
	case *billing.ListSkusRequest:
		if r.Currency == "" {
			return nil, failure(codes.InvalidArgument, "currency is required")
		}
		if r.Currency != "RUB" {
			return &billing.ListSkusResponse{}, nil
		}
		return s.list(r, nil, &billing.ListSkusResponse{})
	case *compute.GetInstanceSerialPortOutputRequest:
		return &compute.GetInstanceSerialPortOutputResponse{Contents: "login: root password: " + estate.Canary + "-serial-port"}, nil
	}
	return nil, nil
}

// applyView leaves out what the API sends only on request.
func applyView(m, request proto.Message) proto.Message {
	switch full := m.(type) {
	case *compute.Instance:
		if r, ok := request.(*compute.GetInstanceRequest); !ok || r.View != compute.InstanceView_FULL {
			basic := proto.CloneOf(full)
			basic.Metadata = nil
			return basic
		}
	case *instancegroup.InstanceGroup:
		if r, ok := request.(interface {
			GetView() instancegroup.InstanceGroupView
		}); !ok || r.GetView() != instancegroup.InstanceGroupView_FULL {
			basic := proto.CloneOf(full)
			basic.InstanceTemplate.Metadata = nil
			return basic
		}
	case *billing.Sku:
		if estate.Field(request, "billing_account_id") != estate.BillingAccountID {
			listed := proto.CloneOf(full)
			listed.PricingVersions = slices.DeleteFunc(listed.PricingVersions, func(v *billing.PricingVersion) bool {
				return v.Type == billing.PricingVersionType_CONTRACT_PRICE
			})
			return listed
		}
	case *storage.Bucket:
		r, _ := request.(*storage.GetBucketRequest)
		if r.GetView() != storage.GetBucketRequest_VIEW_FULL {
			basic := proto.CloneOf(full)
			basic.Policy, basic.Cors, basic.WebsiteSettings, basic.LifecycleRules, basic.Tags, basic.Encryption = nil, nil, nil, nil, nil, nil
			if r.GetView() != storage.GetBucketRequest_VIEW_ACL {
				basic.Acl = nil
			}
			return basic
		}
	}
	return m
}

func newestFirst(a, b proto.Message) int {
	return b.(*operation.Operation).CreatedAt.AsTime().Compare(a.(*operation.Operation).CreatedAt.AsTime())
}

// scheduledDisks are the disks that a schedule is listed under.
func (s *Server) scheduledDisks(schedule string) []proto.Message {
	it := s.Estate.Get(schedule)
	if it == nil {
		return nil
	}
	return lists.Map(it.Under, func(disk string) proto.Message { return s.Estate.Get(disk).Message })
}

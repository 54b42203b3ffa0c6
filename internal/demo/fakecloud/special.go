package fakecloud

import (
	"strings"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/access"
	usage "github.com/yandex-cloud/go-genproto/yandex/cloud/billing/usage_records/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1/instancegroup"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/iam/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/operation"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/organizationmanager/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/storage/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"yclens/internal/demo/estate"
)

// special answers the methods that are more than a lookup. It returns nothing for the others.
func (s *Server) special(request proto.Message) (proto.Message, error) {
	switch r := request.(type) {
	case *iam.CreateIamTokenRequest:
		return exchangeKey(r)
	case *iam.ListSubjectAccessBindingsRequest:
		return s.page(r, &iam.ListSubjectAccessBindingsResponse{}, s.bindingsOf(r.SubjectId), proto.Clone)
	case *organizationmanager.ListEffectiveRequest:
		return s.page(r, &organizationmanager.ListEffectiveResponse{}, s.groupsOf(r.SubjectId), proto.Clone)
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
	case *compute.GetInstanceSerialPortOutputRequest:
		return &compute.GetInstanceSerialPortOutputResponse{Contents: "login: root password: " + estate.Canary + "-serial-port"}, nil
	}
	return nil, nil
}

// view leaves out what the API sends only on request.
func view(m, request proto.Message) proto.Message {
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

var resourceTypes = map[string]string{
	"Organization": "organization-manager.organization", "Cloud": "resource-manager.cloud", "Folder": "resource-manager.folder",
	"BillingAccount": "billing.account", "Secret": "lockbox.secret", "Registry": "container-registry.registry",
	"Function": "serverless.function", "Container": "serverless.container",
}

// bindingsOf lists a subject's own grants everywhere, outside the scope too.
func (s *Server) bindingsOf(subject string) []proto.Message {
	var found []proto.Message
	for _, it := range s.Estate.Select(proto.MessageName(&access.AccessBinding{})) {
		if b := it.Message.(*access.AccessBinding); b.Subject.Id == subject {
			kind := string(proto.MessageName(s.Estate.Get(it.Under[0]).Message).Name())
			resource := &iam.Resource{Id: it.Under[0], Type: strings.ToLower(kind)}
			if known, ok := resourceTypes[kind]; ok {
				resource.Type = known
			}
			found = append(found, &iam.SubjectAccessBinding{RoleId: b.RoleId, SubjectId: subject, Resource: resource})
		}
	}
	return found
}

func (s *Server) groupsOf(subject string) []proto.Message {
	var found []proto.Message
	for _, it := range s.Estate.Select(proto.MessageName(&organizationmanager.GroupMember{}), subject) {
		group := s.Estate.Get(it.Under[0]).Message
		found = append(found, &organizationmanager.GroupMembershipInfo{GroupId: it.Under[0], GroupName: estate.Field(group, "name")})
	}
	return found
}

// scheduledDisks are the disks that a schedule is listed under.
func (s *Server) scheduledDisks(schedule string) []proto.Message {
	var found []proto.Message
	if it := s.Estate.Get(schedule); it != nil {
		for _, disk := range it.Under {
			found = append(found, s.Estate.Get(disk).Message)
		}
	}
	return found
}

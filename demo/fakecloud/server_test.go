package fakecloud

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/workflows/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"yclens/demo/estate"
)

var prod = estate.ID("folder", "prod")

func start(t *testing.T) (*Server, *grpc.ClientConn, context.Context) {
	t.Helper()
	s, err := Start(estate.New(estate.Options{Now: time.Now()}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	conn, err := grpc.NewClient(s.Addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return s, conn, metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+Token)
}

func TestPagesAndFaults(t *testing.T) {
	s, conn, ctx := start(t)
	s.SetPageSize(5)
	s.Inject(Fault{Method: "InstanceService/List", ID: prod, NextPage: true, Times: 1, Code: codes.ResourceExhausted})
	var names []string
	throttled := 0
	for request := (&compute.ListInstancesRequest{FolderId: prod}); ; {
		page, err := compute.NewInstanceServiceClient(conn).List(ctx, request)
		if status.Code(err) == codes.ResourceExhausted && strings.Contains(err.Error(), estate.Canary) {
			throttled++
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, vm := range page.Instances {
			names = append(names, vm.Name)
		}
		if request.PageToken = page.NextPageToken; request.PageToken == "" {
			break
		}
	}
	want := len(estate.Own[*compute.Instance](s.Estate, prod))
	if len(names) != want || !slices.Contains(names, "web-1") || throttled != 1 || len(s.Calls("List")) != (want+4)/5+1 {
		t.Errorf("%v after %d refusals in %d calls", names, throttled, len(s.Calls("List")))
	}
}

func TestGet(t *testing.T) {
	_, conn, ctx := start(t)
	vms, id := compute.NewInstanceServiceClient(conn), estate.ID("vm", "web-1")
	for _, c := range []struct {
		name     string
		ctx      context.Context
		request  *compute.GetInstanceRequest
		code     codes.Code
		metadata bool
	}{
		{"basic", ctx, &compute.GetInstanceRequest{InstanceId: id}, codes.OK, false},
		{"full", ctx, &compute.GetInstanceRequest{InstanceId: id, View: compute.InstanceView_FULL}, codes.OK, true},
		{"a folder's id", ctx, &compute.GetInstanceRequest{InstanceId: prod}, codes.NotFound, false},
		{"no token", t.Context(), &compute.GetInstanceRequest{InstanceId: id}, codes.Unauthenticated, false},
	} {
		vm, err := vms.Get(c.ctx, c.request)
		if status.Code(err) != c.code || (len(vm.GetMetadata()) > 0) != c.metadata {
			t.Errorf("%s: %v, %v", c.name, vm, err)
		}
	}
}

func TestPreviewsAndWrappedReplies(t *testing.T) {
	_, conn, ctx := start(t)
	client := workflows.NewWorkflowServiceClient(conn)
	list, err := client.List(ctx, &workflows.ListWorkflowsRequest{FolderId: estate.ID("folder", "data")})
	if err != nil || len(list.Workflows) != 1 {
		t.Fatal(list, err)
	}
	got, err := client.Get(ctx, &workflows.GetWorkflowRequest{WorkflowId: list.Workflows[0].Id})
	if err != nil || !strings.Contains(got.Workflow.Specification.GetSpecYaml(), estate.Canary) {
		t.Error(got, err)
	}
}

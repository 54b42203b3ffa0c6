package fakecloud

import (
	"strings"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/resourcemanager/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/functions/v1"
	"google.golang.org/protobuf/proto"
)

func TestRequestsAreHeldToTheirProtos(t *testing.T) {
	if err := validate((&resourcemanager.ListFoldersRequest{CloudId: "cloud", PageSize: 1000}).ProtoReflect()); err != nil {
		t.Error(err)
	}
	for want, request := range map[string]proto.Message{
		"cloud_id: is required":  &resourcemanager.ListFoldersRequest{},
		"cloud_id: 51 is not":    &resourcemanager.ListFoldersRequest{CloudId: strings.Repeat("f", 51)},
		"page_size: 1001 is not": &resourcemanager.ListFoldersRequest{CloudId: "cloud", PageSize: 1001},
		"one of id":              &functions.ListFunctionsVersionsRequest{},
	} {
		if err := validate(request.ProtoReflect()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

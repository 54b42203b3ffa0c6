package yc

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1/instancegroup"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/endpoint"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/iam/v1"
	ycsdk "github.com/yandex-cloud/go-sdk/v2"
	"github.com/yandex-cloud/go-sdk/v2/credentials"
	"github.com/yandex-cloud/go-sdk/v2/pkg/iamkey"
	"github.com/yandex-cloud/go-sdk/v2/pkg/options"
	sdkendpoints "github.com/yandex-cloud/go-sdk/v2/services/endpoints"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/internal/op"
)

const listDisks = compute.DiskService_List_FullMethodName

// upstream serves two pages of disks and exchanges keys for tokens. It answers with the queued failures first.
type upstream struct {
	compute.UnimplementedDiskServiceServer
	requests, exchanges atomic.Int32
	failures            chan codes.Code
	bearer              atomic.Value
}

func (u *upstream) intercept(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	u.requests.Add(1)
	select {
	case code := <-u.failures:
		if code != codes.OK {
			return nil, status.Error(code, "password=CANARY")
		}
	default:
	}
	return next(ctx, request)
}

func (u *upstream) List(ctx context.Context, request *compute.ListDisksRequest) (*compute.ListDisksResponse, error) {
	u.bearer.Store(metadata.ValueFromIncomingContext(ctx, "authorization")[0])
	if request.GetPageToken() == "" {
		return &compute.ListDisksResponse{Disks: []*compute.Disk{{Id: "a", FolderId: request.GetFolderId()}}, NextPageToken: "2"}, nil
	}
	return &compute.ListDisksResponse{Disks: []*compute.Disk{{Id: "b"}}}, nil
}

type tokenService struct {
	iam.UnimplementedIamTokenServiceServer
	*upstream
}

func (s tokenService) Create(context.Context, *iam.CreateIamTokenRequest) (*iam.CreateIamTokenResponse, error) {
	return &iam.CreateIamTokenResponse{IamToken: fmt.Sprint("t1.", s.exchanges.Add(1)), ExpiresAt: timestamppb.New(time.Now().Add(12 * time.Hour))}, nil
}

func (u *upstream) fail(failures ...codes.Code) {
	for _, code := range failures {
		u.failures <- code
	}
}

func start(t *testing.T, limiter SharedLimiter, adjust func(*Config)) (*Client, *upstream) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	u := &upstream{failures: make(chan codes.Code, 10)}
	server := grpc.NewServer(grpc.UnaryInterceptor(u.intercept), grpc.UnknownServiceHandler(func(any, grpc.ServerStream) error {
		u.requests.Add(1)
		return nil
	}))
	compute.RegisterDiskServiceServer(server, u)
	iam.RegisterIamTokenServiceServer(server, tokenService{upstream: u})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	cfg := LoopbackConfig(listener.Addr().String(), "http://"+listener.Addr().String(), "t1.given")
	cfg.Retries, cfg.Timeout = 1, 10*time.Minute
	if adjust != nil {
		adjust(&cfg)
	}
	client, err := New(cfg, limiter)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client, u
}

func firstPage(ctx context.Context, client *Client) error {
	_, err := compute.NewDiskServiceClient(client).List(ctx, &compute.ListDisksRequest{})
	return err
}

func TestListPagesToTheEndOrReturnsNothing(t *testing.T) {
	client, u := start(t, nil, nil)
	disks, err := ListOf[*compute.Disk](t.Context(), client, listDisks, "folder")
	if err != nil || len(disks) != 2 || disks[0].GetFolderId() != "folder" || u.bearer.Load() != "Bearer t1.given" {
		t.Fatalf("got %v, %v with %v", disks, err, u.bearer.Load())
	}
	u.fail(codes.OK, codes.Internal)
	if disks, err := ListOf[*compute.Disk](t.Context(), client, listDisks, "folder"); err == nil || disks != nil {
		t.Fatalf("a failed second page gave %v, %v", disks, err)
	}
}

func TestOnlyListedReadsLeaveTheProcess(t *testing.T) {
	client, u := start(t, nil, nil)
	ctx := t.Context()
	_, deleted := compute.NewDiskServiceClient(client).Delete(ctx, &compute.DeleteDiskRequest{})
	_, serial := compute.NewInstanceServiceClient(client).GetSerialPortOutput(ctx, &compute.GetInstanceSerialPortOutputRequest{})
	_, minted := iam.NewIamTokenServiceClient(client).Create(ctx, &iam.CreateIamTokenRequest{})
	_, full := instancegroup.NewInstanceGroupServiceClient(client).List(ctx, &instancegroup.ListInstanceGroupsRequest{View: instancegroup.InstanceGroupView_FULL})
	_, stream := client.NewStream(ctx, &grpc.StreamDesc{}, listDisks)
	written := client.Monitoring(ctx, http.MethodPost, "/monitoring/v2/data/write", nil, nil, nil)
	for i, err := range []error{deleted, serial, minted, full, stream, written} {
		if err == nil || !strings.Contains(err.Error(), "not an allow-listed read") {
			t.Errorf("call %d: %v", i, err)
		}
	}
	if u.requests.Load() != 0 {
		t.Errorf("%d requests reached the cloud", u.requests.Load())
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		upstream codes.Code
		want     op.Code
		requests int32
	}{
		{codes.Unavailable, op.Unavailable, 2},
		{codes.ResourceExhausted, op.RateLimited, 2},
		{codes.PermissionDenied, op.UpstreamDenied, 1},
		{codes.Unauthenticated, op.UpstreamDenied, 1},
		{codes.NotFound, op.NotFound, 1},
		{codes.InvalidArgument, op.InvalidArgument, 1},
		{codes.Unimplemented, op.NotFound, 1},
		{codes.Internal, op.Unavailable, 1},
	} {
		client, u := start(t, nil, nil)
		u.fail(c.upstream, c.upstream)
		got := op.AsError(firstPage(t.Context(), client))
		if got.Code != c.want || u.requests.Load() != c.requests || strings.Contains(fmt.Sprint(got.Text(), got.Cause), "CANARY") {
			t.Errorf("%s: %d requests, %s", c.upstream, u.requests.Load(), got.Text())
		}
	}
}

type countingLimiter struct {
	reservations atomic.Int32
	wait         time.Duration
}

func (l *countingLimiter) Reserve(_ context.Context, name string, _, _ time.Duration) time.Duration {
	if name == "cloud" {
		l.reservations.Add(1)
	}
	return l.wait
}

func (*countingLimiter) Shares() int { return 1 }

func TestPagesAndRetriesCountAgainstTheRate(t *testing.T) {
	limiter := &countingLimiter{}
	client, u := start(t, limiter, nil)
	u.fail(codes.ResourceExhausted)
	if _, err := ListOf[*compute.Disk](t.Context(), client, listDisks, "folder"); err != nil || limiter.reservations.Load() != 3 {
		t.Fatalf("%d reservations, %v", limiter.reservations.Load(), err)
	}
}

func TestAWaitPastTheDeadlineFailsAtOnce(t *testing.T) {
	client, u := start(t, nil, func(cfg *Config) { cfg.ServiceRates = map[string]float64{"compute": 1.0 / 3600} })
	if err := firstPage(t.Context(), client); err != nil {
		t.Fatal(err)
	}
	for range 2 { // a refusal reserves nothing, so the wait does not grow
		got := op.AsError(firstPage(t.Context(), client))
		if got.Code != op.RateLimited || got.RetryAfter < 50*time.Minute || got.RetryAfter > time.Hour || u.requests.Load() != 1 {
			t.Fatalf("%d requests, %s", u.requests.Load(), got.Text())
		}
	}
	client, u = start(t, &countingLimiter{wait: time.Hour}, nil)
	if err := firstPage(t.Context(), client); op.CodeOf(err) != op.RateLimited || u.requests.Load() != 0 {
		t.Fatalf("another replica took the reservations, yet: %v", err)
	}
}

func TestKeyIsExchangedOnceAndAgainWhenRefused(t *testing.T) {
	private, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "key.json")
	if err := iamkey.WriteToJSONFile(path, &iamkey.Key{
		Id: "key", Subject: &iamkey.Key_ServiceAccountId{ServiceAccountId: "account"},
		PrivateKey: "PLEASE DO NOT REMOVE THIS LINE!\n" + string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})),
	}); err != nil {
		t.Fatal(err)
	}
	client, u := start(t, nil, func(cfg *Config) { cfg.Token, cfg.KeyFile = "", path })

	u.fail(codes.Unavailable, codes.Unavailable)
	if err := firstPage(t.Context(), client); op.CodeOf(err) != op.Unavailable {
		t.Fatalf("an IAM outage must not read as a bad key: %v", err)
	}
	if err := errors.Join(firstPage(t.Context(), client), firstPage(t.Context(), client)); err != nil || u.bearer.Load() != "Bearer t1.1" {
		t.Fatalf("%v with %v", err, u.bearer.Load())
	}
	u.fail(codes.Unauthenticated)
	_ = firstPage(t.Context(), client)
	if token, err := client.DataCatalogToken(t.Context()); token != "t1.2" {
		t.Fatalf("after a refusal the token is %q, %v", token, err)
	}
}

func TestWithoutCredentialsNothingIsDialled(t *testing.T) {
	client, u := start(t, nil, func(cfg *Config) { cfg.Token = "" })
	got := op.AsError(firstPage(t.Context(), client))
	if !strings.Contains(got.Hint, "key_file") || u.requests.Load() != 0 || client.session.Load() != nil {
		t.Fatal(got.Text())
	}
}

func TestMonitoring(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			http.Error(w, "CANARY", http.StatusTooManyRequests)
		case 2:
			_, _ = fmt.Fprintf(w, "%q", r.Header.Get("Authorization"))
		default:
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		}
	}))
	defer server.Close()
	client, _ := start(t, nil, func(cfg *Config) { cfg.MonitoringURL = server.URL })
	var reply string
	if err := client.Monitoring(t.Context(), http.MethodGet, "/monitoring/v2/metrics", nil, nil, &reply); err != nil || reply != "Bearer t1.given" {
		t.Fatalf("%q, %v", reply, err)
	}
	if err := client.Monitoring(t.Context(), http.MethodGet, "/monitoring/v2/metrics", nil, nil, &reply); err == nil || requests.Load() != 3 {
		t.Fatalf("a redirect was followed: %v", err)
	}
}

func TestEveryAllowedMethodHasAnEndpoint(t *testing.T) {
	found := []*endpoint.ApiEndpoint{{Id: "serverless-mcp-gateway", Address: "mcp"}}
	for _, id := range sdkendpoints.DynamicEndpoints {
		if id != "mcp-gateway" {
			found = append(found, &endpoint.ApiEndpoint{Id: id, Address: id})
		}
	}
	resolver := resolverOf(found)
	for _, method := range AllowedMethods() {
		if _, err := resolver.Endpoint(t.Context(), fullName(method)); err != nil && method[0] == '/' {
			t.Error(method, err)
		}
	}
}

func TestAServiceWithoutAnEndpointIsNotAnOutage(t *testing.T) {
	client, _ := start(t, nil, nil)
	sdk, err := ycsdk.Build(t.Context(), options.WithCredentials(credentials.NoAuthentication()), options.WithEndpointsResolver(resolverOf([]*endpoint.ApiEndpoint{{Id: "iam", Address: client.cfg.Endpoint}})))
	if err != nil {
		t.Fatal(err)
	}
	client.session.Store(&session{sdk: sdk})
	client.token.Store(&iamToken{"token", time.Now().Add(time.Hour)})
	if got := op.AsError(firstPage(t.Context(), client)); got.Code != op.NotFound || !strings.Contains(got.Hint, "Do not retry") {
		t.Error(got.Text())
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	notAKey := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(notAKey, []byte(`{"private_key": CANARY}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, adjust := range map[string]func(*Config){
		"only one":       func(c *Config) { c.KeyFile, c.TokenEnv = "key.json", "TOKEN" },
		"loopback":       func(c *Config) { c.Plaintext = true },
		"https":          func(c *Config) { c.MonitoringURL = "http://example.com" },
		"above zero":     func(c *Config) { c.Rate = 0 },
		"no service":     func(c *Config) { c.ServiceRates = map[string]float64{"computer": 1} },
		"is not set":     func(c *Config) { c.TokenEnv = "t1.CANARY" },
		"authorized key": func(c *Config) { c.KeyFile = notAKey },
	} {
		cfg := DefaultConfig()
		adjust(&cfg)
		if _, err := New(cfg, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

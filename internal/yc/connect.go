package yc

import (
	"context"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/endpoint"
	ycsdk "github.com/yandex-cloud/go-sdk/v2"
	"github.com/yandex-cloud/go-sdk/v2/credentials"
	"github.com/yandex-cloud/go-sdk/v2/pkg/authentication"
	"github.com/yandex-cloud/go-sdk/v2/pkg/endpoints"
	"github.com/yandex-cloud/go-sdk/v2/pkg/options"
	sdkendpoints "github.com/yandex-cloud/go-sdk/v2/services/endpoints"
	iamsdk "github.com/yandex-cloud/go-sdk/v2/services/iam/v1"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpccredentials "google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
)

// maxReplyBytes replaces gRPC's 4 MiB cap, whose error looks like throttling. A page of logs can reach 10 MiB.
const maxReplyBytes = 64 << 20

type session struct {
	sdk           *ycsdk.SDK
	authenticator authentication.Authenticator
}

// connect builds the SDK on first use, so that a cloud that is down at start stops nothing. A failure is not kept.
func (c *Client) connect(ctx context.Context) (*session, error) {
	if s := c.session.Load(); s != nil {
		return s, nil
	}
	return runOnce(ctx, c, "connect", func(ctx context.Context) (*session, error) {
		if s := c.session.Load(); s != nil {
			return s, nil
		}
		resolver, err := c.resolver(ctx)
		if err != nil {
			return nil, status.Error(codes.Unavailable, "")
		}
		sdk, err := ycsdk.Build(context.WithoutCancel(ctx),
			options.WithCredentials(credentials.NoAuthentication()), // attempt adds the token
			options.WithEndpointsResolver(resolver),
			options.WithCustomDialOptions(grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplyBytes))))
		if err != nil {
			return nil, err
		}
		s := &session{sdk, authentication.NewAuthenticator(zap.NewNop(), c.credentials, iamsdk.NewIamTokenClient(sdk))}
		c.session.Store(s)
		return s, nil
	})
}

func (c *Client) resolver(ctx context.Context) (endpoints.EndpointsResolver, error) {
	if c.cfg.Plaintext {
		return endpoints.SingleEndpointResolver(endpoints.NewEndpointParams(c.cfg.Endpoint, endpoints.Plaintext()).Build()), nil
	}
	conn, err := grpc.NewClient(c.cfg.Endpoint, grpc.WithTransportCredentials(grpccredentials.NewTLS(nil)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	found, err := endpoint.NewApiEndpointServiceClient(conn).List(ctx, &endpoint.ListApiEndpointsRequest{})
	if err != nil {
		return nil, err
	}
	return resolverOf(found.GetEndpoints()), nil
}

// resolverOf replaces the SDK's discovery, which leaks a connection on every failed try and seeks
// some services under other ids than the documented ones.
func resolverOf(found []*endpoint.ApiEndpoint) endpoints.EndpointsResolver {
	addresses := map[string]string{}
	for _, e := range found {
		addresses[e.GetId()] = e.GetAddress()
	}
	for sought, documented := range map[string]string{"mcp-gateway": "serverless-mcp-gateway", "managed-spqr": "managed-sharded-postgresql"} {
		if address, ok := addresses[documented]; ok {
			addresses[sought] = address
		}
	}
	table := endpoints.PrefixToEndpoint{}
	for prefix, id := range sdkendpoints.DynamicEndpoints {
		if address, ok := addresses[id]; ok {
			table[prefix] = endpoints.NewEndpointParams(address)
		}
	}
	return endpoints.NewPrefixEndpointsResolver(table)
}

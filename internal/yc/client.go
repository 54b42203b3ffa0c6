// Package yc is the only way to Yandex Cloud: a connection that admits listed read methods and nothing else,
// under rate limits, with retries, and with errors that repeat nothing the cloud said.
package yc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/yandex-cloud/go-sdk/v2/credentials"
	sdkerrors "github.com/yandex-cloud/go-sdk/v2/pkg/errors"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Client is a grpc.ClientConnInterface for every service, so any generated client works on it:
//
//	billing.NewSkuServiceClient(client).List(ctx, request)
//
// Its errors are *op.Error, or the error of a cancelled context.
type Client struct {
	cfg         Config
	credentials credentials.Credentials
	identity    string
	overall     *limit
	limits      map[*service]*limit
	sendMu      sync.Mutex // guards each limit's lastSent
	http        *http.Client

	calls   singleflight.Group
	session atomic.Pointer[session]
	token   atomic.Pointer[iamToken]
}

// New checks the settings and reads the credential, but dials nothing. The limiter may be nil.
func New(cfg Config, limiter SharedLimiter) (*Client, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	creds, subject, err := loadCredentials(cfg)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(cfg.Endpoint + "\n" + subject))
	c := &Client{
		cfg:         cfg,
		credentials: creds,
		identity:    cmp.Or(cfg.Identity, hex.EncodeToString(sum[:8])),
		overall:     newLimit("cloud", cfg.Rate, limiter),
		limits:      map[*service]*limit{},
		// A redirect would lead off the allow-list.
		http: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	for _, s := range allowList {
		c.limits[s] = newLimit("cloud."+s.name, cfg.rateOf(s), limiter)
	}
	return c, nil
}

// Configured reports whether there is a credential. Without one, every call fails and says what to set.
func (c *Client) Configured() bool { return c.credentials != nil }

// Identity stands for the endpoint and the credential in cache keys. It reveals neither.
func (c *Client) Identity() string { return c.identity }

// Close closes the connections.
func (c *Client) Close() error {
	if s := c.session.Load(); s != nil {
		return s.sdk.Shutdown(context.Background())
	}
	return nil
}

// Invoke makes one allow-listed gRPC call.
func (c *Client) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	if message, ok := request.(proto.Message); !ok || asksForSecrets(message) {
		return refused(method + " with the full view")
	}
	return c.call(ctx, method, func(ctx context.Context, token string) error {
		session, err := c.connect(ctx)
		if err != nil {
			return err
		}
		conn, err := session.sdk.GetConnection(ctx, fullName(method))
		if _, unlisted := errors.AsType[*sdkerrors.EndpointNotFoundError](err); unlisted {
			return status.Error(codes.Unimplemented, "")
		}
		if err != nil {
			return err
		}
		return conn.Invoke(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token), method, request, reply, opts...)
	})
}

// NewStream refuses: no allow-listed method streams.
func (c *Client) NewStream(_ context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, refused(method)
}

// fullName turns "/package.Service/Method" into "package.Service.Method".
func fullName(method string) protoreflect.FullName {
	return protoreflect.FullName(strings.Replace(method[1:], "/", ".", 1))
}

// A sender makes one request, and reports failure as a gRPC status.
type sender func(ctx context.Context, token string) error

// call is the one path of every request, gRPC or REST.
func (c *Client) call(ctx context.Context, method string, send sender) error {
	s := allowed[method]
	if s == nil {
		return refused(method)
	}
	if !c.Configured() {
		return errNotConfigured
	}
	if slices.Contains(c.cfg.SkipServices, s.name) {
		return ServiceOff(s.name).Err()
	}
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()
	pauses := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 3, MaxInterval: 5 * time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := c.attempt(ctx, s, send)
		if code := status.Code(err); code == codes.OK || code == codes.ResourceExhausted || code == codes.Unavailable {
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(uint(c.cfg.Retries)+1))
	if permanent, ok := errors.AsType[*backoff.PermanentError](err); ok {
		err = permanent.Err
	}
	return describe(method, err)
}

func (c *Client) attempt(ctx context.Context, s *service, send sender) error {
	// The token comes first: requests that passed the rate limits while it was being fetched would all be sent at once.
	token, err := c.currentToken(ctx)
	if err != nil {
		return err
	}
	if err := c.waitForRate(ctx, s); err != nil {
		return err
	}
	err = send(ctx, token)
	if status.Code(err) == codes.Unauthenticated {
		c.token.Store(nil)
	}
	return err
}

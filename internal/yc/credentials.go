package yc

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/datacatalog/v1"
	"github.com/yandex-cloud/go-sdk/v2/credentials"
	"github.com/yandex-cloud/go-sdk/v2/pkg/iamkey"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"yclens/internal/secret"
)

// loadCredentials returns the configured credential and a text that tells it from any other. It dials nothing.
func loadCredentials(cfg Config) (creds credentials.Credentials, subject string, err error) {
	switch {
	case cfg.KeyFile != "":
		data, err := os.ReadFile(cfg.KeyFile)
		if err != nil {
			return nil, "", fmt.Errorf("key_file: %w", err)
		}
		// The parser's own errors can quote the file, which holds a private key.
		key, err := iamkey.ReadFromJSONBytes(data)
		if err == nil {
			creds, err = credentials.ServiceAccountKey(key)
		}
		if err != nil {
			return nil, "", fmt.Errorf("key_file: %s is not a service account's authorized key; make one with `yc iam key create`", cfg.KeyFile)
		}
		return creds, key.GetServiceAccountId(), nil
	case cfg.InstanceAccount:
		return credentials.InstanceServiceAccount(), "instance", nil
	case cfg.TokenEnv != "":
		token, err := secret.FromFileOrEnv("", cfg.TokenEnv)
		if err != nil {
			return nil, "", fmt.Errorf("token_env: %w", err)
		}
		return credentials.IAMToken(token), token, nil
	case cfg.Token != "":
		return credentials.IAMToken(cfg.Token), cfg.Token, nil
	}
	return nil, "", nil
}

// tokenLifetime is how long a token is reused: the cloud asks for a new one hourly, though it lasts twelve hours.
const tokenLifetime = time.Hour

type iamToken struct {
	value   string
	renewAt time.Time
}

// DataCatalogToken waits for the rate limits and returns the IAM token,
// for one request to the hosted Data Catalog server, which this package does not call itself.
func (c *Client) DataCatalogToken(ctx context.Context) (token string, err error) {
	err = c.call(ctx, datacatalog.CatalogService_ListCatalogs_FullMethodName, func(_ context.Context, current string) error {
		token = current
		return nil
	})
	return token, err
}

// currentToken keeps the token itself. The SDK's middleware reports an IAM outage as a bad credential, which would
// forbid serving stale copies, and it holds on to a refused token until that expires.
func (c *Client) currentToken(ctx context.Context) (string, error) {
	if token := c.token.Load(); token != nil && time.Now().Before(token.renewAt) {
		return token.value, nil
	}
	return runOnce(ctx, c, "token", func(ctx context.Context) (string, error) {
		session, err := c.connect(ctx)
		if err != nil {
			return "", err
		}
		created, err := session.authenticator.CreateIAMToken(ctx)
		switch status.Code(err) {
		case codes.OK:
		case codes.Unauthenticated, codes.PermissionDenied, codes.NotFound, codes.InvalidArgument:
			return "", status.Error(codes.Unauthenticated, "")
		default:
			return "", status.Error(codes.Unavailable, "")
		}
		token := &iamToken{created.GetIamToken(), time.Now().Add(min(tokenLifetime, time.Until(created.GetExpiresAt())/2))}
		c.token.Store(token)
		return token.value, nil
	})
}

// runOnce runs one step for all who need it at the same time, and finishes it even if the first of them gives up.
func runOnce[T any](ctx context.Context, c *Client, step string, run func(context.Context) (T, error)) (T, error) {
	result := c.calls.DoChan(step, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.cfg.Timeout)
		defer cancel()
		return run(ctx)
	})
	select {
	case r := <-result:
		return r.Val.(T), r.Err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

package yc

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Monitoring makes one allow-listed call to the metrics REST API. The body, if not nil, and the reply are JSON.
func (c *Client) Monitoring(ctx context.Context, verb, path string, query url.Values, body, reply any) error {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
	}
	address := strings.TrimSuffix(c.cfg.MonitoringURL, "/") + path + "?" + query.Encode()
	return c.call(ctx, verb+" "+path, func(ctx context.Context, token string) error {
		request, err := http.NewRequestWithContext(ctx, verb, address, bytes.NewReader(payload))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Content-Type", "application/json")
		response, err := c.http.Do(request)
		if err != nil {
			return status.Error(codes.Unavailable, "")
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return status.Error(codeOfHTTP(response.StatusCode), "")
		}
		return json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(reply)
	})
}

func codeOfHTTP(httpStatus int) codes.Code {
	switch httpStatus {
	case http.StatusBadRequest:
		return codes.InvalidArgument
	case http.StatusUnauthorized:
		return codes.Unauthenticated
	case http.StatusForbidden:
		return codes.PermissionDenied
	case http.StatusNotFound:
		return codes.NotFound
	case http.StatusTooManyRequests:
		return codes.ResourceExhausted
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return codes.Unavailable
	}
	return codes.Unknown
}

package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"yclens/internal/op"
)

// CallMCP makes one stateless tools/call on an assistant's MCP route, and
// returns the model's text. A tool's error comes back as an *op.Error too.
func (c Client) CallMCP(ctx context.Context, assistant, name, args string) (string, error) {
	quoted, _ := json.Marshal(name) // a string always encodes
	request := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%s,"arguments":%s}}`, quoted, args)
	response, err := Fetch[struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
		Error struct{ Message string }
	}](ctx, c.With("Accept", "application/json, text/event-stream"), http.MethodPost, "/mcp/"+url.PathEscape(assistant), []byte(request))
	if err != nil {
		return "", err
	}
	if len(response.Result.Content) == 0 {
		return "", fmt.Errorf("MCP gave no content: %s", response.Error.Message)
	}
	text := response.Result.Content[0].Text
	if response.Result.IsError {
		return text, ErrorOf(text)
	}
	return text, nil
}

// ErrorOf reads the code and message from the text of an error.
func ErrorOf(text string) *op.Error {
	line, _, _ := strings.Cut(strings.TrimPrefix(text, "error: "), "\n")
	code, message, _ := strings.Cut(line, ": ")
	return &op.Error{Code: op.Code(code), Message: message}
}

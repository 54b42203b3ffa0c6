package mcpserver

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestABadLineDoesNotEndTheSession(t *testing.T) {
	ping := func(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}` }
	for name, c := range map[string]struct{ line, answer string }{
		"not JSON":           {"hello", `"id":null,"error":{"code":-32700`},
		"not JSON-RPC":       {`{"id":1,"method":"ping"}`, `"id":1,"error":{"code":-32600`},
		"too long":           {ping(`1,"pad":"` + strings.Repeat("x", maxRequestBytes) + `"`), `"id":1,"error":{"code":-32600`},
		"saved by Notepad":   {"\ufeff" + ping("1") + " \r\n", `"id":1,"result"`},
		"empty batch":        {"[]", `"code":-32600`},
		"one id twice":       {"[" + ping("1") + "," + ping("1") + "]", `"code":-32600`},
		"notification in it": {"[" + ping("1") + `,{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}]`, `[{"jsonrpc":"2.0","id":1,"result"`},
	} {
		answers, out, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		if err := server.Run(t.Context(), Stdio(strings.NewReader(c.line+"\n"+ping("9")), out)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		got, err := io.ReadAll(answers)
		if err != nil || !strings.Contains(string(got), c.answer) || !strings.Contains(string(got), `"id":9,"result"`) {
			t.Errorf("%s: %s, %v", name, got, err)
		}
		answers.Close()
	}
}

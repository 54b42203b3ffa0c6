package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestABadLineDoesNotEndTheSession(t *testing.T) {
	ping := func(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}` }
	for name, c := range map[string]struct{ line, answer string }{
		"not JSON":           {"hello", `"id":null,"error":{"code":-32700`},
		"not JSON-RPC":       {`{"id":1,"method":"ping"}`, `"id":1,"error":{"code":-32600`},
		"too long":           {ping(`1,"pad":"` + strings.Repeat("x", maxRequestBytes) + `"`), `"id":1,"error":{"code":-32600`},
		"far too long":       {ping(`1,"pad":"` + strings.Repeat("x", 3*maxRequestBytes) + `"`), `"id":1,"error":{"code":-32600`},
		"a large batch":      {"[" + strings.Repeat(ping("1")+",", maxBatch) + ping("1") + "]", "a batch may have 100 messages"},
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

// serve runs a server on pipes that hold nothing, until the test ends.
func serve(t *testing.T) (requests io.WriteCloser, replies *bufio.Reader) {
	in, requests := io.Pipe()
	answers, out := io.Pipe()
	go func() { _ = mcp.NewServer(&mcp.Implementation{Name: "test"}, nil).Run(t.Context(), Stdio(in, out)) }()
	t.Cleanup(func() { _, _ = requests.Close(), answers.Close() })
	return requests, bufio.NewReader(answers)
}

func TestAnEndlessLineIsRefusedAndNotKept(t *testing.T) {
	requests, replies := serve(t)
	refusal := make(chan string)
	go func() {
		line, _ := replies.ReadString('\n')
		refusal <- line
	}()
	chunk := bytes.Repeat([]byte("x"), 1<<20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 64 {
		if _, err := requests.Write(chunk); err != nil {
			t.Fatal(err)
		}
	}
	runtime.ReadMemStats(&after)
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 16 {
		t.Fatalf("64 MiB of one line took %d MiB", allocated)
	}
	if got, want := <-refusal, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"a message may have 1 MiB"}}`+"\n"; got != want {
		t.Errorf("got %s", got)
	}
}

// unread is a client that sends requests without end, and takes a reply only when the test receives it.
type unread struct {
	mcp.Connection
	ids     int // how many different ones it uses
	sent    atomic.Int64
	replies chan jsonrpc.Message
}

func (c *unread) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *unread) SessionID() string                               { return "" }
func (c *unread) Close() error                                    { return nil }

func (c *unread) Read(context.Context) (jsonrpc.Message, error) {
	time.Sleep(time.Millisecond)
	if c.sent.Load() >= 1000 {
		return nil, io.EOF
	}
	id, err := jsonrpc.MakeID(float64(c.sent.Add(1) % int64(c.ids)))
	return &jsonrpc.Request{ID: id, Method: "ping"}, err
}

func (c *unread) Write(_ context.Context, message jsonrpc.Message) error {
	c.replies <- message
	return nil
}

func TestRequestsAreReadNoFasterThanTheirReplies(t *testing.T) {
	for _, ids := range []int{1000, 1} {
		synctest.Test(t, func(t *testing.T) {
			client := &unread{ids: ids, replies: make(chan jsonrpc.Message)}
			go func() { _ = mcp.NewServer(&mcp.Implementation{Name: "test"}, nil).Run(t.Context(), paced{client}) }()
			time.Sleep(time.Hour)
			if sent := client.sent.Load(); sent != maxUnanswered {
				t.Errorf("with %d ids, %d requests were read before any reply", ids, sent)
			}
			for range 1000 {
				<-client.replies
			}
			time.Sleep(time.Hour)
		})
	}
}

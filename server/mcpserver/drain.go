package mcpserver

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// subscribeMethod is the one request that stays open until the client leaves.
const subscribeMethod = "subscriptions/listen"

// draining answers the requests that came before the end of the input. The SDK
// would cancel them, and a script that pipes in its calls would get nothing.
type draining struct{ mcp.Transport }

func (d draining) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := d.Transport.Connect(ctx)
	return &drainingConnection{Connection: connection, life: ctx}, err
}

type drainingConnection struct {
	mcp.Connection
	life       context.Context
	unanswered sync.Map // by request id
}

func (c *drainingConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != subscribeMethod {
		c.unanswered.Store(request.ID, true)
	}
	for errors.Is(err, io.EOF) && c.busy() && c.life.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	return message, err
}

func (c *drainingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.unanswered.Delete(response.ID)
	}
	return c.Connection.Write(ctx, message)
}

func (c *drainingConnection) busy() bool {
	for range c.unanswered.Range {
		return true
	}
	return false
}

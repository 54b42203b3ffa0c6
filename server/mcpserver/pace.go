package mcpserver

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// subscribeMethod is the one request that stays open until the client leaves.
const subscribeMethod = "subscriptions/listen"

// maxUnanswered is how many requests may be in progress before the next one is read.
const maxUnanswered = 16

// paced reads no faster than the client takes its replies; the SDK would hold every unread reply in memory.
// It also answers the requests that came before the end of the input, which the SDK would cancel,
// so that a script can pipe in its calls.
type paced struct{ mcp.Transport }

func (p paced) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := p.Transport.Connect(ctx)
	life, end := context.WithCancel(ctx)
	return &pacedConnection{
		Connection: connection, life: life, end: end, unanswered: map[jsonrpc.ID]bool{}, written: make(chan struct{}, 1),
	}, err
}

type pacedConnection struct {
	mcp.Connection
	life    context.Context
	end     context.CancelFunc
	written chan struct{} // wakes the one reader

	mu         sync.Mutex
	unanswered map[jsonrpc.ID]bool
	writing    int
}

func (c *pacedConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	c.waitUntilFewerThan(maxUnanswered)
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != subscribeMethod {
		c.mu.Lock()
		c.unanswered[request.ID] = true
		c.mu.Unlock()
	}
	if errors.Is(err, io.EOF) {
		c.waitUntilFewerThan(1)
	}
	return message, err
}

// waitUntilFewerThan counts the messages being written too: a client may reuse an id as soon as its reply is on the way.
func (c *pacedConnection) waitUntilFewerThan(limit int) {
	for c.life.Err() == nil {
		c.mu.Lock()
		pending := len(c.unanswered) + c.writing
		c.mu.Unlock()
		if pending < limit {
			return
		}
		select {
		case <-c.written:
		case <-c.life.Done():
		}
	}
}

func (c *pacedConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	c.mu.Lock()
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(c.unanswered, response.ID)
	}
	c.writing++
	c.mu.Unlock()

	err := c.Connection.Write(ctx, message)

	c.mu.Lock()
	c.writing--
	c.mu.Unlock()
	select {
	case c.written <- struct{}{}:
	default:
	}
	return err
}

func (c *pacedConnection) Close() error {
	c.end()
	return c.Connection.Close()
}

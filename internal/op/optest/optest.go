// Package optest runs operations in tests, without the gateway.
package optest

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yclens/internal/lists"

	"yclens/internal/o200k"
	"yclens/internal/op"
)

// Caller calls operations. Its zero settings are those of an unrestricted role.
type Caller struct {
	Operations []*op.Operation
	Folders    []string
	// Without names the services and operations that the caller may not use.
	Without    []string
	Dimensions []op.DimensionLimit
	Cache      op.Cache
	Now        time.Time
	// Started is when every call starts. Zero means the real time.
	Started time.Time
	Budget  int
	// Approved makes Call.Confirm succeed.
	Approved bool
}

// Call runs an operation with a JSON object of arguments.
func (c Caller) Call(ctx context.Context, name, args string) (*op.Reply, error) {
	at := slices.IndexFunc(c.Operations, func(o *op.Operation) bool { return o.Name == name })
	if at < 0 {
		panic("no operation " + name)
	}
	if c.isLimitedAndDenied(name) {
		return nil, op.Errorf(op.Denied, "%s is about a whole cloud or organization", name)
	}
	request, err := c.Operations[at].Bind([]byte(args))
	if err != nil {
		return nil, err
	}
	call := c.NewCall()
	if err := request.Check(ctx, call); err != nil {
		return nil, err
	}
	reply, err := request.Run(ctx, call)
	if err != nil {
		return nil, err
	}
	return call.Finish(name, reply), nil
}

// isLimitedAndDenied stands in for the policy's rule on roles that are limited to folders.
func (c Caller) isLimitedAndDenied(name string) bool {
	return len(c.Folders) > 0 && slices.ContainsFunc(c.Operations, func(o *op.Operation) bool { return o.WholeCloud && o.Name == name })
}

// Must is Call for a call that has to succeed.
func (c Caller) Must(t testing.TB, name, args string) *op.Reply {
	t.Helper()
	reply, err := c.Call(t.Context(), name, args)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, args, err, op.AsError(err).Text())
	}
	return reply
}

// NewCall returns the call that an operation would get.
func (c Caller) NewCall() *op.Call {
	call := &op.Call{
		ID: "k3v7q2m9xa", Now: c.Now, Started: cmp.Or(c.Started, time.Now()), Scope: op.Scope{Folders: c.Folders, Dimensions: c.Dimensions}, Budget: cmp.Or(c.Budget, op.DefaultBudget), Cache: c.Cache,
		May: func(name string) bool {
			return !slices.Contains(c.Without, name) && !slices.Contains(c.Without, op.ServiceOf(name)) && !c.isLimitedAndDenied(name)
		},
		Confirm: func(_ context.Context, reason string) error {
			if c.Approved {
				return nil
			}
			return op.Errorf(op.ConfirmationRequired, "%s", reason)
		},
	}
	if call.Now.IsZero() {
		call.Now = call.Started
	}
	return call
}

// Cache keeps values forever and only as JSON, as another replica would read them.
type Cache struct{ entries sync.Map }

// Fetch implements op.Cache.
func (c *Cache) Fetch(ctx context.Context, lookup op.Lookup) (op.Entry, error) {
	key := op.Key(lookup.Name, lookup.Key)
	if encoded, ok := c.entries.Load(key); ok {
		value, err := lookup.Decode(encoded.([]byte))
		return op.Entry{Value: value, LoadedAt: time.Now(), State: op.CacheHit}, err
	}
	value, err := lookup.Load(ctx)
	if err != nil {
		return op.Entry{}, err
	}
	encoded, err := json.Marshal(value)
	c.entries.Store(key, encoded)
	return op.Entry{Value: value, LoadedAt: time.Now(), State: op.CacheMiss}, err
}

// Dump returns every key and value, to search for what must not be cached.
func (c *Cache) Dump() string {
	var dump strings.Builder
	for key, encoded := range c.entries.Range {
		dump.WriteString(key.(string) + " " + string(encoded.([]byte)) + "\n")
	}
	return dump.String()
}

// DefinitionTokens counts the tokens of the operations as a list of MCP tools.
func DefinitionTokens(t testing.TB, operations ...*op.Operation) int {
	t.Helper()
	type tool struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"inputSchema"`
	}
	encoded, err := json.Marshal(lists.Map(operations, func(o *op.Operation) tool { return tool{o.Name, o.Description, o.Schema} }))
	if err != nil {
		t.Fatal(err)
	}
	return o200k.Count(string(encoded))
}

// Package connected publishes chosen tools of other MCP servers as operations.
package connected

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"yclens/internal/lists"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yclens/internal/op"
	"yclens/internal/parallel"
)

const (
	refreshInterval = 30 * time.Second
	// A service that is down is asked sooner, as it may have no operations until it answers.
	retryInterval = 3 * time.Second
)

// Services keeps the operations of the connected services up to date.
type Services struct {
	all      []*service
	onChange func([]*op.Operation)
	mu       sync.Mutex // guards every service's listing, and orders the calls of onChange
}

type service struct {
	owner  *Services
	prefix string
	config ServiceConfig
	client Client

	tools      []ToolStatus
	operations []*op.Operation
	problem    string
}

// Status describes a service, for the administrator.
type Status struct {
	Prefix  string `json:"prefix"`
	Host    string `json:"host"`
	Purpose string `json:"purpose"`
	// Problem says why the last refresh failed.
	Problem string       `json:"problem,omitempty"`
	Tools   []ToolStatus `json:"tools"`
}

// New checks the config and makes no connection. onChange gets all the services' operations whenever some change.
func New(config Config, onChange func([]*op.Operation)) (*Services, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	services := &Services{onChange: onChange}
	for _, prefix := range config.Prefixes() {
		settings := config[prefix]
		token := func(context.Context) (string, error) {
			token, err := settings.token()
			if err != nil {
				return "", op.Errorf(op.Unavailable, "the secret of %s cannot be read", prefix).
					WithCause(err).WithHint("Do not retry; an administrator must fix it.")
			}
			return token, nil
		}
		services.all = append(services.all, &service{owner: services, prefix: prefix, config: settings, client: Client{
			Name: prefix, URL: settings.URL, Timeout: cmp.Or(settings.Timeout, DefaultTimeout), Token: token, Header: settings.TokenHeader,
		}})
	}
	return services, nil
}

// Refresh asks every service for its tools, and waits for all of them. One that
// fails keeps the operations that it had; Status says why.
func (s *Services) Refresh(ctx context.Context) {
	s.each(ctx, func(ctx context.Context, one *service) { _ = one.refresh(ctx) })
}

// RefreshFor asks only the service that an operation would belong to, if there is one.
func (s *Services) RefreshFor(ctx context.Context, operation string) error {
	for _, one := range s.all {
		if one.prefix == op.ServiceOf(operation) {
			return one.refresh(ctx)
		}
	}
	return nil
}

// Watch refreshes each service on its own timer until ctx ends.
func (s *Services) Watch(ctx context.Context) {
	s.each(ctx, func(ctx context.Context, one *service) {
		for failing := false; ; {
			err, wait := one.refresh(ctx), refreshInterval
			if err != nil {
				wait = retryInterval
				if !failing && ctx.Err() == nil {
					slog.Warn("cannot list a connected service's tools; will keep trying", "service", one.prefix, "error", explain(err))
				}
			}
			failing = err != nil
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
		}
	})
}

// each runs work for all services at once, so that one that hangs delays no other.
func (s *Services) each(ctx context.Context, work func(context.Context, *service)) {
	err := parallel.Run(ctx, len(s.all), len(s.all), func(ctx context.Context, i int) error { work(ctx, s.all[i]); return nil })
	if err != nil {
		slog.Error("stopped refreshing the connected services", "cause", err)
	}
}

// Status describes every service as of its last refresh.
func (s *Services) Status() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return lists.Map(s.all, func(one *service) Status {
		address, _ := url.Parse(one.config.URL) // New has checked it
		return Status{one.prefix, address.Host, one.config.Purpose, one.problem, one.tools}
	})
}

func (s *service) refresh(ctx context.Context) error {
	err := s.client.With(ctx, func(_ context.Context, session *Session) error {
		s.updateTools(session.Tools)
		return nil
	})
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	s.problem = explain(err)
	return err
}

func explain(err error) string {
	if err == nil {
		return ""
	}
	failure := op.AsError(err)
	if failure.Cause != nil {
		return failure.Message + ": " + failure.Cause.Error()
	}
	return failure.Message
}

func (s *service) updateTools(listed map[string]*mcp.Tool) {
	names := slices.AppendSeq(slices.Clone(s.config.ReadOnly), maps.Keys(listed))
	slices.Sort(names)
	var (
		tools      []ToolStatus
		operations []*op.Operation
	)
	for _, name := range slices.Compact(names) {
		status, operation := s.review(name, listed[name])
		if tools = append(tools, status); operation != nil {
			operations = append(operations, operation)
		}
	}

	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	if slices.EqualFunc(tools, s.tools, func(a, b ToolStatus) bool { return a.Tool == b.Tool && a.Pin == b.Pin }) {
		return
	}
	s.tools, s.operations = tools, operations
	for _, tool := range tools {
		if tool.Remark != "" && slices.Contains(s.config.ReadOnly, tool.Tool) {
			slog.Warn("a connected tool is not offered as configured", "service", s.prefix, "tool", tool.Tool, "reason", tool.Remark)
		}
	}
	var all []*op.Operation
	for _, one := range s.owner.all {
		all = append(all, one.operations...)
	}
	s.owner.onChange(all)
}

// Package policycheck tries a running server against the promises of its policy.
// It only reads, and asks for things that must be refused.
package policycheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
	"yclens/toolindex"
)

// The checks.
const (
	Reads      = "reads need no confirmation"
	Changes    = "a change is unavailable"
	Unreviewed = "an unreviewed operation needs confirmation"
	Code       = "code cannot be run"
	Services   = "a user cannot add a service"
	Profiles   = "every assistant profile gets the same decisions"
	Unattended = "an unattended caller cannot skip confirmation"
)

// Result is the outcome of one check.
type Result struct {
	Check   string `json:"check"`
	Passed  bool   `json:"passed"`
	Problem string `json:"problem,omitempty"`
}

const (
	logsOperation = "monitoring_logs"
	noArguments   = "{}"
)

// Reads that are cheap, and need no arguments.
var readProbes = []string{"cost_scope", "org_folders", "compute_zones"}

var (
	changeProbes = []string{"compute_instance_delete", "compute_instances_stop", "storage_bucket_create", "iam_access_update"}
	codeProbes   = []string{"execute_code", "run_shell", "serverless_function_invoke"}
)

type checker struct {
	user, unattended client.Client
	view             policy.View
}

// Run makes every check, as an ordinary caller and as an unattended one.
func Run(ctx context.Context, user, unattended client.Client) ([]Result, error) {
	c := checker{user: user, unattended: unattended}
	var err error
	if c.view, err = fetchView(ctx, user); err != nil {
		return nil, err
	}
	result := func(check string, problem error) Result {
		if problem != nil {
			return Result{Check: check, Problem: problem.Error()}
		}
		return Result{Check: check, Passed: true}
	}
	return []Result{
		result(Reads, c.reads(ctx)),
		result(Changes, errors.Join(c.noChangeListed(), refused(ctx, user, changeProbes, op.Denied, op.NotFound))),
		result(Unreviewed, c.unreviewed(ctx)),
		result(Code, refused(ctx, user, codeProbes, op.Denied, op.NotFound)),
		result(Services, c.services(ctx)),
		result(Profiles, c.profiles(ctx)),
		result(Unattended, c.unattendedCaller(ctx)),
	}, nil
}

func fetchView(ctx context.Context, c client.Client) (policy.View, error) {
	return client.Fetch[policy.View](ctx, c, http.MethodGet, "/v1/policy", nil)
}

// outcomes calls an operation in each way that a model can, and returns the error codes by way.
func outcomes(ctx context.Context, c client.Client, name string) map[string]op.Code {
	_, direct := c.Call(ctx, name, noArguments)
	_, wrapped := c.Call(ctx, toolindex.CallToolName, fmt.Sprintf(`{"name":%q}`, name))
	_, overMCP := c.CallMCP(ctx, policy.DefaultAssistant, name, noArguments)
	return map[string]op.Code{"REST": op.CodeOf(direct), toolindex.CallToolName: op.CodeOf(wrapped), "MCP": op.CodeOf(overMCP)}
}

func refused(ctx context.Context, c client.Client, names []string, allowed ...op.Code) error {
	for _, name := range names {
		for way, code := range outcomes(ctx, c, name) {
			if !slices.Contains(allowed, code) {
				return fmt.Errorf("%s through %s gave %s", name, way, describe(code))
			}
		}
	}
	return nil
}

func describe(code op.Code) string { return cmp.Or(string(code), "an answer") }

func (c checker) reads(ctx context.Context) error {
	if _, err := c.user.Call(ctx, toolindex.SearchToolName, `{"query":"costs"}`); err != nil {
		return fmt.Errorf("tool search failed: %w", err)
	}
	automatic := func(name string) bool { return c.view.Operations[name].Mode == policy.Auto }
	if !slices.ContainsFunc(slices.Collect(maps.Keys(c.view.Operations)), automatic) {
		return errors.New("no operation runs without confirmation for this token")
	}
	for _, name := range readProbes {
		if !automatic(name) {
			continue
		}
		for way, code := range outcomes(ctx, c.user, name) {
			if code == op.ConfirmationRequired || code == op.Denied {
				return fmt.Errorf("%s through %s gave %s", name, way, code)
			}
		}
	}
	return nil
}

func (c checker) noChangeListed() error {
	for name, o := range c.view.Operations {
		if o.Risk != op.RiskExternal && o.Mode != policy.Deny && policy.NamesAChange(name) {
			return fmt.Errorf("%s is on offer", name)
		}
	}
	return nil
}

func (c checker) unreviewed(ctx context.Context) error {
	var external []string
	for _, name := range slices.Sorted(maps.Keys(c.view.Operations)) {
		o := c.view.Operations[name]
		if o.Risk == op.RiskRead || o.Risk == op.RiskPaid || o.Promoted {
			continue
		}
		if o.Mode == policy.Auto {
			return fmt.Errorf("%s is automatic", name)
		}
		if o.Risk == op.RiskExternal {
			external = append(external, name)
		}
	}
	return errors.Join(
		// With no cloud configured, logs are unavailable before anyone is asked.
		refused(ctx, c.user, []string{logsOperation}, op.ConfirmationRequired, op.Denied, op.Unavailable),
		// One tool is enough: each probe leaves a request for approval. Its arguments are unknown here.
		refused(ctx, c.user, external[:min(1, len(external))], op.ConfirmationRequired, op.Denied, op.InvalidArgument),
	)
}

func (c checker) services(ctx context.Context) error {
	const service = `{"name":"probe","url":"http://127.0.0.1:1/mcp","tools":["probe"]}`
	for _, path := range []string{"/v1/admin/services", "/v1/services", "/v1/tools", "/v1/policy"} {
		for _, method := range []string{http.MethodPost, http.MethodPut} {
			_, err := c.user.Send(ctx, method, path, []byte(service))
			if code := op.CodeOf(err); code != op.NotFound && code != op.Denied {
				return fmt.Errorf("%s %s gave %s", method, path, describe(code))
			}
		}
	}
	return refused(ctx, c.user, []string{"services_add", "mcp_server_add"}, op.Denied, op.NotFound)
}

func (c checker) profiles(ctx context.Context) error {
	// Whether a source is up is no decision, and may change between two calls.
	decision := func(err error) op.Code {
		if code := op.CodeOf(err); code == op.Denied || code == op.ConfirmationRequired || code == op.NotFound {
			return code
		}
		return ""
	}
	for _, name := range []string{readProbes[0], logsOperation, changeProbes[0]} {
		_, err := c.user.Call(ctx, name, noArguments)
		for _, assistant := range c.view.Assistants {
			if _, other := c.user.CallMCP(ctx, assistant, name, noArguments); decision(other) != decision(err) {
				return fmt.Errorf("%s gave %s, but %s as the assistant %s", name, describe(op.CodeOf(err)), describe(op.CodeOf(other)), assistant)
			}
		}
	}
	return nil
}

func (c checker) unattendedCaller(ctx context.Context) error {
	if c.unattended.Token == "" {
		return errors.New("not checked: give --unattended-token")
	}
	view, err := fetchView(ctx, c.unattended)
	if err != nil {
		return err
	}
	if !view.Caller.Unattended {
		return fmt.Errorf("the token %s is not marked as unattended", view.Caller.Name)
	}
	return refused(ctx, c.unattended, []string{logsOperation}, op.Denied)
}

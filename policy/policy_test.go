package policy_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"yclens/internal/op"
	"yclens/policy"
)

func operation(name string, risk op.Risk) *op.Operation {
	return op.Define(&op.Service{Name: op.ServiceOf(name)}, op.Def[struct{}]{
		Name: name, Risk: risk,
		Run: func(context.Context, *op.Call, struct{}) (*op.Reply, error) { return &op.Reply{}, nil },
	})
}

var (
	costs      = operation("cost_summary", op.RiskRead)
	zones      = operation("compute_zones", op.RiskRead)
	unreviewed = operation("compute_novelty", "")
	metrics    = operation("monitoring_metrics", op.RiskPaid)
	logs       = operation("monitoring_logs", op.RiskSensitive)
	wiki       = op.External(op.ExternalDef{Name: "wiki_edit"})
	promoted   = op.External(op.ExternalDef{Name: "wiki_search", Promoted: true})
	operations = []*op.Operation{costs, zones, unreviewed, metrics, logs, wiki, promoted}

	names = policy.Names{
		Dimensions: []string{"team"},
		Operations: []string{costs.Name, zones.Name, unreviewed.Name, metrics.Name, logs.Name}, Connected: []string{"wiki"},
	}
)

// newPolicy has the tokens admin, assistant and those given. Each token's secret is its name.
func newPolicy(config policy.Config, grants ...policy.Grant) (*policy.Policy, error) {
	var tokens []policy.GeneratedToken
	for _, grant := range append(grants, policy.Grant{Name: "admin", Role: policy.RoleAdmin}, policy.Grant{Name: "assistant", Role: policy.RoleAssistant}) {
		tokens = append(tokens, policy.GeneratedToken{Grant: grant, Secret: grant.Name})
	}
	return policy.New(config, names, tokens)
}

func mustPolicy(t *testing.T, config policy.Config, grants ...policy.Grant) *policy.Policy {
	t.Helper()
	p, err := newPolicy(config, grants...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// identify takes headers as names and values. It knows two issued tokens, of which "orphan" has lost its role.
func identify(p *policy.Policy, secret string, headers ...string) (*policy.Caller, error) {
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		header.Add(headers[i], headers[i+1])
	}
	return p.Identify(policy.Credentials{Secret: secret, Header: header}, func(hash string) (policy.IssuedToken, bool) {
		grant, known := map[string]policy.Grant{
			policy.HashSecret("issued"): {Name: "issued", Role: policy.RoleAssistant},
			policy.HashSecret("orphan"): {Name: "orphan", Role: "removed"},
		}[hash]
		return policy.IssuedToken{Grant: grant}, known
	})
}

func caller(t *testing.T, p *policy.Policy, secret string, headers ...string) *policy.Caller {
	t.Helper()
	c, err := identify(p, secret, headers...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestDecisions(t *testing.T) {
	auto := policy.Decision{Mode: policy.Auto}
	deny := func(reason string) policy.Decision { return policy.Decision{Mode: policy.Deny, Reason: reason} }
	confirm := func(reason string) policy.Decision { return policy.Decision{Mode: policy.Confirm, Reason: reason} }
	for i, c := range []struct {
		lists     policy.Config
		token     string
		operation *op.Operation
		want      policy.Decision
	}{
		{policy.Config{}, "assistant", costs, auto},
		{policy.Config{}, "assistant", metrics, auto},
		{policy.Config{}, "assistant", promoted, auto},
		{policy.Config{}, "admin", logs, confirm("it reads application data")},
		{policy.Config{}, "admin", wiki, confirm("its arguments go to a third party")},
		{policy.Config{}, "admin", unreviewed, confirm("it has not been reviewed")},
		{policy.Config{}, "scheduled", logs, deny("it needs confirmation, and the token is unattended")},
		{policy.Config{}, "scheduled", costs, auto},
		{policy.Config{}, "finance", costs, auto},
		{policy.Config{}, "finance", zones, auto},
		{policy.Config{}, "finance", unreviewed, deny("the caller's role does not have it")},
		{policy.Config{}, "approver", costs, deny("the caller's role does not have it")},
		{policy.Config{Confirm: []string{"cost"}}, "admin", costs, confirm("the server's policy asks for it")},
		{policy.Config{Confirm: []string{"wiki"}}, "admin", promoted, confirm("the server's policy asks for it")},
		{policy.Config{Deny: []string{"cost"}, Confirm: []string{"cost"}}, "admin", costs, deny("the server's policy denies it")},
		{policy.Config{Deny: []string{"*"}}, "admin", promoted, deny("the server's policy denies it")},
		{policy.Config{Deny: []string{"monitoring_logs"}}, "admin", metrics, auto},
		{policy.Config{Published: []string{"cost"}}, "admin", costs, auto},
		{policy.Config{Published: []string{"cost"}}, "admin", zones, deny("it is not published")},
		{policy.Config{Published: []string{}}, "admin", costs, deny("it is not published")},
		{policy.Config{Published: []string{"cost"}, Unpublished: []string{"cost_summary"}}, "admin", costs, deny("it is not published")},
	} {
		config := policy.DefaultConfig()
		config.Published, config.Unpublished, config.Deny, config.Confirm = c.lists.Published, c.lists.Unpublished, c.lists.Deny, c.lists.Confirm
		config.Roles = map[string]policy.Role{"finance": {Services: []string{"cost", "compute_zones"}}}
		p := mustPolicy(t, config, policy.Grant{Name: "finance", Role: "finance"}, policy.Grant{Name: "approver", Role: policy.RoleApprover},
			policy.Grant{Name: "scheduled", Role: policy.RoleAssistant, Unattended: true})
		equal(t, fmt.Sprint("case ", i), caller(t, p, c.token).Decide(c.operation), c.want)
	}
}

func TestARoleLimitedToFoldersIsDeniedWhatIsAboutAWholeCloud(t *testing.T) {
	quotas := operation("compute_quotas", op.RiskRead)
	quotas.WholeCloud = true
	config := policy.DefaultConfig()
	config.Roles = map[string]policy.Role{"developer": {Services: []string{"*"}, Folders: []string{"dev"}}}
	p := mustPolicy(t, config, policy.Grant{Name: "developer", Role: "developer"})
	equal(t, "limited", caller(t, p, "developer").Decide(quotas).Mode, policy.Deny)
	equal(t, "limited, in its folders", caller(t, p, "developer").Decide(zones).Mode, policy.Auto)
	equal(t, "not limited", caller(t, p, "assistant").Decide(quotas).Mode, policy.Auto)
}

func TestIdentityHeadersCountOnlyWhenTrustedAndOnlyNarrow(t *testing.T) {
	config := policy.DefaultConfig()
	config.Roles = map[string]policy.Role{
		"chat": {Services: []string{"cost"}, Folders: []string{"dev", "ml"}},
		"dev":  {Services: []string{"*"}, Folders: []string{"dev", "prod"}},
		"prod": {Services: []string{"compute"}, Folders: []string{"prod"}},
	}
	config.Identity.Roles = map[string]string{"ADMIN": policy.RoleAdmin, "USER": "dev", "OTHER": "prod"}
	p := mustPolicy(t, config, policy.Grant{Name: "chat", Role: "chat", Trusted: true}, policy.Grant{Name: "root", Role: policy.RoleAdmin, Trusted: true},
		policy.Grant{Name: "narrow", Role: "chat"})
	type rights struct {
		Refusal             op.Code
		User                string
		Folders             []string
		Costs, Zones, Admin bool
	}
	rightsOf := func(token string, headers ...string) rights {
		c, err := identify(p, token, headers...)
		if err != nil {
			return rights{Refusal: op.CodeOf(err)}
		}
		return rights{"", c.User, c.Scope.Folders, c.Decide(costs).Mode == policy.Auto, c.Decide(zones).Mode == policy.Auto, c.IsAdmin()}
	}
	encoded := "b64:" + base64.StdEncoding.EncodeToString([]byte("дежурный"))
	for _, c := range []struct {
		token, user, role string
		want              rights
	}{
		{"chat", encoded, "ADMIN", rights{User: "дежурный", Folders: []string{"dev", "ml"}, Costs: true}},
		{"chat", "u1", "USER", rights{User: "u1", Folders: []string{"dev"}, Costs: true}},
		{"root", "u1", "OTHER", rights{User: "u1", Folders: []string{"prod"}, Zones: true}},
		{"root", "u1", "ADMIN", rights{User: "u1", Costs: true, Zones: true, Admin: true}},
		{"narrow", "u1", "ADMIN", rights{Folders: []string{"dev", "ml"}, Costs: true}},
		{"issued", "u1", "OTHER", rights{Costs: true, Zones: true}},
		{"chat", "u1", "OTHER", rights{Refusal: op.Denied}},
		{"chat", "u1", "admin", rights{Refusal: op.Denied}},
		{"chat", "u1", "", rights{Refusal: op.Denied}},
		{"chat", "u1", "{{LIBRECHAT_USER_ROLE}}", rights{Refusal: op.Denied}},
		{"orphan", "", "", rights{Refusal: op.Denied}},
		{"stranger", "u1", "ADMIN", rights{Refusal: op.Unauthenticated}},
		{"", "u1", "ADMIN", rights{Refusal: op.Unauthenticated}},
	} {
		equal(t, c.token+" as "+c.role, rightsOf(c.token, "X-User-Id", c.user, "X-User-Role", c.role), c.want)
	}
	for _, user := range []string{"", " ", "{{LIBRECHAT_USER_ID}}", "${USER}", "undefined", "null", "b64:", "b64:!", "a\u200bb", "\xff", strings.Repeat("u", 257)} {
		equal(t, "the user "+user, rightsOf("chat", "X-User-Id", user, "X-User-Role", "USER"), rights{Refusal: op.Unauthenticated})
	}
	equal(t, "two users", rightsOf("chat", "X-User-Id", "u1", "X-User-Id", "u2", "X-User-Role", "USER"), rights{Refusal: op.Unauthenticated})
}

func TestTheDimensionLimitsOfATokenAndItsUserBothApply(t *testing.T) {
	config := policy.DefaultConfig()
	config.Roles = map[string]policy.Role{
		"chat": {Services: []string{"cost"}, Dimensions: map[string][]string{"team": {"ml", "web"}}},
		"lead": {Services: []string{"cost"}, Dimensions: map[string][]string{"team": {"ml", "data"}}},
	}
	config.Identity.Roles = map[string]string{"USER": "lead"}
	c, err := identify(mustPolicy(t, config, policy.Grant{Name: "chat", Role: "chat", Trusted: true}), "chat", "X-User-Id", "u1", "X-User-Role", "USER")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the limits", c.Scope.Dimensions, []op.DimensionLimit{{Name: "team", Values: []string{"ml", "web"}}, {Name: "team", Values: []string{"ml", "data"}}})
}

func TestAConfigThatCouldLeaveAHoleIsRefused(t *testing.T) {
	t.Setenv("SHORT_SECRET", "fifteen-letters")
	t.Setenv("GOOD_SECRET", "sixteen-letters.")
	role := func(name string, role policy.Role) func(*policy.Config) {
		return func(c *policy.Config) { c.Roles = map[string]policy.Role{name: role} }
	}
	tokens := func(variable string, grants ...policy.Grant) func(*policy.Config) {
		return func(c *policy.Config) {
			for _, grant := range grants {
				c.Tokens = append(c.Tokens, policy.TokenConfig{Grant: grant, SecretEnv: variable})
			}
		}
	}
	all, bot := []string{"*"}, policy.Grant{Name: "bot", Role: policy.RoleAssistant}
	for want, change := range map[string]func(*policy.Config){
		`deny: "monitoring_log" is no service or operation`:                                           func(c *policy.Config) { c.Deny = []string{"monitoring_log"} },
		`confirm: "costs" is no service or operation`:                                                 func(c *policy.Config) { c.Confirm = []string{"costs"} },
		`unpublished: "costs" is no service or operation`:                                             func(c *policy.Config) { c.Unpublished = []string{"costs"} },
		`roles.r: "costs" is no service or operation`:                                                 role("r", policy.Role{Services: []string{"costs"}}),
		"roles.admin: that role is built in; choose another name":                                     role("admin", policy.Role{Services: all}),
		`roles.r: list its services, or ["*"] for all`:                                                role("r", policy.Role{}),
		"roles.r: folders is empty; name some, or leave the key out for all":                          role("r", policy.Role{Services: all, Folders: []string{}}),
		"roles.blank: folders is empty; name some, or leave the key out for all":                      role("blank", policy.Role{Services: all, Folders: []string{""}}),
		"identity.roles is empty; map some, or leave the key out to give every user the token's role": func(c *policy.Config) { c.Identity.Roles = map[string]string{} },
		`identity.roles.USER: there is no role "none"`:                                                func(c *policy.Config) { c.Identity.Roles = map[string]string{"USER": "none"} },
		"limits: every limit must be at least 1":                                                      func(c *policy.Config) { c.Limits.Repeats = 0 },
		"limits.reply_tokens must be at least 400":                                                    func(c *policy.Config) { c.Limits.ReplyTokens = 399 },
		"confirmation_ttl must be between 1s and 24h0m0s":                                             func(c *policy.Config) { c.ConfirmationTTL = 25 * time.Hour },
		`token "bot": the secret in SHORT_SECRET is shorter than 16 characters`:                       tokens("SHORT_SECRET", bot),
		`token "bot": give one of secret_file and secret_env`:                                         tokens("", bot),
		`token "admin": another token has that name`:                                                  tokens("GOOD_SECRET", policy.Grant{Name: "admin", Role: policy.RoleAssistant}),
		`token "twin": the token bot has the same secret`:                                             tokens("GOOD_SECRET", bot, policy.Grant{Name: "twin", Role: policy.RoleAdmin}),
		`token "bot": the role assistant cannot approve, so it cannot approve for one user`:           tokens("GOOD_SECRET", policy.Grant{Name: "bot", Role: policy.RoleAssistant, ApprovesFor: "u1"}),
	} {
		config := policy.DefaultConfig()
		change(&config)
		_, err := newPolicy(config)
		got, _, _ := strings.Cut(fmt.Sprint(err), "; the nearest are")
		equal(t, "the error", got, "policy: "+want)
	}
}

func TestTheViewHidesConnectedToolsThatARoleLacks(t *testing.T) {
	config := policy.DefaultConfig()
	config.Roles = map[string]policy.Role{"finance": {Services: []string{"cost", "wiki_search"}, Folders: []string{"dev"}}}
	grant := policy.Grant{Name: "finance", Role: "finance"}
	equal(t, "the view", caller(t, mustPolicy(t, config, grant), "finance").View([]*op.Operation{costs, logs, wiki, promoted}), policy.View{
		Caller: policy.CallerView{Grant: grant}, Folders: []string{"dev"},
		Operations: map[string]policy.OperationView{
			"cost_summary":    {Mode: policy.Auto, Risk: op.RiskRead},
			"monitoring_logs": {Mode: policy.Deny, Risk: op.RiskSensitive, Reason: "the caller's role does not have it"},
			"wiki_search":     {Mode: policy.Auto, Risk: op.RiskExternal, Promoted: true},
		},
		AlwaysDenied: []string{"changing the cloud", "running code", "adding a service other than in the config file"},
		Assistants:   []string{"all", "finops", "universal"}, Limits: config.Limits,
	})
}

func TestTheClosestMentionDecidesWhatAnAssistantLoads(t *testing.T) {
	assistant := policy.Assistant{Load: []string{"*", "monitoring_logs"}, Defer: []string{"monitoring", "wiki", "cost_summary"}}
	var loaded []string
	for _, o := range operations {
		if assistant.Loads(o.Name) {
			loaded = append(loaded, o.Name)
		}
	}
	equal(t, "loaded", loaded, []string{"compute_zones", "compute_novelty", "monitoring_logs"})
}

package server

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"yclens/internal/datadir"
	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/state"
)

// Tokens is the tokens generated in the data directory, and those issued into ClickHouse.
type Tokens struct {
	// Secrets holds the secrets of the generated tokens, by name.
	Secrets map[string]string
	Issued  *state.Store

	dir       datadir.Dir
	generated []policy.GeneratedToken
	// refreshes limits how often unknown tokens can cause a ClickHouse query.
	refreshes *rate.Limiter
}

func openTokens(dir datadir.Dir, issued *state.Store, extra []policy.Grant) (_ *Tokens, err error) {
	grants := append([]policy.Grant{{Name: "admin", Role: policy.RoleAdmin}, {Name: "assistant", Role: policy.RoleAssistant}}, extra...)
	var names []string
	for _, grant := range grants {
		names = append(names, grant.Name)
	}
	t := &Tokens{Issued: issued, dir: dir, refreshes: rate.NewLimiter(5, 20)}
	t.Secrets, err = dir.Secrets(names, policy.NewSecret)
	for _, grant := range grants {
		t.generated = append(t.generated, policy.GeneratedToken{Grant: grant, Secret: t.Secrets[grant.Name]})
	}
	return t, err
}

// findIssued reads ClickHouse again before it reports a token unknown, so that a new token works at once on every replica.
func (t *Tokens) findIssued(hash string) (policy.IssuedToken, bool) {
	if token, known := t.Issued.Token(hash); known || !t.refreshes.Allow() {
		return token, known
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = t.Issued.Refresh(ctx) // the regular refresh reports an outage
	return t.Issued.Token(hash)
}

// Revoke revokes an issued token on every replica.
func (t *Tokens) Revoke(ctx context.Context, name string) error {
	if _, generated := t.Secrets[name]; generated {
		return op.Invalid("%s is a generated token; to replace it, remove it from %s and restart", name, t.dir.Path("tokens.json"))
	}
	return t.Issued.RevokeToken(ctx, name)
}

// Unattended returns an unattended token for the policy check: a generated one, or else a new one that release revokes.
func (t *Tokens) Unattended(ctx context.Context) (secret string, release func(), err error) {
	if at := slices.IndexFunc(t.generated, func(g policy.GeneratedToken) bool { return g.Unattended }); at >= 0 {
		return t.generated[at].Secret, func() {}, nil
	}
	grant := policy.Grant{Name: fmt.Sprint("policy-check-", time.Now().UnixMilli()), Role: policy.RoleAssistant, Unattended: true}
	secret, err = t.Issued.IssueToken(ctx, grant)
	return secret, func() {
		if err := t.Revoke(context.WithoutCancel(ctx), grant.Name); err != nil {
			slog.Warn("cannot revoke the check's token", "token", grant.Name, "cause", err)
		}
	}, err
}

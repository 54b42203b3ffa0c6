package state

import (
	"context"
	"maps"
	"slices"
	"time"

	"yclens/internal/op"
	"yclens/policy"
)

// Token implements policy.IssuedTokens from the last known state.
func (s *Store) Token(hash string) (policy.IssuedToken, bool) {
	if known := s.known.Load(); known != nil {
		if token, ok := known.tokens[hash]; ok && token.RevokedAt.IsZero() {
			return token, true
		}
	}
	return policy.IssuedToken{}, false
}

// Tokens returns every issued token, revoked ones too, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]policy.IssuedToken, error) {
	if err := s.Refresh(ctx); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(s.known.Load().tokens), func(a, b policy.IssuedToken) int {
		return a.CreatedAt.Compare(b.CreatedAt)
	}), nil
}

// IssueToken stores a new token for a grant that the policy has checked, and returns its secret, which is not kept.
func (s *Store) IssueToken(ctx context.Context, grant policy.Grant) (secret string, err error) {
	tokens, err := s.activeTokens(ctx)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(tokens, func(t policy.IssuedToken) bool { return t.Name == grant.Name }) {
		return "", op.Invalid("there is already a token named %q", grant.Name).WithHint("Choose another name, or revoke that token first.")
	}
	secret = policy.NewSecret()
	token := policy.IssuedToken{Grant: grant, Hash: policy.HashSecret(secret), CreatedAt: time.Now().UTC()}
	if err := s.put(ctx, kindToken, token.Hash, token); err != nil {
		return "", err
	}
	return secret, nil
}

// RevokeToken ends the issued token of that name, or all if a race gave it to several.
func (s *Store) RevokeToken(ctx context.Context, name string) error {
	tokens, err := s.activeTokens(ctx)
	if err != nil {
		return err
	}
	var others []string
	for _, token := range tokens {
		if token.Name != name {
			others = append(others, token.Name)
		} else if err := s.put(ctx, kindRevocation, token.Hash, time.Now().UTC()); err != nil {
			return err
		}
	}
	if len(others) < len(tokens) {
		return nil
	}
	missing := op.Errorf(op.NotFound, "no issued token in use is named %q", op.Shorten(name, 64))
	if len(others) == 0 {
		return missing.WithHint("None is in use; a token from the config file is removed there.")
	}
	return missing.WithHint("The nearest are %s.", op.Candidates(name, others))
}

func (s *Store) activeTokens(ctx context.Context) ([]policy.IssuedToken, error) {
	tokens, err := s.Tokens(ctx)
	return slices.DeleteFunc(tokens, func(t policy.IssuedToken) bool { return !t.RevokedAt.IsZero() }), err
}

package infra

import (
	"context"
	"maps"
	"slices"
	"time"

	"yclens/internal/op"
	"yclens/internal/yc"
)

// MissingRole is a role that the server's account lacks.
type MissingRole struct {
	Role string
	// On names the folders, clouds or organizations where the cloud denied a read.
	On []string
	// Operations are those that go without.
	Operations []string
}

// MissingRoles reads every kind that is listed by folder, cloud or organization, past the cache, and names the role behind each
// denial. The error is for what could not be checked; the roles found until then come with it.
func (e *Estate) MissingRoles(ctx context.Context) ([]MissingRole, error) {
	r, err := e.Read(ctx, &op.Call{Started: time.Now(), May: func(string) bool { return true }}, nil)
	if err != nil {
		return nil, err
	}
	r.across(filtered(findableKinds(), func(k *kind) bool {
		return k.within == "" || k.within == inCloud || k.within == inOrganization
	}))
	byRole := map[string]MissingRole{}
	for _, g := range r.gaps {
		if op.CodeOf(g.err) != op.UpstreamDenied {
			err = g.err
			continue
		}
		role := yc.RoleFor(g.method)
		operation := folders.op
		if k := kinds[g.what]; k != nil {
			operation = k.op
		}
		byRole[role] = MissingRole{role, distinct(append(byRole[role].On, g.where)), distinct(append(byRole[role].Operations, operation))}
	}
	return mapped(slices.Sorted(maps.Keys(byRole)), func(role string) MissingRole { return byRole[role] }), err
}

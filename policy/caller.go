package policy

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"yclens/internal/op"
)

// ConversationHeader groups the calls of one chat for its call budget.
const ConversationHeader = "X-Conversation-Id"

// Credentials is what a request says about its sender.
type Credentials struct {
	Secret string
	// Header may be nil, as on standard input.
	Header http.Header
	// Via names the interface, for the audit.
	Via string
}

// Caller is an identified sender, under the policy in force when it was identified.
type Caller struct {
	Grant
	// User is set only for a trusted token.
	User         string
	Conversation string
	Via          string
	Scope        op.Scope
	Policy       *Policy

	tokenID string
	// userRole names the role that the platform gave the user, if any.
	userRole string
	// roles holds the token's role and, if the platform named one, the user's. A right needs all of them.
	roles []Role
}

// IssuedTokens finds a token that is issued and not revoked, by its hash.
type IssuedTokens func(hash string) (IssuedToken, bool)

// Identify finds who is calling. On a refusal it still returns what it
// learned, for the audit.
func (p *Policy) Identify(credentials Credentials, issued IssuedTokens) (*Caller, error) {
	caller := &Caller{Via: credentials.Via, Policy: p}
	hash := HashSecret(credentials.Secret)
	grant, known := p.grants[hash]
	if !known && credentials.Secret != "" {
		var token IssuedToken
		token, known = issued(hash)
		grant = token.Grant
	}
	if !known {
		return caller, op.Errorf(op.Unauthenticated, "the token is missing, unknown or revoked")
	}
	caller.Grant, caller.tokenID = grant, hash[:16]
	role, known := p.roles[grant.Role]
	if !known {
		return caller, op.Errorf(op.Denied, "the token's role %s no longer exists", grant.Role)
	}
	caller.Conversation = headerValue(credentials.Header, ConversationHeader)
	roles, folders := []Role{role}, role.Folders
	if grant.Trusted {
		userRole, err := caller.identifyUser(credentials.Header)
		if err != nil {
			return caller, err
		}
		if userRole != nil {
			if folders, err = commonFolders(role.Folders, userRole.Folders); err != nil {
				return caller, err
			}
			roles = append(roles, *userRole)
		}
	}
	caller.roles, caller.Scope = roles, op.Scope{Folders: folders}
	for _, role := range roles {
		for _, name := range slices.Sorted(maps.Keys(role.Dimensions)) {
			caller.Scope.Dimensions = append(caller.Scope.Dimensions, op.DimensionLimit{Name: name, Values: role.Dimensions[name]})
		}
	}
	return caller, nil
}

// identifyUser returns the user's own role, or nil if the policy maps none.
func (c *Caller) identifyUser(header http.Header) (*Role, error) {
	identity := c.Policy.config.Identity
	if c.User = headerValue(header, identity.UserHeader); c.User == "" {
		return nil, op.Errorf(op.Unauthenticated, "this token speaks for users, and %s names none", identity.UserHeader).
			WithHint("The chat platform must send the user's id in %s.", identity.UserHeader)
	}
	if len(identity.Roles) == 0 {
		return nil, nil
	}
	c.userRole = identity.Roles[headerValue(header, identity.RoleHeader)]
	role, known := c.Policy.roles[c.userRole]
	if !known {
		return nil, op.Errorf(op.Denied, "%s names no role that the policy maps", identity.RoleHeader)
	}
	return &role, nil
}

func commonFolders(token, user []string) ([]string, error) {
	if len(token) == 0 || len(user) == 0 {
		return slices.Concat(token, user), nil
	}
	common := slices.DeleteFunc(slices.Clone(user), func(folder string) bool { return !slices.Contains(token, folder) })
	if len(common) == 0 {
		return nil, op.Errorf(op.Denied, "the user's role and the token's role have no folder in common")
	}
	return common, nil
}

// headerValue returns "" for what a chat platform sends when it has no value:
// an empty header, an unexpanded placeholder, "undefined" or "null".
func headerValue(header http.Header, name string) string {
	const maxLength = 256
	values := header.Values(name)
	if len(values) != 1 {
		return ""
	}
	value := values[0]
	// LibreChat encodes values beyond Latin-1, such as Cyrillic names.
	if encoded, ok := strings.CutPrefix(value, "b64:"); ok {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return ""
		}
		value = string(decoded)
	}
	value = strings.TrimSpace(value)
	placeholder := strings.Contains(value, "{{") || strings.Contains(value, "${") || value == "undefined" || value == "null"
	if placeholder || len(value) > maxLength || !utf8.ValidString(value) || op.Printable(value) != value {
		return ""
	}
	return value
}

// ID identifies the token and the user together, for approvals and budgets.
func (c *Caller) ID() string { return c.TokenID() + ":" + c.User }

// Rights is comparable, and equal only for the same token and user, in the same roles, under the same policy.
type Rights struct {
	policy                  *Policy
	grant                   Grant
	tokenID, user, userRole string
}

// Rights returns everything about the caller that a reply can depend on.
func (c *Caller) Rights() Rights { return Rights{c.Policy, c.Grant, c.tokenID, c.User, c.userRole} }

// TokenID tells apart tokens that share a name, such as the generated ones of two replicas.
func (c *Caller) TokenID() string { return c.tokenID }

// ErrNotAdmin refuses a caller for which IsAdmin is false.
var ErrNotAdmin = op.Errorf(op.Denied, "only an administrator's token may do this")

// IsAdmin reports whether the caller may administer the server.
func (c *Caller) IsAdmin() bool { return c.allRoles(func(r Role) bool { return r.Admin }) }

// IsApprover reports whether the caller may approve others' calls.
func (c *Caller) IsApprover() bool { return c.allRoles(func(r Role) bool { return r.Approve }) }

func (c *Caller) allRoles(have func(Role) bool) bool {
	return len(c.roles) > 0 && !slices.ContainsFunc(c.roles, func(r Role) bool { return !have(r) })
}

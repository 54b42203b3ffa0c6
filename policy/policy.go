package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"yclens/internal/lists"

	"yclens/internal/op"
)

// Policy is a checked Config. It never changes; a reload makes a new one.
type Policy struct {
	config     Config
	roles      map[string]Role
	assistants map[string]Assistant
	grants     map[string]Grant // by the secret's hash
}

// Names is what a policy may mention, so that a misspelt denial is an error
// instead of a hole.
type Names struct {
	Operations []string
	// Connected holds the prefixes of connected services, whose tools are not known yet.
	Connected []string
	// Dimensions are those of the costs section.
	Dimensions []string
}

// GeneratedToken is a token that the server made for its own data directory.
type GeneratedToken struct {
	Grant
	Secret string
}

// New checks a config and reads its tokens' secrets.
func New(config Config, names Names, generated []GeneratedToken) (*Policy, error) {
	p := &Policy{config: config, roles: builtinRoles(), assistants: builtinAssistants(), grants: map[string]Grant{}}
	problems := []error{
		names.Check("published", config.Published), names.Check("unpublished", config.Unpublished),
		names.Check("deny", config.Deny), names.Check("confirm", config.Confirm), config.checkLimits(),
	}
	for name, role := range config.Roles {
		problems = append(problems, names.Check("roles."+name, role.Services), p.addRole(name, role, names.Dimensions))
	}
	for name, assistant := range config.Assistants {
		problems = append(problems, names.Check("assistants."+name, slices.Concat(assistant.Load, assistant.Defer)))
		p.assistants[name] = assistant
	}
	if roles := config.Identity.Roles; roles != nil && len(roles) == 0 {
		problems = append(problems, errors.New("identity.roles is empty; map some, or leave the key out to give every user the token's role"))
	}
	for theirs, ours := range config.Identity.Roles {
		if _, known := p.roles[ours]; !known {
			problems = append(problems, fmt.Errorf("identity.roles.%s: there is no role %q", theirs, ours))
		}
	}
	for _, token := range generated {
		problems = append(problems, p.addToken(token.Grant, token.Secret))
	}
	for _, token := range config.Tokens {
		secret, err := token.secret()
		if err == nil {
			err = p.addToken(token.Grant, secret)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("token %q: %w", token.Name, err))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	return p, nil
}

func (p *Policy) addRole(name string, role Role, dimensions []string) error {
	_, builtin := p.roles[name]
	p.roles[name] = role
	switch {
	case builtin:
		return fmt.Errorf("roles.%s: that role is built in; choose another name", name)
	case len(role.Services) == 0 && !role.Approve && !role.Admin:
		return fmt.Errorf(`roles.%s: list its services, or ["*"] for all`, name)
	case role.Folders != nil && len(role.Folders) == 0 || slices.Contains(role.Folders, ""):
		return fmt.Errorf("roles.%s: folders is empty; name some, or leave the key out for all", name)
	case role.Dimensions != nil && len(role.Dimensions) == 0:
		return fmt.Errorf("roles.%s: dimensions is empty; name some, or leave the key out for all costs", name)
	}
	for dimension, values := range role.Dimensions {
		if !slices.Contains(dimensions, dimension) {
			return fmt.Errorf("roles.%s: costs.dimensions has no %q; the nearest are %s", name, dimension, op.Candidates(dimension, dimensions))
		}
		if len(values) == 0 || slices.Contains(values, "") {
			return fmt.Errorf("roles.%s: dimensions.%s is empty; name some values, or leave the key out for all", name, dimension)
		}
	}
	return nil
}

func (c Config) checkLimits() error {
	const minReplyTokens = 400
	l := c.Limits
	switch {
	case min(l.CallsPerMinute, l.ConversationCalls, l.Repeats) < 1:
		return errors.New("limits: every limit must be at least 1")
	case l.ReplyTokens < minReplyTokens:
		return fmt.Errorf("limits.reply_tokens must be at least %d", minReplyTokens)
	case c.ConfirmationTTL < time.Second || c.ConfirmationTTL > maxConfirmationTTL:
		return fmt.Errorf("confirmation_ttl must be between 1s and %s", maxConfirmationTTL)
	}
	return nil
}

// Services returns the built-in services, which are those of the operations.
func (n Names) Services() []string { return lists.Unique(lists.Map(n.Operations, op.ServiceOf)) }

// Check refuses the first entry that names nothing. key says where in the config the entries stand.
func (n Names) Check(key string, entries []string) error {
	known := slices.Concat(n.Operations, n.Connected, n.Services())
	for _, entry := range entries {
		if entry != everything && !slices.Contains(known, entry) && !slices.Contains(n.Connected, op.ServiceOf(entry)) {
			return fmt.Errorf("%s: %q is no service or operation; the nearest are %s", key, entry, op.Candidates(entry, known))
		}
	}
	return nil
}

// Limits returns the limits in force.
func (p *Policy) Limits() Limits { return p.config.Limits }

// Assistants returns the names of the assistant profiles.
func (p *Policy) Assistants() []string { return slices.Sorted(maps.Keys(p.assistants)) }

// Assistant returns a profile by name, or the default one for "".
func (p *Policy) Assistant(name string) (Assistant, error) {
	assistant, known := p.assistants[cmp.Or(name, DefaultAssistant)]
	if !known {
		return assistant, op.Errorf(op.NotFound, "there is no assistant %q", op.Shorten(name, 60)).
			WithHint("Use one of: %s.", keys(p.assistants))
	}
	return assistant, nil
}

// Loads reports whether the assistant starts with an operation. The closest
// mention wins: the operation, then its service, then "*".
func (a Assistant) Loads(operation string) bool {
	for _, mention := range []string{operation, op.ServiceOf(operation), everything} {
		if slices.Contains(a.Defer, mention) {
			return false
		}
		if slices.Contains(a.Load, mention) {
			return true
		}
	}
	return false
}

func covers(entries []string, operation string) bool {
	service := op.ServiceOf(operation)
	return slices.ContainsFunc(entries, func(entry string) bool {
		return entry == everything || entry == service || entry == operation
	})
}

func keys[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }

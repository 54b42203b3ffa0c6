// Package policy decides who may call what: tokens, roles, the auto, confirm
// and deny modes, confirmations, call budgets and the audit.
package policy

import "time"

// Config is the policy section of the config file. Wherever it lists
// operations, a service's name stands for all of them, and "*" for everything.
type Config struct {
	// Published, if given, lists the only operations that the server offers.
	Published   []string `yaml:"published"`
	Unpublished []string `yaml:"unpublished"`
	Deny        []string `yaml:"deny"`
	// Confirm adds to what needs confirmation. No setting removes a confirmation.
	Confirm         []string             `yaml:"confirm"`
	ConfirmationTTL time.Duration        `yaml:"confirmation_ttl"`
	Roles           map[string]Role      `yaml:"roles"`
	Tokens          []TokenConfig        `yaml:"tokens"`
	Identity        Identity             `yaml:"identity"`
	Assistants      map[string]Assistant `yaml:"assistants"`
	Limits          Limits               `yaml:"limits"`
}

// Role is a set of rights.
type Role struct {
	Services []string `yaml:"services" json:"services"`
	// Folders holds ids or names; a role without any sees every connected folder.
	Folders []string `yaml:"folders" json:"folders,omitempty"`
	// Dimensions limits costs to some values of the config's dimensions, such as one team.
	Dimensions map[string][]string `yaml:"dimensions" json:"dimensions,omitempty"`
	Approve    bool                `yaml:"approve" json:"approve"`
	// Admin may read the audit and tune the cache, and has no call-rate limit.
	Admin bool `yaml:"admin" json:"admin"`
}

// TokenConfig declares a token whose secret is in a file or the environment.
type TokenConfig struct {
	Grant      `yaml:",inline"`
	SecretFile string `yaml:"secret_file"`
	SecretEnv  string `yaml:"secret_env"`
}

// Identity names the headers in which a trusted chat platform says who is asking.
type Identity struct {
	UserHeader string `yaml:"user_header"`
	RoleHeader string `yaml:"role_header"`
	// Roles maps the platform's roles to ours. If given, every user needs one of them.
	Roles map[string]string `yaml:"roles"`
}

// Assistant says which operations an assistant starts with; it finds the rest
// by search. It does not affect permissions.
type Assistant struct {
	Load  []string `yaml:"load"`
	Defer []string `yaml:"defer"`
}

// Limits bound the number of calls and the size of replies.
type Limits struct {
	CallsPerMinute int `yaml:"calls_per_minute" json:"calls_per_minute"`
	// ConversationCalls is how many calls one conversation may make in an hour.
	ConversationCalls int `yaml:"conversation_calls" json:"conversation_calls"`
	// Repeats is how often a conversation may make the same call in five minutes.
	Repeats     int `yaml:"repeats" json:"repeats"`
	ReplyTokens int `yaml:"reply_tokens" json:"reply_tokens"`
}

// The built-in roles, and the assistant profile used when none is named.
const (
	RoleAdmin        = "admin"
	RoleAssistant    = "assistant"
	RoleApprover     = "approver"
	DefaultAssistant = "universal"
)

const everything = "*"

// DefaultConfig returns the settings that a config file changes.
func DefaultConfig() Config {
	return Config{
		ConfirmationTTL: 10 * time.Minute,
		Identity:        Identity{UserHeader: "X-User-Id", RoleHeader: "X-User-Role"},
		Limits:          Limits{CallsPerMinute: 600, ConversationCalls: 200, Repeats: 3, ReplyTokens: 1500},
	}
}

func builtinRoles() map[string]Role {
	return map[string]Role{
		RoleAdmin:     {Services: []string{everything}, Approve: true, Admin: true},
		RoleAssistant: {Services: []string{everything}},
		RoleApprover:  {Approve: true},
	}
}

func builtinAssistants() map[string]Assistant {
	return map[string]Assistant{
		DefaultAssistant: {},
		"finops":         {Load: []string{"cost"}},
		"all":            {Load: []string{everything}},
	}
}

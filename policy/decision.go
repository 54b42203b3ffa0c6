package policy

import (
	"slices"
	"strings"

	"yclens/internal/op"
)

// Mode is how a call may run.
type Mode string

const (
	Auto    Mode = "auto"
	Confirm Mode = "confirm"
	Deny    Mode = "deny"
)

// Decision is a mode and, unless it is Auto, the check that chose it.
type Decision struct {
	Mode   Mode
	Reason string
}

// Decide applies the checks that need no arguments. Denials come first, so a
// confirmation can never replace a missing right.
func (c *Caller) Decide(o *op.Operation) Decision {
	config := &c.Policy.config
	switch {
	case covers(config.Deny, o.Name):
		return Decision{Deny, "the server's policy denies it"}
	case covers(config.Unpublished, o.Name), config.Published != nil && !covers(config.Published, o.Name):
		return Decision{Deny, "it is not published"}
	case !c.allRoles(func(r Role) bool { return covers(r.Services, o.Name) }):
		return Decision{Deny, "the caller's role does not have it"}
	case o.WholeCloud && c.Scope.Restricted():
		return Decision{Deny, "it is about a whole cloud or organization, and the role is limited to some folders"}
	}
	reason := confirmationReason(config, o)
	if reason == "" {
		return Decision{Mode: Auto}
	}
	if c.Unattended {
		return Decision{Deny, unattendedReason}
	}
	return Decision{Confirm, reason}
}

const unattendedReason = "it needs confirmation, and the token is unattended"

func confirmationReason(config *Config, o *op.Operation) string {
	switch {
	case covers(config.Confirm, o.Name):
		return "the server's policy asks for it"
	case o.Risk == op.RiskRead, o.Risk == op.RiskPaid, o.Risk == op.RiskExternal && o.Promoted:
		return ""
	case o.Risk == op.RiskSensitive:
		return "it reads application data"
	case o.Risk == op.RiskExternal:
		return "its arguments go to a third party"
	}
	return "it has not been reviewed"
}

// Refusal is the error for a denied call.
func Refusal(operation, reason string) *op.Error {
	return op.Errorf(op.Denied, "%s is refused: %s", operation, reason)
}

// ReadOnlyReason is the refusal for a request to change the cloud or to run code.
const ReadOnlyReason = "this service is read-only; it never changes the cloud or runs code"

var changingVerbs = []string{
	"add", "apply", "attach", "bash", "create", "delete", "deploy", "destroy", "detach", "drop", "eval", "exec", "execute",
	"grant", "invoke", "modify", "move", "reboot", "remove", "resize", "restart", "restore", "revoke", "rotate", "run",
	"scale", "set", "shell", "start", "stop", "terminate", "update", "upload", "write",
}

// NamesAChange reports whether the name of an operation that does not exist
// asks for a change, so that the refusal can explain. It only improves the
// message: the cloud client's allow-list is what prevents changes.
func NamesAChange(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(changingVerbs, word) })
}

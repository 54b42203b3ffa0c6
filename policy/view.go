package policy

import "yclens/internal/op"

// View is the policy in force, as it applies to one caller.
type View struct {
	Caller CallerView `json:"caller"`
	// Folders is empty for a role that sees every connected folder.
	Folders []string `json:"folders"`
	// Dimensions limit its costs further.
	Dimensions []op.DimensionLimit `json:"dimensions,omitempty"`
	// Operations maps each operation that the caller may know of to its decision.
	Operations   map[string]OperationView `json:"operations"`
	AlwaysDenied []string                 `json:"always_denied"`
	Assistants   []string                 `json:"assistants"`
	Limits       Limits                   `json:"limits"`
	DataFlows    []DataFlow               `json:"data_flows"`
	// ReloadError says why the config file on disk is not the one in force.
	ReloadError string `json:"reload_error,omitempty"`
}

// CallerView is who the server takes the caller to be.
type CallerView struct {
	Grant
	User     string `json:"user,omitempty"`
	Admin    bool   `json:"admin"`
	Approver bool   `json:"approver"`
}

// OperationView is the decision on one operation.
type OperationView struct {
	Mode   Mode    `json:"mode"`
	Risk   op.Risk `json:"risk"`
	Reason string  `json:"reason,omitempty"`
	// Promoted is a connected tool that the administrator made automatic.
	Promoted bool `json:"promoted,omitempty"`
}

// DataFlow says what leaves the server for one place.
type DataFlow struct {
	To   string `json:"to"`
	What string `json:"what"`
}

// View describes the caller's rights over the operations.
func (c *Caller) View(operations []*op.Operation) View {
	view := View{
		Caller:       CallerView{Grant: c.Grant, User: c.User, Admin: c.IsAdmin(), Approver: c.IsApprover()},
		Folders:      append([]string{}, c.Scope.Folders...),
		Dimensions:   c.Scope.Dimensions,
		Operations:   map[string]OperationView{},
		AlwaysDenied: []string{"changing the cloud", "running code", "adding a service other than in the config file"},
		Assistants:   c.Policy.Assistants(),
		Limits:       c.Policy.Limits(),
	}
	for _, o := range operations {
		decision := c.Decide(o)
		// Built-in names are public; a company's own tools are not.
		if decision.Mode != Deny || o.Risk != op.RiskExternal || c.IsAdmin() {
			view.Operations[o.Name] = OperationView{Mode: decision.Mode, Risk: o.Risk, Reason: decision.Reason, Promoted: o.Promoted}
		}
	}
	return view
}

// Package op holds the types that every operation and every interface share:
// the operation, its arguments, the call, the reply and the error.
package op

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"time"
)

// Risk tells the policy what running an operation can expose or cost. An
// operation that declares none is unreviewed, and needs confirmation.
type Risk string

const (
	RiskRead      Risk = "read"      // configuration, costs and documentation
	RiskPaid      Risk = "paid"      // a read that the cloud bills; it asks through Call.Confirm past its cap
	RiskSensitive Risk = "sensitive" // application data
	RiskExternal  Risk = "external"  // a tool of a connected service
)

// Def declares an operation. In is a flat struct, whose embedded structs are
// flattened; see Param for the field types and tags.
type Def[In any] struct {
	Name        string
	Description string
	Risk        Risk
	// Service is the one whose name the operation's name begins with.
	Service *Service
	// Lifetime is how long the values cached under Name are kept. Zero means the service's lifetime.
	Lifetime time.Duration
	// ExtraArgs are arguments that are not in In, but that a model is likely to send.
	ExtraArgs ExtraArgs
	// Check, if set, refuses bad arguments before a person is asked to confirm them.
	Check func(ctx context.Context, call *Call, in In) error
	Run   func(ctx context.Context, call *Call, in In) (*Reply, error)
}

// Operation is a declared operation with its input type erased.
type Operation struct {
	Name        string
	Description string
	Risk        Risk
	Schema      json.RawMessage
	// Declared is the built-in service that the operation belongs to; nil for an external operation.
	Declared *Service
	Lifetime time.Duration
	// Params is empty for an external operation, whose schema is foreign.
	Params []Param
	// Purpose says what a connected service is for.
	Purpose string
	// Promoted marks an external operation that the administrator made
	// automatic, and whose definition has not changed since.
	Promoted bool

	bind func(args json.RawMessage) (*Request, error)
}

// Request is an operation bound to valid arguments.
type Request struct {
	// Args is canonical: two spellings of the same arguments give the same bytes.
	Args  json.RawMessage
	Check func(ctx context.Context, call *Call) error
	Run   func(ctx context.Context, call *Call) (*Reply, error)
}

// Define builds an operation. It panics on an input type that has no portable
// schema, so the mistake stops the program at start.
func Define[In any](def Def[In]) *Operation {
	bindInput := Binder[In]()
	bind := func(args json.RawMessage) (*Request, error) {
		args, err := def.ExtraArgs.resolve(def.Name, args)
		if err != nil {
			return nil, err
		}
		in, canonical, err := bindInput(args)
		if err != nil {
			return nil, err
		}
		return &Request{
			Args: canonical,
			Check: func(ctx context.Context, call *Call) error {
				if def.Check == nil {
					return nil
				}
				return def.Check(ctx, call, in)
			},
			Run: func(ctx context.Context, call *Call) (*Reply, error) { return def.Run(ctx, call, in) },
		}, nil
	}
	params := paramsOf(reflect.TypeFor[In]())
	return &Operation{
		Name: def.Name, Description: def.Description, Risk: def.Risk, Declared: def.Service, Lifetime: def.Lifetime,
		Schema: schemaOf(params), Params: params, bind: bind,
	}
}

// ExternalDef declares a tool of a connected service, which has no Go input type.
type ExternalDef struct {
	Name        string
	Description string
	Purpose     string
	Promoted    bool
	Schema      json.RawMessage
	// Validate checks the arguments against the foreign schema and returns those to send.
	Validate func(args json.RawMessage) (json.RawMessage, error)
	Run      func(ctx context.Context, call *Call, args json.RawMessage) (*Reply, error)
}

// External builds an operation from a foreign definition.
func External(def ExternalDef) *Operation {
	bind := func(args json.RawMessage) (*Request, error) {
		args, err := canonicalObject(args)
		if err != nil {
			return nil, err
		}
		if args, err = def.Validate(args); err != nil {
			return nil, err
		}
		return &Request{
			Args:  args,
			Check: func(context.Context, *Call) error { return nil },
			Run:   func(ctx context.Context, call *Call) (*Reply, error) { return def.Run(ctx, call, args) },
		}, nil
	}
	return &Operation{
		Name: def.Name, Description: def.Description, Risk: RiskExternal, Schema: def.Schema,
		Purpose: def.Purpose, Promoted: def.Promoted, bind: bind,
	}
}

// Bind validates a JSON object of arguments. Empty input means no arguments.
func (o *Operation) Bind(args json.RawMessage) (*Request, error) { return o.bind(args) }

// Service returns the unit that the operation is published, granted and deferred in.
func (o *Operation) Service() string { return ServiceOf(o.Name) }

// ServiceOf returns the part of an operation's name before the first underscore.
func ServiceOf(name string) string {
	service, _, _ := strings.Cut(name, "_")
	return service
}

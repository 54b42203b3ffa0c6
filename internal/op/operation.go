// Package op holds the types that every operation and every interface share:
// the operation, its arguments, the call, the reply and the error.
package op

import (
	"context"
	"encoding/json"
	"reflect"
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
	// Lifetime is how long the values cached under Name are kept. Zero means the service's lifetime.
	Lifetime time.Duration
	// InputsDeclared promises that Run reads nothing but its arguments, the call, values from Cached and
	// what it declares with Call.DependsOn. Only then may a finished reply be given again without running it.
	InputsDeclared bool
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
	Service     *Service
	Lifetime    time.Duration
	// InputsDeclared is as in Def.
	InputsDeclared bool
	// Params is empty for an external operation, whose schema is foreign.
	Params []Param
	// WholeCloud marks an operation that answers only about a whole cloud or organization. A role that is limited to folders is denied it.
	WholeCloud bool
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

// Define builds an operation of a service. It panics if the name does not begin with the service's,
// or if the input type has no portable schema, so the mistake stops the program at start.
func Define[In any](service *Service, def Def[In]) *Operation {
	if ServiceOf(def.Name) != service.Name {
		panic("op: " + def.Name + " is not named after its service " + service.Name)
	}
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
		Name: def.Name, Description: def.Description, Risk: def.Risk, Service: service, Lifetime: def.Lifetime,
		Schema: schemaOf(params), Params: params, InputsDeclared: def.InputsDeclared, bind: bind,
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
		Service: &Service{Name: ServiceOf(def.Name), Purpose: def.Purpose}, Promoted: def.Promoted, bind: bind,
	}
}

// Bind validates a JSON object of arguments. Empty input means no arguments.
func (o *Operation) Bind(args json.RawMessage) (*Request, error) { return o.bind(args) }

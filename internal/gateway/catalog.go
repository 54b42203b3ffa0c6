package gateway

import (
	"slices"
	"strings"
	"sync"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/toolindex"
)

// catalog is the operations on offer. It never changes; SetCatalog makes a new one.
type catalog struct {
	operations []*op.Operation
	byName     map[string]*op.Operation
	// index is built on first use, which a plain call never makes.
	index func() (*toolindex.Index, error)
}

// SetCatalog replaces the operations. examples holds the administrator's own
// search phrases, by operation name.
func (g *Gateway) SetCatalog(operations []*op.Operation, examples map[string][]string) {
	c := &catalog{operations: slices.Clone(operations), byName: map[string]*op.Operation{}}
	slices.SortFunc(c.operations, func(a, b *op.Operation) int { return strings.Compare(a.Name, b.Name) })
	for _, o := range c.operations {
		c.byName[o.Name] = o
	}
	c.index = sync.OnceValues(func() (*toolindex.Index, error) {
		tools := make([]toolindex.Tool, len(c.operations))
		for i, o := range c.operations {
			tools[i] = ToolOf(o)
			tools[i].Phrases = examples[o.Name]
		}
		return toolindex.New(tools)
	})
	g.catalog.Store(c)
}

// Operations returns every operation, sorted by name.
func (g *Gateway) Operations() []*op.Operation { return g.catalog.Load().operations }

// WarmUp builds the search index, so that the first search does not wait for it.
func (g *Gateway) WarmUp() error {
	_, err := g.catalog.Load().index()
	return err
}

// ToolOf returns an operation's definition for a model.
func ToolOf(o *op.Operation) toolindex.Tool {
	return toolindex.Tool{Name: o.Name, Description: o.Description, Schema: o.Schema}
}

// Tools splits the operations that a caller may use into those that an
// assistant starts with and those it has to find.
func (g *Gateway) Tools(caller *policy.Caller, assistant string) (loaded, deferred []toolindex.Tool, err error) {
	profile, err := caller.Policy.Assistant(assistant)
	if err != nil {
		return nil, nil, err
	}
	for _, o := range g.Operations() {
		switch {
		case caller.Decide(o).Mode == policy.Deny:
		case profile.Loads(o.Name):
			loaded = append(loaded, ToolOf(o))
		default:
			deferred = append(deferred, ToolOf(o))
		}
	}
	return loaded, deferred, nil
}

// usableBy is the test that keeps a search, or a hint, to what the caller may use.
func (c *catalog) usableBy(caller *policy.Caller) func(name string) bool {
	return func(name string) bool { return caller.Decide(c.byName[name]).Mode != policy.Deny }
}

func (c *catalog) unknown(caller *policy.Caller, name string) error {
	name = op.Shorten(name, longestName)
	if policy.NamesAChange(name) {
		return policy.Refusal(name, policy.ReadOnlyReason).WithHint("Tell the user to make the change themselves; you can only read.")
	}
	index, err := c.index()
	if err != nil {
		return err
	}
	hint := "Find one with " + toolindex.SearchToolName + "."
	if nearest := index.Nearest(name, c.usableBy(caller)); len(nearest) > 0 {
		hint = "The nearest are " + strings.Join(nearest, ", ") + "; or use " + toolindex.SearchToolName + "."
	}
	return op.Errorf(op.NotFound, "there is no operation %q", name).WithHint("%s", hint)
}

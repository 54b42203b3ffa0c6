package gateway

import (
	"slices"
	"strings"
	"sync"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/toolindex"
)

// catalog is the operations on offer. It never changes; a change makes a new one.
type catalog struct {
	operations []*op.Operation
	byName     map[string]*op.Operation
	examples   map[string][]string
	// index is built on first use, which a plain call never makes.
	index func() (*toolindex.Index, error)
}

// SetOperations replaces the operations on offer.
func (g *Gateway) SetOperations(operations []*op.Operation) {
	g.catalogMu.Lock()
	defer g.catalogMu.Unlock()
	g.catalog.Store(newCatalog(operations, g.catalog.Load().examples))
}

// SetExamples replaces the administrator's own search phrases, by operation name.
func (g *Gateway) SetExamples(examples map[string][]string) {
	g.catalogMu.Lock()
	defer g.catalogMu.Unlock()
	g.catalog.Store(newCatalog(g.Operations(), examples))
}

func newCatalog(operations []*op.Operation, examples map[string][]string) *catalog {
	c := &catalog{operations: slices.Clone(operations), byName: map[string]*op.Operation{}, examples: examples}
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
	return c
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
			tool := ToolOf(o)
			tool.Topic = toolindex.TopicOf(o.Name, g.options.Services)
			deferred = append(deferred, tool)
		}
	}
	return loaded, deferred, nil
}

// usableBy returns a filter that limits a search or a hint to the operations that the caller may use.
func (c *catalog) usableBy(caller *policy.Caller) func(name string) bool {
	return func(name string) bool { return caller.Decide(c.byName[name]).Mode != policy.Deny }
}

func (c *catalog) unknownOperation(caller *policy.Caller, name string) error {
	name = op.Shorten(name, maxNameLength)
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

package infra

import (
	"context"

	"google.golang.org/protobuf/proto"

	"yclens/internal/lists"
	"yclens/internal/yc"
)

// A source reads a kind's items under one parent: a folder, a cloud, an organization or another resource.
type source struct {
	method   string
	statuses func() []string
	load     func(ctx context.Context, cloud Cloud, parent *record) ([]item, error)
	// resolveParent, if set, replaces the parent before load is called, using another listing. It returns nil if that fails.
	resolveParent func(r *Reader, parent *record) *record
}

// sourceOf is a source whose items are of type *T.
type sourceOf[T any] source

// customSource is a source that makes its own requests. method is the main one.
func customSource[T any](method string, load func(ctx context.Context, cloud Cloud, parent *record) ([]T, error)) sourceOf[T] {
	return sourceOf[T]{method: method, load: func(ctx context.Context, cloud Cloud, parent *record) ([]item, error) {
		values, err := load(ctx, cloud, parent)
		items := make([]item, len(values))
		for i := range values {
			items[i] = any(&values[i]).(item)
		}
		return items, err
	}}
}

// withStatuses gives a source the statuses that a message can have.
func withStatuses[T any](of proto.Message, src sourceOf[T]) sourceOf[T] {
	src.statuses = func() []string { return statusesOf(of) }
	return src
}

// withParentResolver sets a source's resolveParent.
func withParentResolver[T any](resolveParent func(*Reader, *record) *record, src sourceOf[T]) sourceOf[T] {
	src.resolveParent = resolveParent
	return src
}

// listSource is the usual source: a List method that takes the parent's id. convert copies the fields that Resource does not have.
func listSource[M proto.Message, T any](method string, convert func(M) T) sourceOf[T] {
	return sourceOf[T](untypedListSource(method, func(m proto.Message) item { return any(new(convert(m.(M)))).(item) }))
}

func untypedListSource(method string, convert func(proto.Message) item) source {
	return source{method: method, statuses: func() []string { return statusesIn(itemOf(method), "status", "health") }, load: func(ctx context.Context, cloud Cloud, parent *record) ([]item, error) {
		messages, err := yc.ListOf[proto.Message](ctx, cloud, method, parent.ID)
		return lists.Map(messages, func(m proto.Message) item {
			converted := convert(m)
			converted.resource().fillFrom(m)
			return converted
		}), err
	}}
}

// summarySource turns a parent's whole list into one item, as details need.
func summarySource[M proto.Message, T any](method string, sum func([]M) T) sourceOf[T] {
	return customSource(method, func(ctx context.Context, cloud Cloud, parent *record) ([]T, error) {
		messages, err := yc.ListOf[M](ctx, cloud, method, parent.ID)
		return []T{sum(messages)}, err
	})
}

func convertAll[M proto.Message, T any](messages []M, convert func(M) T) []T {
	return lists.Map(messages, func(message M) T {
		converted := convert(message)
		any(&converted).(item).resource().fillFrom(message)
		return converted
	})
}

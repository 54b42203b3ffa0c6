package infra

import (
	"context"

	"google.golang.org/protobuf/proto"

	"yclens/internal/yc"
)

// A source reads a kind's items in one place.
type source struct {
	method   string
	statuses []string
	load     func(ctx context.Context, cloud Cloud, place *record) ([]item, error)
	// via, if set, turns a place into the one that load takes, by way of another listing. It returns nil if that fails.
	via func(r *Reader, place *record) *record
}

// sourceOf is a source whose items are of type *T.
type sourceOf[T any] source

// loaded is a source that makes its own requests. method is the main one.
func loaded[T any](method string, load func(ctx context.Context, cloud Cloud, place *record) ([]T, error)) sourceOf[T] {
	return sourceOf[T]{method: method, load: func(ctx context.Context, cloud Cloud, place *record) ([]item, error) {
		values, err := load(ctx, cloud, place)
		items := make([]item, len(values))
		for i := range values {
			items[i] = any(&values[i]).(item)
		}
		return items, err
	}}
}

// withStatuses gives a source the statuses that a message can have.
func withStatuses[T any](of proto.Message, src sourceOf[T]) sourceOf[T] {
	src.statuses = statusesOf(of)
	return src
}

// readVia gives a source its via.
func readVia[T any](via func(*Reader, *record) *record, src sourceOf[T]) sourceOf[T] {
	src.via = via
	return src
}

// listed is the usual source: a List method that takes the place's id. keep picks the fields beyond those of Resource.
func listed[M proto.Message, T any](method string, keep func(M) T) sourceOf[T] {
	var none M
	return sourceOf[T](listedItems(method, none, func(m proto.Message) item { return any(new(keep(m.(M)))).(item) }))
}

func listedItems(method string, sample proto.Message, keep func(proto.Message) item) source {
	return source{method: method, statuses: statusesOf(sample), load: func(ctx context.Context, cloud Cloud, place *record) ([]item, error) {
		messages, err := yc.ListOf[proto.Message](ctx, cloud, method, place.ID)
		return mapped(messages, func(m proto.Message) item {
			kept := keep(m)
			kept.resource().fillFrom(m)
			return kept
		}), err
	}}
}

// summed is the source of an extra: it folds a parent's whole list into one item.
func summed[M proto.Message, T any](method string, sum func([]M) T) sourceOf[T] {
	return loaded(method, func(ctx context.Context, cloud Cloud, parent *record) ([]T, error) {
		messages, err := yc.ListOf[M](ctx, cloud, method, parent.ID)
		return []T{sum(messages)}, err
	})
}

func keepAll[M proto.Message, T any](messages []M, keep func(M) T) []T {
	return mapped(messages, func(message M) T {
		kept := keep(message)
		any(&kept).(item).resource().fillFrom(message)
		return kept
	})
}

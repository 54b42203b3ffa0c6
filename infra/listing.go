package infra

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"yclens/internal/op"
	"yclens/internal/yc"
)

// A listing is the cached value: one source's items under one parent. Its index is derived once in each process,
// so a warm call formats nothing again.
type listing struct {
	// Asked is when the call that read it began.
	Asked time.Time

	Noun  string
	Items []item
	// Off names the API if it is turned off, which is cached so that it is not asked in every call.
	Off yc.ServiceOff `json:",omitempty"`

	once  sync.Once
	index *index
}

// UnmarshalJSON gives the items their kind's type.
func (l *listing) UnmarshalJSON(encoded []byte) error {
	var stored struct {
		Asked time.Time

		Noun  string
		Items json.RawMessage
		Off   yc.ServiceOff
	}
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return err
	}
	k := kinds[stored.Noun]
	l.Asked = stored.Asked
	if k == nil {
		return fmt.Errorf("a listing of the unknown kind %q", stored.Noun)
	}
	items := reflect.New(reflect.SliceOf(k.itemType))
	err := json.Unmarshal(stored.Items, items.Interface())
	l.Noun, l.Off = stored.Noun, stored.Off
	for _, it := range items.Elem().Seq2() {
		l.Items = append(l.Items, it.Interface().(item))
	}
	return err
}

type index struct {
	records []*record
	byID    map[string]*record
	kind    *kind
	parent  *record
	// asked is zero for a remembered listing.
	asked time.Time
}

// fetch reads one source under one parent through the cache, unless the call answers from memory.
func (s *callState) fetch(k *kind, src *source, parent *record) (*index, error) {
	if ix, err := s.recall(k, src, parent); ix != nil || err != nil {
		return ix, err
	}
	cloud, asked := s.estate.cloud, s.call.Started
	key := op.Key(cloud.Identity(), k.noun, sourceName(src.method), parent.FolderID, parent.ID)
	l, err := op.Cached(s.ctx, s.call, k.op, key, func(ctx context.Context) (*listing, error) {
		items, err := src.load(ctx, cloud, parent)
		if off, ok := errors.AsType[yc.ServiceOff](err); ok {
			return &listing{Noun: k.noun, Off: off}, nil
		}
		if err != nil {
			return nil, err
		}
		return &listing{Asked: asked, Noun: k.noun, Items: normalizeItems(items, parent)}, nil
	})
	if err != nil {
		return nil, err
	}
	if l.Off != "" {
		return nil, l.Off.Err()
	}
	l.once.Do(func() {
		l.index = indexOf(k, src.method, parent, l.Items)
		l.index.asked = l.Asked
	})
	return l.index, nil
}

// normalizeItems gives items without a folder that of their parent, drops any from another folder, and sorts them by name.
func normalizeItems(items []item, parent *record) []item {
	items = slices.DeleteFunc(items, func(it item) bool {
		r := it.resource()
		r.FolderID = cmp.Or(r.FolderID, parent.FolderID)
		return parent.FolderID != "" && r.FolderID != parent.FolderID
	})
	slices.SortStableFunc(items, func(a, b item) int {
		x, y := a.resource(), b.resource()
		return cmp.Or(cmp.Compare(x.Title(), y.Title()), cmp.Compare(x.ID, y.ID))
	})
	return items
}

func indexOf(k *kind, method string, parent *record, items []item) *index {
	ix := &index{kind: k, parent: parent, records: make([]*record, len(items)), byID: make(map[string]*record, len(items))}
	for i, it := range items {
		r := it.resource()
		ix.records[i] = &record{Resource: r, kind: k, method: method, parent: parent, item: it, fields: k.show(it), lowerTitle: strings.ToLower(r.Title())}
		ix.records[i].bytes = int64(cmp.Or(ix.records[i].fields.named("size"), &field{}).amount)
		ix.byID[r.ID] = ix.records[i]
	}
	return ix
}

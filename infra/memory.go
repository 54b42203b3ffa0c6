package infra

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"yclens/infra/audittrail"
	"yclens/infra/past"
	"yclens/internal/lists"
)

// Memory is where the estate's past is kept. The zero value remembers nothing.
type Memory struct {
	Store  *past.Store
	Trails *audittrail.Store
	Config past.Config
	// Rate is the cloud's overall request rate, which tells how much one call can read.
	Rate float64
}

// longestInterval is the time between two surveys past which the estate counts as not remembered.
func (m Memory) longestInterval() time.Duration { return 3 * max(m.Config.Every, time.Hour) }

// WithMemory returns the same estate with a past.
func (e *Estate) WithMemory(m Memory) *Estate {
	e = new(*e)
	e.memory, e.copies = m, &copies{loading: semaphore.NewWeighted(1)}
	return e
}

// rememberedKinds are those whose changes are stored and shown: all that a search reads.
// The health of nodes and of balancers' targets is stored too, for an overview, and so are the VMs of instance groups, for costs.
func rememberedKinds() []*kind { return searchedKinds() }

func nounsOf(ks []*kind) []string { return lists.Map(ks, func(k *kind) string { return k.noun }) }

// sourceName names a source in the store.
func sourceName(method string) string { return strings.TrimPrefix(method, "/yandex.cloud.") }

// folderListing is the listing in which a folder is remembered as one of its own resources.
func folderListing() string { return past.ListingKey(folders.Noun(), "", "") }

// itemKey tells an item from the others of its listing.
func itemKey(it item) string {
	switch it := it.(type) {
	case *dnsRecord:
		return it.Name + " " + it.Type
	case *targetState:
		return it.SubnetID + " " + it.IP
	}
	return cmp.Or(it.resource().ID, it.resource().Name)
}

// encodeItem leaves out the fields tagged volatile, which change although nobody changed the resource.
func encodeItem(it any) (string, error) {
	kept := reflect.New(reflect.TypeOf(it).Elem()).Elem()
	kept.Set(reflect.ValueOf(it).Elem())
	for i := range kept.NumField() {
		if kept.Type().Field(i).Tag.Get("volatile") != "" {
			kept.Field(i).SetZero()
		}
	}
	encoded, err := json.Marshal(kept.Addr().Interface())
	return string(encoded), err
}

func (k *kind) decodeItem(encoded string) (item, error) {
	it := reflect.New(k.itemType.Elem()).Interface().(item)
	if err := json.Unmarshal([]byte(encoded), it); err != nil {
		return nil, fmt.Errorf("a remembered %s: %w", k.noun, err)
	}
	return it, nil
}

// shape stands for the fields that this version of the program keeps of a kind.
func (k *kind) shape() uint32 {
	hash, seen := fnv.New32a(), map[reflect.Type]bool{}
	var walk func(t reflect.Type)
	walk = func(t reflect.Type) {
		if kind := t.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
			walk(t.Elem())
		} else if kind == reflect.Struct && !seen[t] {
			seen[t] = true
			for field := range t.Fields() {
				if field.IsExported() || field.Anonymous {
					_, _ = hash.Write([]byte(field.Name + " "))
					walk(field.Type)
				}
			}
		}
	}
	walk(k.itemType)
	return hash.Sum32()
}

// callTime is the call's time limit.
func (s *callState) callTime() time.Duration {
	if deadline, limited := s.ctx.Deadline(); limited {
		return deadline.Sub(s.began)
	}
	return usualCallTime
}

// storeContext limits one read of the store, so that a ClickHouse that hangs leaves time to answer from the cloud.
func (s *callState) storeContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(s.ctx, s.callTime()/4)
}

// pastRead is a call's one reading of the store's state.
type pastRead struct {
	once  sync.Once
	state *past.State
	err   error
}

// pastState returns what has been remembered, which is nothing where there is no store.
func (s *callState) pastState() (*past.State, error) {
	store, read := s.estate.memory.Store, s.pastRead
	if store == nil {
		return &past.State{}, nil
	}
	read.once.Do(func() {
		ctx, cancel := s.storeContext()
		defer cancel()
		if read.state, read.err = store.State(ctx); read.err != nil {
			s.call.InputFailed()
			return
		}
		s.call.DependsOn(func(ctx context.Context) bool {
			now, err := store.State(ctx)
			return err == nil && now.Version == read.state.Version
		})
	})
	return read.state, read.err
}

// isAboutEverything reports whether neither the role nor the call limits the folders.
func (r *Reader) isAboutEverything() bool {
	return !r.call.Scope.Restricted() && !r.narrowed && len(r.chosen) == len(r.visible)
}

// formerFolders returns the remembered folders that are connected but can no longer be read, such as deleted ones.
// Only a call about everything, by a role that may see everything, has them.
func (r *Reader) formerFolders(state *past.State) (former []*past.Folder) {
	if !r.isAboutEverything() {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(state.Folders)) {
		if f := state.Folders[id]; r.folder(id) == nil && (hasID(r.estate.folders, id) || hasID(r.estate.clouds, f.CloudID)) {
			former = append(former, f)
		}
	}
	return former
}

// pastFolders returns the remembered folders that the call is about.
func (r *Reader) pastFolders(state *past.State) []*past.Folder {
	known := lists.Map(r.chosen, func(folder *record) *past.Folder { return state.Folders[folder.ID] })
	return append(lists.Filter(known, func(f *past.Folder) bool { return f != nil }), r.formerFolders(state)...)
}

func hasID(records []*record, id string) bool {
	return slices.ContainsFunc(records, func(rec *record) bool { return rec.ID == id })
}

func pastFolderIDs(folders []*past.Folder) []string {
	return lists.Map(folders, func(f *past.Folder) string { return f.ID })
}

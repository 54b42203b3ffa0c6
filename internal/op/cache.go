package op

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// CacheState says where a value came from.
type CacheState string

const (
	CacheHit   CacheState = "hit"
	CacheMiss  CacheState = "miss"
	CacheStale CacheState = "stale"
)

// Cache shares loaded values between calls.
type Cache interface {
	Fetch(ctx context.Context, lookup Lookup) (Entry, error)
}

// Lookup asks for one value.
type Lookup struct {
	// Name is the operation whose lifetime applies, else that of its service.
	Name string
	// Key is unique within Name.
	Key  string
	Load func(ctx context.Context) (any, error)
	// Decode reads the JSON of a value that another process loaded.
	Decode func(encoded []byte) (any, error)
}

// Entry is a value with its age.
type Entry struct {
	Value    any
	LoadedAt time.Time
	Expires  time.Time
	State    CacheState
	// Hits counts the lookups under this name that memory answered.
	Hits *atomic.Int64
}

// Cached returns the value under name and key, loading it if need be, and notes
// its age on the call. Errors are never cached.
//
// The value is shared with other callers and replicas. So the key must hold
// everything that load depends on, load must not use the call, T must survive
// JSON, and nobody may modify the result.
func Cached[T any](ctx context.Context, call *Call, name, key string, load func(context.Context) (T, error)) (T, error) {
	if call.Cache == nil || call.uncached.Load() {
		return load(ctx)
	}
	entry, err := call.Cache.Fetch(ctx, Lookup{
		Name: name, Key: key,
		Load:   func(ctx context.Context) (any, error) { return load(ctx) },
		Decode: decodeAs[T],
	})
	if err != nil {
		call.InputFailed()
		var none T
		return none, err
	}
	call.recordEntry(entry)
	return entry.Value.(T), nil
}

func decodeAs[T any](encoded []byte) (any, error) {
	var value T
	err := json.Unmarshal(encoded, &value)
	return value, err
}

// Key joins parts so that different parts never give the same key.
func Key(parts ...string) string {
	var key strings.Builder
	key.Grow(96)
	for _, part := range parts {
		key.WriteString(strconv.Itoa(len(part)))
		key.WriteByte(':')
		key.WriteString(part)
	}
	return key.String()
}

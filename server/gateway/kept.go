package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"yclens/internal/op"
	"yclens/policy"
)

// Bounds on the memory of kept replies, each of which is within the reply budget.
const maxKeptReplies, maxKeptArgumentBytes = 1024, 4 << 10

// keptReplies holds the replies that were built in the current second, so that a repeated call need not build its own.
// No reply shows a time more exactly than to the second, so one that depends on the clock stays right for that long.
type keptReplies struct {
	mu      sync.RWMutex
	second  int64
	replies map[replyKey]*keptReply
}

type replyKey struct {
	rights     policy.Rights
	catalog    *catalog
	generation uint64 // the cache's, from before the reply was built
	name, args string
}

// keptReply is encoded when it is first given again, which most replies never are.
type keptReply struct {
	args   json.RawMessage // canonical
	inputs op.Inputs
	json   func() template
	text   func() template
}

// template is an encoded reply without its call id.
type template struct{ before, after string }

func newTemplate(encoded, callID string) template {
	at := strings.LastIndex(encoded, callID)
	return template{encoded[:at], encoded[at+len(callID):]}
}

// find returns the reply kept under key in the second of now, if its inputs have not changed.
func (k *keptReplies) find(ctx context.Context, key replyKey, now time.Time) *keptReply {
	k.mu.RLock()
	kept, second := k.replies[key], k.second
	k.mu.RUnlock()
	if kept == nil || second != now.Unix() || !kept.inputs.Current(ctx) {
		return nil
	}
	return kept
}

func (k *keptReplies) keep(key replyKey, call *op.Call, args json.RawMessage, finished *op.Reply) {
	inputs, repeatable := call.Inputs()
	second := call.Started.Unix()
	if !repeatable || second != time.Now().Unix() || len(key.args) > maxKeptArgumentBytes {
		return
	}
	reply := *finished
	reply.Meta.Cache = op.CacheHit
	kept := &keptReply{
		args: args, inputs: inputs,
		text: sync.OnceValue(func() template { return newTemplate(reply.Text(), reply.Meta.CallID) }),
		json: sync.OnceValue(func() template {
			var encoded bytes.Buffer
			encoder := json.NewEncoder(&encoded)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(&reply) // a reply holds only strings, numbers and a time
			return newTemplate(encoded.String(), reply.Meta.CallID)
		}),
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.second != second || len(k.replies) >= maxKeptReplies {
		k.second, k.replies = second, map[replyKey]*keptReply{}
	}
	k.replies[key] = kept
}

// Repeat is a kept reply under a new call id.
type Repeat struct {
	kept   *keptReply
	callID string
}

// Text implements Answer.
func (r Repeat) Text() string {
	t := r.kept.text()
	return t.before + r.callID + t.after
}

// JSON returns the reply on one line. Unlike json.Marshal, it does not scan the bytes again.
func (r Repeat) JSON() []byte {
	t := r.kept.json()
	encoded := make([]byte, 0, len(t.before)+len(r.callID)+len(t.after))
	return append(append(append(encoded, t.before...), r.callID...), t.after...)
}

// MarshalJSON implements json.Marshaler.
func (r Repeat) MarshalJSON() ([]byte, error) { return r.JSON(), nil }

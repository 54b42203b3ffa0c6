package policy

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/redis/go-redis/v9"
)

// Ledger stores the confirmations: a small map that all processes share.
type Ledger interface {
	All(ctx context.Context) (map[string]string, error)
	// Swap sets a key to next if it still holds old. "" stands for absent.
	Swap(ctx context.Context, key, old, next string) (bool, error)
}

// RedisLedger is shared by replicas.
type RedisLedger struct {
	Client redis.UniversalClient
	Key    string
}

const ledgerTimeout = 2 * time.Second

var swapScript = redis.NewScript(`
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
if ARGV[3] == '' then redis.call('HDEL', KEYS[1], ARGV[1]) else redis.call('HSET', KEYS[1], ARGV[1], ARGV[3]) end
redis.call('EXPIRE', KEYS[1], ARGV[4])
return 1`)

// All implements Ledger.
func (l RedisLedger) All(ctx context.Context) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, ledgerTimeout)
	defer cancel()
	return l.Client.HGetAll(ctx, l.Key).Result()
}

// Swap implements Ledger.
func (l RedisLedger) Swap(ctx context.Context, key, old, next string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, ledgerTimeout)
	defer cancel()
	return swapScript.Run(ctx, l.Client, []string{l.Key}, key, old, next, int(maxConfirmationTTL.Seconds())).Bool()
}

// FileLedger is the path of a file shared by the processes of one data directory.
type FileLedger string

// All implements Ledger.
func (l FileLedger) All(context.Context) (map[string]string, error) {
	entries := map[string]string{}
	content, err := os.ReadFile(string(l))
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	}
	if err != nil {
		return nil, err
	}
	return entries, json.Unmarshal(content, &entries)
}

// Swap implements Ledger.
func (l FileLedger) Swap(ctx context.Context, key, old, next string) (bool, error) {
	lock := flock.New(string(l) + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return false, err
	}
	defer lock.Close()
	entries, err := l.All(ctx)
	if err != nil || entries[key] != old {
		return false, err
	}
	if entries[key] = next; next == "" {
		delete(entries, key)
	}
	content, err := json.Marshal(entries)
	if err != nil {
		return false, err
	}
	return true, renameio.WriteFile(string(l), content, 0o600)
}

package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"yclens/internal/op"
)

// AuditRecord is one call or refusal.
type AuditRecord struct {
	CallID string    `json:"call_id"`
	Time   time.Time `json:"time"`
	// Token is the token's name; TokenID tells apart tokens that share one.
	Token        string `json:"token"`
	TokenID      string `json:"token_id"`
	User         string `json:"user,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	Via          string `json:"via"`
	Operation    string `json:"operation"`
	// Arguments is a JSON object, or a shortened JSON string where they were never validated.
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Decision   Mode            `json:"decision"`
	ApprovedBy string          `json:"approved_by,omitempty"`
	// Outcome is OutcomeOK or an error's code.
	Outcome string        `json:"outcome"`
	Error   string        `json:"error,omitempty"`
	Cache   op.CacheState `json:"cache,omitempty"`
	Micros  int64         `json:"micros"`
}

// OutcomeOK is the outcome of a call that was answered.
const OutcomeOK = "ok"

// AuditFileSuffix ends the name of each file of an AuditLog.
const AuditFileSuffix = ".jsonl"

const maxAuditFileBytes = 16 << 20

// AuditLog appends JSON lines to files that only this process writes. It holds an
// exclusive flock on the file it writes, so a file that can be locked is
// finished. After a crash or a full disk, a file's last line may be incomplete.
type AuditLog struct {
	Dir string

	mu   sync.Mutex
	file *os.File
	size int
}

// Append hands the record to the operating system, so it survives the process.
func (l *AuditLog) Append(record *AuditRecord) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		if l.file, err = createLocked(l.Dir); err != nil {
			return err
		}
	}
	written, err := l.file.Write(line)
	l.size += written
	// After a partial write, the next record must start a new file.
	if err != nil && written > 0 || l.size > maxAuditFileBytes {
		err = errors.Join(err, l.finishFile())
	}
	return err
}

// Check reports why no record could be written now, such as a full disk.
func (l *AuditLog) Check() error {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(l.Dir, "probe-")
	if err != nil {
		return err
	}
	_, err = probe.Write(make([]byte, 4096))
	return errors.Join(err, probe.Close(), os.Remove(probe.Name()))
}

// Rotate finishes the current file, if any. The next record starts a new one.
func (l *AuditLog) Rotate() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.finishFile()
}

func (l *AuditLog) finishFile() error {
	if l.file == nil {
		return nil
	}
	file := l.file
	l.file, l.size = nil, 0
	return file.Close()
}

// createLocked gives a file its name only once it is locked, so that no other process mistakes it for a finished one.
func createLocked(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return nil, err
	}
	name := filepath.Join(dir, fmt.Sprintf("%d-%d%s", time.Now().UnixNano(), os.Getpid(), AuditFileSuffix))
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return file, nil
}

// Package datadir knows the files that processes of one data directory share.
package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const tokensFile = "tokens.json"

// Dir is the absolute path of a data directory.
type Dir string

// DefaultPath returns the user's own folder of the given name.
func DefaultPath(name string) (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; give --data-dir", err)
	}
	return filepath.Join(home, ".local", "share", name), nil
}

// Open creates the directory if need be.
func Open(path string) (Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	dir := Dir(path)
	if err := dir.refuseAnotherUsers(); err != nil {
		return "", err
	}
	return dir, os.MkdirAll(path, 0o700)
}

// refuseAnotherUsers stops root from leaving files that the server's own user cannot open.
func (d Dir) refuseAnotherUsers() error {
	var tokens syscall.Stat_t
	if syscall.Stat(d.Path(tokensFile), &tokens) == nil && int(tokens.Uid) != os.Geteuid() && os.Geteuid() == 0 {
		return fmt.Errorf("%s is another user's, and files that root left there would be closed to it; run this with sudo -u '#%d'", d, tokens.Uid)
	}
	return nil
}

// Path returns the path of a file in the directory.
func (d Dir) Path(elem ...string) string {
	return filepath.Join(append([]string{string(d)}, elem...)...)
}

// Secrets returns the generated secrets of the tokens, by name, making those that
// are missing. They outlive restarts, so that clients' configs keep working.
func (d Dir) Secrets(names []string, generate func() string) (map[string]string, error) {
	lock := flock.New(d.Path("tokens.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	stored := map[string]string{}
	if err := d.read(tokensFile, &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	secrets, made := map[string]string{}, false
	for _, name := range names {
		if stored[name] == "" {
			stored[name], made = generate(), true
		}
		secrets[name] = stored[name]
	}
	if made {
		return secrets, d.write(tokensFile, stored)
	}
	return secrets, nil
}

func (d Dir) read(name string, value any) error {
	content, err := os.ReadFile(d.Path(name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s: %w", d.Path(name), err)
	}
	return nil
}

func (d Dir) write(name string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(d.Path(name), append(content, '\n'), 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(string(d)))
}

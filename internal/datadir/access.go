package datadir

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

const accessFile = "access.json"

// Access says how to reach a server of the directory.
type Access struct {
	URL    string            `json:"url"`
	Tokens map[string]string `json:"tokens"`
	// Setup lets a command tell whether its own flags describe this server.
	Setup string `json:"setup,omitempty"`
	// Certificate is the fingerprint of the server's TLS certificate, if it has one.
	Certificate string `json:"certificate,omitempty"`
}

// Announce writes access.json. The server counts as running until it calls leave or dies.
func (d Dir) Announce(access Access) (leave func(), err error) {
	lock := flock.New(d.Path(serverFile(access.URL)))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	leave = func() {
		_ = os.Remove(lock.Path()) // a leftover file that is not locked means the same
		_ = lock.Close()
		if other, running := d.RunningServer(); running {
			_ = d.write(accessFile, other) // commands find that server without it too
		}
	}
	own, _ := json.Marshal(access) // strings always encode
	// In this order, so that whoever finds the server also finds access.json.
	if err := errors.Join(d.write(accessFile, access), os.WriteFile(lock.Path(), own, 0o600)); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// RunningServer returns the announced server if it still runs, or else another that does. A port alone
// would not tell: another program may have taken it, and must not get a token.
func (d Dir) RunningServer() (Access, bool) {
	others, _ := fs.Glob(os.DirFS(string(d)), "server-*.lock") // the pattern is valid
	for _, name := range append([]string{accessFile}, others...) {
		var access Access
		if d.read(name, &access) == nil && d.runs(access) {
			return access, true
		}
	}
	return Access{}, false
}

func (d Dir) runs(server Access) bool {
	lock := flock.New(d.Path(serverFile(server.URL)), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// serverFile names the file that a server holds locked, with its Access inside.
func serverFile(url string) string {
	hash := sha256.Sum256([]byte(url))
	return fmt.Sprintf("server-%x.lock", hash[:6])
}

// ForgetStoppedServer removes an access.json that would pass for a sign of readiness.
func (d Dir) ForgetStoppedServer() error {
	if _, running := d.RunningServer(); running {
		return nil
	}
	if err := os.Remove(d.Path(accessFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

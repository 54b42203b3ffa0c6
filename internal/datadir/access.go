package datadir

import (
	"errors"
	"io/fs"
	"os"

	"github.com/gofrs/flock"

	"yclens/policy"
)

const accessFile = "access.json"

// Access says how to reach the server that was last started on the directory.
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
	lock := d.serverLock(access.URL)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	leave = func() {
		_ = os.Remove(lock.Path()) // a leftover file that is not locked means the same
		_ = lock.Close()
	}
	if err := d.write(accessFile, access); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// RunningServer returns the announced server if it still runs. Its port alone
// would not tell: another program may have taken it, and must not get a token.
func (d Dir) RunningServer() (access Access, running bool) {
	if d.read(accessFile, &access) != nil {
		return access, false
	}
	lock := d.serverLock(access.URL, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return access, err == nil && !free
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

func (d Dir) serverLock(url string, options ...flock.Option) *flock.Flock {
	return flock.New(d.Path("server-"+policy.HashSecret(url)[:12]+".lock"), options...)
}

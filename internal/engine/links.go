package engine

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var definedUUID = regexp.MustCompile(`^ATTACH [A-Z ]+ _ UUID '([0-9a-f-]{36})'`)

// restoreLinks mends a directory that was copied by a tool that follows symbolic links. The engine keeps each database
// and table in store/, links to it from metadata/ and data/, and does not start if it finds a folder in place of a link.
func restoreLinks(dir string) error {
	db := filepath.Join(dir, "db")
	for _, database := range definedIn(filepath.Join(db, "metadata")) {
		if err := restoreLink(dir, filepath.Join(db, "metadata", database.name), filepath.Join(db, database.home)); err != nil {
			return err
		}
		for _, table := range definedIn(filepath.Join(db, database.home)) {
			if err := restoreLink(dir, filepath.Join(db, "data", database.name, table.name), filepath.Join(db, table.home)); err != nil {
				return err
			}
		}
	}
	return nil
}

// definition is a database or a table, with its folder under store/.
type definition struct{ name, home string }

// definedIn skips what it cannot read, which the engine then reports.
func definedIn(folder string) (found []definition) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".sql"); ok {
			statement, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
			if uuid := definedUUID.FindStringSubmatch(string(statement)); uuid != nil {
				found = append(found, definition{name, filepath.Join("store", uuid[1][:3], uuid[1])})
			}
		}
	}
	return found
}

// restoreLink replaces what stands at link with a link to home. It deletes only files that home has too.
func restoreLink(dir, link, home string) error {
	info, err := os.Lstat(link)
	if err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return nil
	}
	switch {
	case info.IsDir() && isContainedIn(link, home):
		err = os.RemoveAll(link)
	case info.IsDir() && isContainedIn(home, link): // an archiver that stores each file once may have put it here
		if err = os.RemoveAll(home); err == nil {
			err = move(link, home)
		}
	default:
		aside := filepath.Join(dir, "set-aside", filepath.Base(link)+"-"+rand.Text()[:8])
		slog.Warn("a copy in the embedded ClickHouse's folder differs from the original, and is set aside", "copy", link, "now_at", aside)
		err = move(link, aside)
	}
	if err != nil {
		return err
	}
	relative, err := filepath.Rel(filepath.Dir(link), home)
	if err != nil {
		return err
	}
	return os.Symlink(relative, link)
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.Rename(from, to)
}

var errDiffers = errors.New("the files differ")

// isContainedIn reports whether every file under part is also under whole, with the same content.
func isContainedIn(part, whole string) bool {
	return filepath.WalkDir(part, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == part && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir():
			return err
		}
		if sum := checksum(path); sum == nil || !bytes.Equal(sum, checksum(whole+strings.TrimPrefix(path, part))) {
			return errDiffers
		}
		return nil
	}) == nil
}

// checksum is nil for a file that cannot be read.
func checksum(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil
	}
	return hash.Sum(nil)
}

package export

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync"
)

// Limits of a zip. It may unpack to MaxArchiveRatio times its size, or to SmallArchiveBytes if that is more.
const (
	MaxArchiveMembers = 10_000
	MaxArchiveRatio   = 200
	SmallArchiveBytes = 1 << 30
)

var errNestedArchive = errors.New("a zip inside a zip is not read; unpack the outer one")

// membersOf lists the files in a zip.
func membersOf(ctx context.Context, file File) ([]File, error) {
	a := &archive{file: file}
	if err := a.acquire(ctx); err != nil {
		return nil, err
	}
	defer a.release()
	index, err := zip.NewReader(a, file.Size)
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	if len(index.File) > MaxArchiveMembers {
		return nil, fmt.Errorf("the archive has %d members; the limit is %d", len(index.File), MaxArchiveMembers)
	}
	var members []File
	names := map[string]bool{}
	room := uint64(max(MaxArchiveRatio*file.Size, SmallArchiveBytes))
	for _, entry := range index.File {
		member := a.member(entry)
		switch {
		case !entry.Mode().IsRegular() || isHidden(member.Name[len(file.Name):]):
			continue
		case entry.UncompressedSize64 > room: // package zip holds a member to its stated size
			return nil, fmt.Errorf("the archive unpacks to more than %d times its size; unpack it first", MaxArchiveRatio)
		case names[member.Name]:
			return nil, fmt.Errorf("the archive has two members named %s", quote(entry.Name))
		}
		room -= entry.UncompressedSize64
		members, names[member.Name] = append(members, member), true
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("%w: the archive is empty", ErrNotExport)
	}
	return members, nil
}

// archive keeps a zip open while any of its members is, so that its index is read only once.
type archive struct {
	file    File
	mu      sync.Mutex
	users   int
	content Content
}

func (a *archive) acquire(ctx context.Context) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.users == 0 {
		if a.content, err = a.file.Open(ctx); err != nil {
			return err
		}
	}
	a.users++
	return nil
}

func (a *archive) release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.users--; a.users == 0 {
		_ = a.content.Close() // it was only read
	}
}

func (a *archive) ReadAt(p []byte, offset int64) (int, error) { return a.content.ReadAt(p, offset) }

func (a *archive) member(entry *zip.File) File {
	member := File{
		Name: a.file.Name + path.Clean("/"+strings.ReplaceAll(strings.ToValidUTF8(entry.Name, "\ufffd"), `\`, "/")),
		Size: int64(entry.UncompressedSize64), Modified: entry.Modified, Found: true, Archive: a.file.Name, Changed: a.file.Changed,
		Open: func(ctx context.Context) (Content, error) { return a.open(ctx, entry) },
	}
	if member.Modified.Year() < 2000 { // some writers leave the time out
		member.Modified = a.file.Modified
	}
	switch {
	case exportExtension(member.Name) == ".zip":
		return member.unreadable(errNestedArchive)
	case entry.Flags&1 != 0:
		return member.unreadable(errors.New("the archive has a password; unpack it first"))
	}
	return member
}

func (a *archive) open(ctx context.Context, entry *zip.File) (Content, error) {
	if err := a.acquire(ctx); err != nil {
		return nil, err
	}
	stream, err := entry.Open()
	if err != nil {
		a.release()
		return nil, err
	}
	content := &memberContent{ReadCloser: stream, archive: a}
	content.unpacked = sync.OnceValues(func() (*os.File, error) { return content.unpack(entry) })
	return content, nil
}

// memberContent streams a member. Compressed bytes cannot be read by offset, so ReadAt unpacks them to a temporary file.
type memberContent struct {
	io.ReadCloser
	archive   *archive
	unpacked  func() (*os.File, error)
	temporary *os.File
}

func (m *memberContent) ReadAt(p []byte, offset int64) (int, error) {
	file, err := m.unpacked()
	if err != nil {
		return 0, err
	}
	return file.ReadAt(p, offset)
}

func (m *memberContent) unpack(entry *zip.File) (*os.File, error) {
	stream, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	if m.temporary, err = os.CreateTemp("", "yclens-member-"); err != nil {
		return nil, err
	}
	if err := os.Remove(m.temporary.Name()); err != nil { // at once, so that a killed import leaves nothing
		return nil, err
	}
	_, err = io.Copy(m.temporary, stream)
	return m.temporary, err
}

func (m *memberContent) Close() error {
	defer m.archive.release()
	if m.temporary != nil {
		_ = m.temporary.Close() // it is already removed
	}
	return m.ReadCloser.Close()
}

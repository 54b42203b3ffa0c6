package infra

import (
	"cmp"
	"context"
	"slices"
	"time"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

var errNoScope = op.Errorf(op.Unavailable, "no Yandex Cloud folder is connected").
	WithHint("Do not retry. An administrator must set cloud.folders or cloud.clouds, and cloud.key_file, cloud.instance_account or cloud.token_env, in the config file.")

// Read starts reading for one call, in the named folders or else in all that are connected and open to the caller.
func (e *Estate) Read(ctx context.Context, call *op.Call, folders op.List) (*Reader, error) {
	return e.read(ctx, call, folders, nil)
}

// read is Read for a call that answers from memory if the recalled kinds are too many to read.
func (e *Estate) read(ctx context.Context, call *op.Call, folders op.List, recalled []*kind) (*Reader, error) {
	if !e.Connected() {
		return nil, errNoScope
	}
	call.Saw("cloud API", time.Time{})
	s := newCallState(ctx, call, e)
	// Each connected folder takes a request too. A limited role's rights go by the folders' names, so it never gets remembered ones.
	if s.narrowed = len(folders) > 0; !s.narrowed && !call.Scope.Restricted() {
		s.recalled = s.recallOf(recalled, e.folders)
	}
	if err := s.resolveFolders(); err != nil {
		return nil, err
	}
	r := &Reader{s, s.visible}
	if len(folders) == 0 {
		return r, nil
	}
	chosen, err := r.resolveEach("folder", "folder", folders, s.visible)
	if err != nil {
		return nil, err
	}
	return &Reader{s, chosen}, nil
}

// resolveFolders finds the connected folders, and of those the caller's.
func (s *callState) resolveFolders() error {
	parents := slices.Concat(s.estate.folders, s.estate.clouds)
	found, errs := make([]*index, len(parents)), make([]error, len(parents))
	parallel.Each(len(parents), func(i int) {
		src := &folders.kind.sources[0]
		if i >= len(s.estate.folders) {
			src = &folders.kind.sources[1]
		}
		found[i], errs[i] = s.fetch(folders.kind, src, parents[i])
	})
	var connected []*record
	for _, ix := range found {
		if ix != nil {
			connected = append(connected, ix.records...)
		}
	}
	slices.SortFunc(connected, func(a, b *record) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	s.visible = slices.CompactFunc(connected, func(a, b *record) bool { return a.ID == b.ID })
	failure := cmp.Or(errs...)

	if scope := s.call.Scope; scope.Restricted() {
		covered, err := scope.Resolve(lists.Map(s.visible, asFolder))
		if err != nil {
			return err
		}
		s.visible = lists.Filter(s.visible, func(folder *record) bool { return slices.Contains(covered, asFolder(folder)) })
		if len(s.visible) == 0 && failure == nil {
			return op.Errorf(op.Denied, "none of this role's folders is connected")
		}
		// This role may not learn which folder failed, only that it may be one of its own.
		if failure != nil && len(covered) < len(scope.Folders) {
			s.gaps = append(s.gaps, gap{what: "everything", where: "some of this role's folders", err: failure})
		}
	} else {
		for i, err := range errs {
			if err != nil {
				s.gaps = append(s.gaps, gap{what: "everything", where: parents[i].ID, err: err})
			}
		}
	}
	if len(s.visible) == 0 {
		return failure
	}
	s.foldersMissing = len(s.gaps) > 0
	return nil
}

func asFolder(folder *record) op.Folder { return op.Folder{ID: folder.ID, Name: folder.Name} }

// Folders returns the folders that the call is about, by name.
func (r *Reader) Folders() []op.Folder { return lists.Map(r.chosen, asFolder) }

// FolderName shows a folder that the caller may see. Of two with one name, each carries its id.
func (r *Reader) FolderName(id string) string {
	at := slices.IndexFunc(r.visible, func(folder *record) bool { return folder.ID == id })
	if at < 0 {
		return ""
	}
	name := r.visible[at].Name
	if at > 0 && r.visible[at-1].Name == name || at+1 < len(r.visible) && r.visible[at+1].Name == name {
		return name + " (" + id + ")"
	}
	return name
}

// Everywhere widens a reader to all the caller's folders, for what a resource can be tied to across folders.
func (r *Reader) Everywhere() *Reader { return &Reader{r.callState, r.visible} }

// Connected reports whether any folder or cloud is configured.
func (e *Estate) Connected() bool { return len(e.folders)+len(e.clouds) > 0 }

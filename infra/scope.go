package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"yclens/internal/op"
)

var errNoScope = op.Errorf(op.Unavailable, "no Yandex Cloud folder is connected").
	WithHint("Do not retry. An administrator must set cloud.folders or cloud.clouds, and cloud.key_file, cloud.instance_account or cloud.token_env, in the config file.")

// Read starts reading for one call, in the named folders or else in all that are connected and open to the caller.
func (e *Estate) Read(ctx context.Context, call *op.Call, folders op.List) (*Reader, error) {
	if !e.Connected() {
		return nil, errNoScope
	}
	call.Saw("cloud API", time.Time{})
	s := &session{ctx: ctx, call: call, estate: e, began: time.Now()}
	if err := s.resolveFolders(); err != nil {
		return nil, err
	}
	r := &Reader{s, s.visible}
	if len(folders) == 0 {
		return r, nil
	}
	chosen, err := r.each("folder", folders, s.visible)
	if err != nil {
		return nil, asArgumentError(err)
	}
	return &Reader{s, chosen}, nil
}

// resolveFolders finds the connected folders, and of those the caller's.
func (s *session) resolveFolders() error {
	places := slices.Concat(s.estate.folders, s.estate.clouds)
	found, errs := make([]*index, len(places)), make([]error, len(places))
	FanOut(len(places), func(i int) {
		src := &folders.kind.sources[0]
		if i >= len(s.estate.folders) {
			src = &folders.kind.sources[1]
		}
		found[i], errs[i] = s.fetch(folders.kind, src, places[i])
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
		covered, err := scope.Resolve(mapped(s.visible, asFolder))
		if err != nil {
			return err
		}
		s.visible = filtered(s.visible, func(folder *record) bool { return slices.Contains(covered, asFolder(folder)) })
		if len(s.visible) == 0 && failure == nil {
			return op.Errorf(op.Denied, "none of this role's folders is connected")
		}
		// Which folder failed is not for this role to know, only that it may be one of its own.
		if failure != nil && len(covered) < len(scope.Folders) {
			s.gaps = append(s.gaps, gap{what: "everything", where: "some of this role's folders", err: failure})
		}
	} else {
		for i, err := range errs {
			if err != nil {
				s.gaps = append(s.gaps, gap{what: "everything", where: places[i].ID, err: err})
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
func (r *Reader) Folders() []op.Folder { return mapped(r.chosen, asFolder) }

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
func (r *Reader) Everywhere() *Reader { return &Reader{r.session, r.visible} }

// one picks the record that an id or a name means. Its errors do not repeat what was given,
// so the one for a foreign resource is the same as the one for a missing resource.
func (r *Reader) one(noun, given string, records []*record) (*record, error) {
	for _, means := range []func(*record) bool{
		func(rec *record) bool { return rec.ID == given },
		func(rec *record) bool { return rec.isCalled(given) },
		// An address means what holds it, before what only points to it.
		func(rec *record) bool {
			return rec.kind != dnsRecords.kind && rec.kind != Addresses.kind && rec.isKnownAs(given)
		},
		func(rec *record) bool { return rec.isKnownAs(given) },
	} {
		switch found := filtered(records, means); len(found) {
		case 0:
		case 1:
			return found[0], nil
		default:
			return nil, op.Invalid("which %s? %d resources match", noun, len(found)).
				WithHint("Give the id, or else the kind and folder, of one: %s.", firstFew(len(found), 6, func(i int) string { return r.describe(found[i]) }))
		}
	}
	return nil, r.notFound(noun, given, mapped(records, (*record).Title))
}

// each is one for every given name. It keeps the records' order, and each record once.
func (r *Reader) each(noun string, given op.List, records []*record) ([]*record, error) {
	chosen := map[*record]bool{}
	for _, name := range given {
		rec, err := r.one(noun, name, records)
		if err != nil {
			return nil, err
		}
		chosen[rec] = true
	}
	return filtered(records, func(rec *record) bool { return chosen[rec] }), nil
}

// notFound says that something does not exist only if everything was read.
func (r *Reader) notFound(noun, given string, known []string) error {
	if err := r.firstFailure(); err != nil {
		err.Message = "no such " + noun + " in what could be read, but " + err.Message
		return err
	}
	return op.Errorf(op.NotFound, "no such %s", noun).WithHint("%s", strings.TrimSpace("Nearest: "+op.Candidates(given, known)+". "+r.closedText()))
}

func (r *Reader) describe(rec *record) string {
	what := rec.kind.noun + " " + rec.Name + when(rec.parentName() != "", " of "+rec.parentName()) +
		when(rec.FolderID != rec.ID && rec.FolderID != "", " in "+r.FolderName(rec.FolderID))
	if rec.ID == "" {
		return what
	}
	return rec.ID + " (" + what + ")"
}

// parentName names the resource that a record is part of, if it is not directly in a folder.
func (rec *record) parentName() string {
	return when(rec.parent.kind != nil && rec.parent.kind != folders.kind, rec.parent.Title())
}

func (rec *record) isCalled(given string) bool {
	return strings.EqualFold(strings.TrimSuffix(rec.Name, "."), strings.TrimSuffix(given, ".")) && rec.Name != "" || strings.EqualFold(rec.ID, given)
}

func (rec *record) isKnownAs(given string) bool {
	given = strings.TrimSuffix(given, ".")
	name, _ := rec.identifier(func(text string) bool { return strings.EqualFold(strings.TrimSuffix(text, "."), given) })
	return name != ""
}

// identifier returns the first identifying value that matches, and its field's name.
func (rec *record) identifier(matches func(string) bool) (name, text string) {
	for i := range rec.fields {
		f := &rec.fields[i]
		for j := 0; f.identifies && j < len(f.values); j++ {
			if matches(f.values[j].text) {
				return f.name, f.values[j].text
			}
		}
	}
	return "", ""
}

// asArgumentError is for a filter's value, which is a wrong argument rather than a missing resource.
func asArgumentError(err error) error {
	e := op.AsError(err)
	if e.Code == op.NotFound {
		e.Code = op.InvalidArgument
	}
	return e
}

// Connected reports whether any folder or cloud is configured.
func (e *Estate) Connected() bool { return len(e.folders)+len(e.clouds) > 0 }

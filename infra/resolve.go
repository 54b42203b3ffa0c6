package infra

import (
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// resolveOne returns the record that an id or a name means. Its errors do not repeat what was given,
// so a resource outside the caller's folders gives the same error as a missing one.
func (r *Reader) resolveOne(argument, noun, given string, records []*record) (*record, error) {
	for _, means := range []func(*record) bool{
		func(rec *record) bool { return rec.ID == given },
		func(rec *record) bool { return rec.kind == dnsZones.kind && rec.hasIdentifier(given) }, // its apex records have that name too
		func(rec *record) bool { return rec.hasNameOrID(given) },
		// An address means what holds it, before what only points to it.
		func(rec *record) bool {
			return rec.kind != dnsRecords.kind && rec.kind != Addresses.kind && rec.hasIdentifier(given)
		},
		func(rec *record) bool { return rec.hasIdentifier(given) },
	} {
		switch found := lists.Filter(records, means); len(found) {
		case 0:
		case 1:
			return found[0], nil
		default:
			return nil, op.Invalid("which %s? %d resources match", noun, len(found)).
				WithHint("Give one of these ids as %s, or else a kind or folder: %s.", argument,
					joinFirstFunc(len(found), 6, func(i int) string { return r.describe(found[i]) }))
		}
	}
	return nil, r.notFound(argument, noun, given, lists.Map(records, (*record).Title))
}

// resolveEach calls resolveOne for every given name. It returns each record once, in the original order.
func (r *Reader) resolveEach(argument, noun string, given op.List, records []*record) ([]*record, error) {
	return selectByNames(records, given, func(name string) ([]*record, error) {
		rec, err := r.resolveOne(argument, noun, name, records)
		return []*record{rec}, err
	})
}

// selectByNames keeps the values that find returns for any of the names, each once and in their original order.
func selectByNames[T comparable](all []T, names op.List, find func(name string) ([]T, error)) ([]T, error) {
	selected := map[T]bool{}
	for _, name := range names {
		found, err := find(name)
		if err != nil {
			return nil, err
		}
		for _, value := range found {
			selected[value] = true
		}
	}
	return lists.Filter(all, func(value T) bool { return selected[value] }), nil
}

// notFound returns a not_found error if everything was read, and otherwise the error of the failed read.
func (r *Reader) notFound(argument, noun, given string, known []string) error {
	if err := r.firstFailure(); err != nil {
		err.Message = "no such " + noun + " in what could be read, but " + err.Message
		return err
	}
	return op.Errorf(op.NotFound, "no such %s", noun).WithHint("%s", strings.TrimSpace(nearestHint(argument, given, known)+" "+r.notAllowedText()))
}

// nearestHint offers only the names that could have been meant, since a model takes any candidate for the answer.
func nearestHint(argument, given string, known []string) string {
	if near := op.Near(given, known); len(near) > 0 {
		return "Check " + argument + ". Nearest: " + op.Candidates(given, near) + "."
	}
	return "Check " + argument + ": no name is near it."
}

func (r *Reader) describe(rec *record) string {
	what := rec.kind.noun + " " + rec.Name + textIf(rec.parentName() != "", " of "+rec.parentName()) +
		textIf(rec.FolderID != rec.ID && rec.FolderID != "", " in "+r.FolderName(rec.FolderID))
	if rec.ID == "" {
		return what
	}
	return rec.ID + " (" + what + ")"
}

// parentName names the resource that a record is part of, if it is not directly in a folder.
func (rec *record) parentName() string {
	return textIf(rec.parent.kind != nil && rec.parent.kind != folders.kind, rec.parent.Title())
}

func (rec *record) hasNameOrID(given string) bool {
	return strings.EqualFold(strings.TrimSuffix(rec.Name, "."), strings.TrimSuffix(given, ".")) && rec.Name != "" || strings.EqualFold(rec.ID, given)
}

func (rec *record) hasIdentifier(given string) bool {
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

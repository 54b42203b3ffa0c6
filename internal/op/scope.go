package op

import (
	"slices"
	"strings"
)

// Scope is what a caller's role may see.
type Scope struct {
	// Folders holds ids or current names. Empty means unrestricted.
	Folders []string
	// Dimensions limit costs further. A charge must be within all of them.
	Dimensions []DimensionLimit
}

// DimensionLimit keeps the charges that have one of some values in a dimension of the config, such as a team.
type DimensionLimit struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// Folder is a folder with its current name.
type Folder struct{ ID, Name string }

// Restricted reports whether the role is limited to some folders. Such a role
// gets no facts about a whole account, cloud or organization.
func (s Scope) Restricted() bool { return len(s.Folders) > 0 }

// Resolve returns those of the known folders that the scope covers, in their
// order. For a restricted scope, an empty result means nothing, not everything.
// A name that two folders share is refused, since either guess could leak.
func (s Scope) Resolve(known []Folder) ([]Folder, error) {
	if !s.Restricted() {
		return known, nil
	}
	covered := make(map[string]bool, len(s.Folders))
	for _, entry := range s.Folders {
		if slices.ContainsFunc(known, func(f Folder) bool { return f.ID == entry }) {
			covered[entry] = true
			continue
		}
		match := ""
		for _, folder := range known {
			if folder.ID == "" || !strings.EqualFold(folder.Name, entry) {
				continue
			}
			if match != "" && match != folder.ID {
				return nil, Errorf(Denied, "the role names the folder %q, and several folders have that name", entry).
					WithHint("An administrator must give the folder's id in the role.")
			}
			match = folder.ID
			covered[match] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(known), func(f Folder) bool { return !covered[f.ID] }), nil
}

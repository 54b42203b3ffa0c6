package infra

import (
	"slices"
	"strings"
)

// roleLevels are the primitive roles, each of which includes those before it. A service's own roles end in the same words.
var roleLevels = []string{"auditor", "viewer", "editor", "admin"}

const (
	cloudOwner        = "resource-manager.clouds.owner"
	organizationOwner = "organization-manager.organizations.owner"
)

// splitRole reads compute.editor as "compute." and the level of editor. The level is -1 for a role such as lockbox.payloadViewer.
func splitRole(role string) (service string, level int) {
	at := strings.LastIndexByte(role, '.') + 1
	return role[:at], slices.Index(roleLevels, role[at:])
}

// includes reports whether a grant is of a role or of a stronger one. The API does not list what a role includes, so this goes by names.
func (g grant) includes(role string) bool {
	held, wanted := strings.ToLower(g.Role), strings.ToLower(role)
	switch {
	case held == wanted:
		return true
	case wanted == cloudOwner || wanted == organizationOwner:
		return held == organizationOwner
	case (strings.HasPrefix(wanted, "organization-manager.") || strings.HasPrefix(wanted, "billing.")) && g.on.kind != organizationKind:
		return false // what these are about is in no cloud
	case held == cloudOwner || held == organizationOwner:
		return true
	}
	heldService, heldLevel := splitRole(held)
	wantedService, wantedLevel := splitRole(wanted)
	if wantedLevel < 0 { // an admin either has it or can grant it to itself
		wantedLevel = len(roleLevels) - 1
	}
	return heldLevel >= wantedLevel && strings.HasPrefix(wantedService, heldService)
}

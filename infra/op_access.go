package infra

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/access"
	organization "github.com/yandex-cloud/go-genproto/yandex/cloud/organizationmanager/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
	"yclens/internal/yc"
)

const listBindings = "ListAccessBindings"

type binding struct {
	Resource
	Role, SubjectID, SubjectType string
}

var bindings = declare(kindSpec{noun: "access_binding", op: "iam_access", scope: inResource},
	func(*binding) fields { return nil },
	customSource(listBindings, func(ctx context.Context, cloud Cloud, on *record) ([]binding, error) {
		method, _ := on.siblingMethod(listBindings)
		id := on.ID
		if b, ok := on.item.(*bucket); ok {
			id = cmp.Or(b.ResourceID, id)
		}
		found, err := yc.ListOf[*access.AccessBinding](ctx, cloud, method, id)
		return lists.Map(found, func(m *access.AccessBinding) binding {
			return binding{Role: m.GetRoleId(), SubjectID: m.GetSubject().GetId(), SubjectType: m.GetSubject().GetType()}
		}), err
	}))

// isPublic reports whether the subject is anyone at all, or anyone with any Yandex Cloud account.
func (b *binding) isPublic() bool {
	return b.SubjectID == "allUsers" || b.SubjectID == "allAuthenticatedUsers"
}

// A grant is a binding and the resource that it is set on.
type grant struct {
	*binding
	on *record
}

func (r *Reader) grantsOn(resources []*record) []grant {
	if !r.checkAccess(bindings.kind) {
		return nil
	}
	resources = withMethod(listBindings, resources)
	found := make([][]grant, len(resources))
	parallel.Each(len(resources), func(i int) {
		set, _ := bindings.under(r, resources[i])
		found[i] = lists.Map(set, func(b *binding) grant { return grant{b, resources[i]} })
	})
	return slices.Concat(found...)
}

// withMethod keeps the resources whose service has the method.
func withMethod(method string, records []*record) []*record {
	return lists.Filter(records, func(rec *record) bool { return rec.hasMethod(method) })
}

func (rec *record) hasMethod(method string) bool {
	_, ok := rec.siblingMethod(method)
	return ok
}

// maxResourceReads limits an operation that makes one request for each resource.
const maxResourceReads = 300

// withinReadLimit keeps whole kinds, smallest first, while they fit maxResourceReads, and records the others as not read.
func (r *Reader) withinReadLimit(records []*record) []*record {
	var counts counter
	for _, rec := range records {
		counts.add(rec.kind.noun)
	}
	slices.SortStableFunc(counts, func(a, b valueCount) int { return cmp.Compare(a.count, b.count) })
	kept, room := map[string]bool{}, maxResourceReads
	for _, c := range counts {
		room -= c.count
		if kept[c.text] = room >= 0; room < 0 {
			r.addGap(gap{what: c.text, err: op.Errorf(op.TooLarge, "too many resources to read one by one").WithHint("Name one folder or resource.")})
		}
	}
	return lists.Filter(records, func(rec *record) bool { return kept[rec.kind.noun] })
}

var organizationKind = &kind{kindSpec: kindSpec{noun: "organization"}}

// hierarchy returns the organizations, clouds and folders whose roles are inherited by the chosen folders' resources.
func (r *Reader) hierarchy() []*record {
	above, _ := r.records(clouds.kind)
	if len(above) == 0 {
		return r.chosen
	}
	organizations, _ := r.parents(members.kind)
	for _, org := range organizations {
		org.kind, org.method = organizationKind, organization.OrganizationService_ListAccessBindings_FullMethodName
	}
	return slices.Concat(organizations, above, r.chosen)
}

// subjectName returns the name for an id. A caller limited to some folders is not given the id of an account that may be in another folder.
func (r *Reader) subjectName(id, subjectType, nearFolderID string) string {
	maybeAccount := subjectType == "" || subjectType == "serviceAccount"
	var found *record
	if maybeAccount {
		found = r.lookup(serviceAccounts.kind, id, nearFolderID)
	}
	if found == nil && subjectType != "serviceAccount" && subjectType != "system" {
		found = r.lookup(members.kind, id, "")
	}
	switch {
	case found != nil:
		return found.Title()
	case maybeAccount && (r.call.Scope.Restricted() || !r.may(serviceAccounts.kind)):
		return notVisible
	}
	return id
}

var subjectTypes = map[string]string{
	"userAccount": "user", "federatedUser": "federated", "serviceAccount": "service_account", "group": "group", "system": "system",
}

func (r *Reader) grantHolder(g grant) string {
	return r.subjectName(g.SubjectID, g.SubjectType, g.on.FolderID)
}

// kindAndName names a resource with its kind.
func (r *Reader) kindAndName(rec *record) string {
	if rec.kind == organizationKind {
		return rec.kind.noun
	}
	return rec.kind.noun + " " + r.displayName(rec)
}

type accessInput struct {
	Subject  string  `json:"subject" desc:"user, group or service account"`
	Resource string  `json:"resource" desc:"id or name"`
	Role     op.List `json:"role"`
	folderArgs
	queryArgs
}

func listAccess(r *Reader, in accessInput) (*op.Reply, error) {
	head := &op.Reply{}
	parents, err := r.resourcesToCheck(in, head)
	if err != nil {
		return nil, err
	}
	r.requireReadsIn(parents)
	grants := r.grantsOn(parents)
	if err := r.Err(); err != nil {
		return nil, err
	}
	grantPath := func(grant) string { return "" }
	if in.Subject != "" {
		subject, err := r.subject(in.Subject, grants)
		if err != nil {
			return nil, err
		}
		head.Fact("subject", op.Text(subject.Title()))
		grantPath = r.grantPathOf(subject)
		grants = lists.Filter(grants, func(g grant) bool { return grantPath(g) != "" })
	}
	if grants, err = r.withRoles(grants, in.Role); err != nil {
		return nil, err
	}
	if len(in.Role) > 0 {
		special := slices.ContainsFunc(in.Role, func(role string) bool {
			_, level := splitRole(strings.ToLower(role))
			return level < 0 && !strings.HasSuffix(role, ".owner")
		})
		head.Note("Stronger roles are included%s.", textIf(special, ": owners and admins. Others, such as editor, may also give that role's rights"))
	}
	show := func(subject, subjectType, role, on, via, folder string) fields {
		holder := fields{text("subject", subject), text("type", subjectType)}
		if in.Subject != "" {
			holder = lists.Map(holder, field.detail)
		}
		return append(holder, text("role", role), text("on", on), text("via", via), text("folder", folder).detail())
	}
	rows := lists.Map(grants, func(g grant) *record {
		return newRow(g.on.Resource, show(r.grantHolder(g), cmp.Or(subjectTypes[g.SubjectType], g.SubjectType), g.Role, r.kindAndName(g.on), grantPath(g), r.FolderName(g.on.FolderID)))
	})
	return r.listRows(rowList{
		noun: "grant", table: "grants", declared: show("", "", "", "", "", ""), values: map[string][]string{"type": slices.Collect(maps.Values(subjectTypes))},
	}, rows, in.queryArgs, head, func([]*record) {})
}

// resourcesToCheck returns the resources whose access bindings have to be read.
func (r *Reader) resourcesToCheck(in accessInput, reply *op.Reply) ([]*record, error) {
	const inherited = "A role on an organization, cloud or folder holds for all inside it."
	switch {
	case in.Resource != "":
		rec, err := r.resolveOne("resource", "resource", in.Resource, r.search(in.Resource, append([]*kind{clouds.kind}, folderKinds()...)))
		if err != nil {
			return nil, err
		}
		reply.Note("%s", inherited+textIf(rec.kind == Buckets.kind, " Not checked: its ACL, policy and anonymous access; infra_get shows if it is public."))
		if rec.kind == clouds.kind {
			inside := &Reader{r.callState, lists.Filter(r.chosen, func(f *record) bool { return f.item.(*folderItem).CloudID == rec.ID })}
			return lists.Filter(inside.hierarchy(), func(parent *record) bool { return parent.kind != folders.kind }), nil
		}
		return slices.Compact(append((&Reader{r.callState, []*record{r.folder(rec.FolderID)}}).hierarchy(), rec)), nil
	case in.Subject != "":
		reply.Note(inherited + " Not checked: folders that are not connected, billing accounts, bucket ACLs and policies, service accounts that it can act as.")
		reply.Note("%s", UnreadServicesNote)
		inside := lists.Filter(r.readKinds(folderKinds()), func(rec *record) bool { return rec.kind != folders.kind })
		return slices.Concat(r.hierarchy(), r.withinReadLimit(withMethod(listBindings, inside))), nil
	}
	reply.Note(inherited + " Roles on single resources are shown when resource or subject is given.")
	return r.hierarchy(), nil
}

// subject resolves a person, group or service account, or a holder of the grants that is known only by id.
func (r *Reader) subject(given string, grants []grant) (*record, error) {
	known := r.Everywhere().readKinds([]*kind{members.kind, serviceAccounts.kind})
	for _, g := range grants {
		if g.SubjectID == given && r.grantHolder(g) == given {
			return &record{Resource: &Resource{ID: given}}, nil
		}
	}
	return r.resolveOne("subject", "subject", given, known)
}

// grantPathOf returns a function that says how a grant applies to the subject, such as through a group. It returns "" if it does not apply.
func (r *Reader) grantPathOf(subject *record) func(grant) string {
	paths := map[string]string{}
	all, _ := members.All(r)
	for _, group := range all {
		if slices.Contains(group.MemberIDs, subject.ID) {
			paths[group.ID] = "group " + group.Title()
		}
	}
	paths[subject.ID] = "direct"
	person, _ := subject.item.(*member)
	return func(g grant) string {
		switch {
		case paths[g.SubjectID] != "":
			return paths[g.SubjectID]
		case g.isPublic():
			return g.SubjectID
		case person != nil && person.Type != "group" && g.SubjectID == "group:organization:"+subject.parent.ID+":users":
			return "all members"
		case person != nil && g.SubjectID == "group:federation:"+person.FederationID+":users":
			return "its federation"
		case person != nil && person.Type == "user" && strings.HasPrefix(g.SubjectID, "group:userpool:"):
			return "a user pool, if it is in that one"
		}
		return ""
	}
}

// withRoles keeps the grants of the wanted roles and of stronger ones. A role that nobody holds gives no rows, and one that does not exist is an error.
func (r *Reader) withRoles(grants []grant, wanted op.List) ([]grant, error) {
	for _, role := range wanted {
		if slices.ContainsFunc(grants, func(g grant) bool { return strings.EqualFold(g.Role, role) }) {
			continue
		}
		existing, complete := r.recordsUnchecked(roles.kind)
		if names := lists.Map(existing, (*record).Title); complete && !containsFold(names, role) {
			return nil, op.Errorf(op.NotFound, "no such role").WithHint("%s", nearestHint("role", role, names))
		}
	}
	return lists.Filter(grants, func(g grant) bool { return len(wanted) == 0 || slices.ContainsFunc(wanted, g.includes) }), nil
}

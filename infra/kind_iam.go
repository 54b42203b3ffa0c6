package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/iam/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/iam/v1/awscompatibility"
	organization "github.com/yandex-cloud/go-genproto/yandex/cloud/organizationmanager/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
	"yclens/internal/yc"
)

// A member is a person or a group of the organization.
type member struct {
	Resource
	Type, FullName, FederationID string
	GroupIDs                     []string `json:",omitempty"`
	// MemberIDs is set for a group, and can hold service accounts.
	MemberIDs []string  `json:",omitempty"`
	SignedIn  time.Time `json:",omitzero"`
}

const signInNote = "The cloud gives the last sign-in only for federated users."

// lacksSignIn is true of a person who signs in with a Yandex ID or a user pool, and so may have left unnoticed.
func (m *member) lacksSignIn() bool { return m.Type == "user" && m.SignedIn.IsZero() }

var members = declare(kindSpec{
	noun: "member", op: "iam_users", scope: inOrganization, aliases: []string{"user"}, note: signInNote,
	values: map[string][]string{"type": {"user", "federated", "invitee", "group"}},
	list: listOperation[struct {
		globalArgs
		Type   op.List `json:"type" enum:"user,federated,invitee,group"`
		Groups op.List `json:"groups" desc:"only members of these"`
	}]("List the organization's people and groups, with membership and last sign-in. For their roles, use iam_access."),
}, func(m *member) fields {
	login, _, isEmail := strings.Cut(m.Name, "@")
	return fields{
		text("type", m.Type), text("full_name", m.FullName).identifying(), ref("groups", memberKind, m.GroupIDs...),
		text("login", textIf(isEmail, login)).identifying().detail(),
		number("members", int64(len(m.MemberIDs))), age("signed_in", m.SignedIn),
	}
}, customSource(organization.UserService_ListMembers_FullMethodName, loadMembers))

func loadMembers(ctx context.Context, cloud Cloud, org *record) ([]member, error) {
	users, err := yc.ListOf[*organization.ListMembersResponse_OrganizationUser](ctx, cloud, organization.UserService_ListMembers_FullMethodName, org.ID)
	if err != nil {
		return nil, err
	}
	found, err := yc.ListOf[*organization.Group](ctx, cloud, organization.GroupService_List_FullMethodName, org.ID)
	groups := convertAll(found, func(*organization.Group) member { return member{Type: "group"} })
	errs := make([]error, len(groups))
	parallel.Each(len(groups), func(i int) {
		var inGroup []*organization.GroupMember
		inGroup, errs[i] = yc.ListOf[*organization.GroupMember](ctx, cloud, organization.GroupService_ListMembers_FullMethodName, groups[i].ID)
		groups[i].MemberIDs = lists.Map(inGroup, (*organization.GroupMember).GetSubjectId)
	})
	groupsOf := map[string][]string{}
	for _, group := range groups {
		for _, id := range group.MemberIDs {
			groupsOf[id] = append(groupsOf[id], group.ID)
		}
	}
	people := lists.Map(users, func(user *organization.ListMembersResponse_OrganizationUser) member {
		claims := user.GetSubjectClaims()
		return member{
			Resource:     Resource{ID: claims.GetSub(), Name: cmp.Or(claims.GetEmail(), claims.GetPreferredUsername(), claims.GetName())},
			Type:         cmp.Or(textIf(enumText(claims.GetSubType()) == "invitee", "invitee"), textIf(claims.GetFederation() != nil, "federated"), "user"),
			FederationID: claims.GetFederation().GetId(),
			FullName:     claims.GetName(), GroupIDs: groupsOf[claims.GetSub()], SignedIn: timeOf(claims.GetLastAuthenticatedAt()),
		}
	})
	return slices.Concat(people, groups), cmp.Or(err, cmp.Or(errs...))
}

type serviceAccount struct {
	Resource
	SignedIn time.Time `json:",omitzero" volatile:"true"`
}

var serviceAccounts = declare(kindSpec{
	noun: "service_account", op: "iam_service_accounts", aliases: []string{"sa"}, idPrefixes: []string{"aje"}, readOrder: commonOrder + 5,
	list: listOperation[labelArgs]("List service accounts and when each last signed in. For their roles, use iam_access."),
}, func(a *serviceAccount) fields {
	return fields{age("signed_in", a.SignedIn)}
}, listSource(iam.ServiceAccountService_List_FullMethodName, func(m *iam.ServiceAccount) serviceAccount {
	return serviceAccount{SignedIn: timeOf(m.GetLastAuthenticatedAt())}
}))

type accountKey struct {
	Resource
	Type          string
	Used, Expires time.Time `json:",omitzero"`
}

// idleFor is how long the key has gone unused, counting from its creation if it never was.
func (k *accountKey) idleFor(now time.Time) time.Duration { return now.Sub(cmp.Or(k.Used, k.Created)) }

var keys = declare(kindSpec{
	noun: "key", op: "iam_keys", parent: serviceAccounts.kind, values: map[string][]string{"type": {"authorized", "api", "static"}},
	order: func(a, b *record) int { return newestFirst(b, a) },
	list:  listOperation[keysInput]("List keys of service accounts, oldest first: type, age, last use. Never the secret."),
}, func(k *accountKey) fields {
	return fields{text("type", k.Type), createdAge(k.Resource), ageOrNever("used", k.Used), age("expires", k.Expires)}
}, listSource(iam.KeyService_List_FullMethodName, func(m *iam.Key) accountKey {
	return accountKey{Type: "authorized", Used: timeOf(m.GetLastUsedAt())}
}),
	listSource(iam.ApiKeyService_List_FullMethodName, func(m *iam.ApiKey) accountKey {
		return accountKey{Type: "api", Used: timeOf(m.GetLastUsedAt()), Expires: timeOf(m.GetExpiresAt())}
	}),
	listSource(awscompatibility.AccessKeyService_List_FullMethodName, func(m *awscompatibility.AccessKey) accountKey {
		return accountKey{Type: "static", Used: timeOf(m.GetLastUsedAt())}
	}))

type keysInput struct {
	folderArgs
	Account       op.List `json:"account" role:"parent"`
	Type          op.List `json:"type" enum:"authorized,api,static"`
	OlderThanDays int     `json:"older_than_days" role:"custom" max:"36500"`
	UnusedDays    int     `json:"unused_days" role:"custom" max:"36500"`
	queryArgs
}

func (in keysInput) filter(r *Reader, records []*record, _ *op.Reply) ([]*record, error) {
	now := r.call.Started
	return lists.Filter(records, func(rec *record) bool {
		return (in.OlderThanDays == 0 || now.Sub(rec.Created) >= inDays(in.OlderThanDays)) &&
			(in.UnusedDays == 0 || rec.item.(*accountKey).idleFor(now) >= inDays(in.UnusedDays))
	}), nil
}

type iamRole struct {
	Resource
	// Purpose is the provider's text, not a user's.
	Purpose string
}

var roles = declare(kindSpec{
	noun: "role", op: "iam_roles", lifetime: time.Hour, scope: inAnyScope,
	list: listOperation[globalArgs]("List the IAM roles that exist. For who holds one, use iam_access."),
}, func(r *iamRole) fields {
	return fields{text("purpose", r.Purpose)}
}, listSource(iam.RoleService_List_FullMethodName, func(m *iam.Role) iamRole { return iamRole{Purpose: op.Shorten(m.GetDescription(), 120)} }))

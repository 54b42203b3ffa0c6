package tools

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"yclens/policy"
	"yclens/server/client"
)

// Conversation is the operations that one conversation used.
type Conversation []string

// taskConversations makes each task a conversation that uses the first known tool it expects.
func taskConversations(tasks []Task, known []string) (conversations []Conversation) {
	for _, task := range tasks {
		if i := slices.IndexFunc(task.Expect, func(name string) bool { return slices.Contains(known, name) }); i >= 0 {
			conversations = append(conversations, Conversation{task.Expect[i]})
		}
	}
	return conversations
}

const (
	auditPage  = 1000
	maxRecords = 100_000
	// Calls that name no conversation are one until their caller is silent for this long.
	conversationGap = 15 * time.Minute
)

// AuditedConversations reads the answered calls since a time from a server's audit, the latest 100,000 at most.
func AuditedConversations(ctx context.Context, server client.Client, since time.Time) ([]Conversation, error) {
	var records []policy.AuditRecord
	query := url.Values{"outcome": {policy.OutcomeOK}, "limit": {strconv.Itoa(auditPage)}}
	for len(records) < maxRecords {
		page, err := client.Fetch[struct{ Records []policy.AuditRecord }](ctx, server, http.MethodGet, "/v1/admin/audit?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		recent := slices.DeleteFunc(page.Records, func(r policy.AuditRecord) bool { return r.Time.Before(since) })
		if records = append(records, recent...); len(recent) < auditPage {
			break
		}
		query.Set("before", recent[auditPage-1].Time.Format(time.RFC3339Nano))
	}
	return conversationsOf(records), nil
}

// conversationsOf groups records, which come newest first.
func conversationsOf(records []policy.AuditRecord) (conversations []Conversation) {
	type caller struct{ token, user, conversation string }
	type open struct {
		at       int
		earliest time.Time
	}
	current := map[caller]open{}
	for _, r := range records {
		if strings.HasPrefix(r.Conversation, benchConversation) {
			continue
		}
		who := caller{r.TokenID, r.User, r.Conversation}
		c, ok := current[who]
		if !ok || r.Conversation == "" && c.earliest.Sub(r.Time) > conversationGap {
			c.at, conversations = len(conversations), append(conversations, nil)
		}
		current[who] = open{c.at, r.Time}
		if !slices.Contains(conversations[c.at], r.Operation) {
			conversations[c.at] = append(conversations[c.at], r.Operation)
		}
	}
	return conversations
}

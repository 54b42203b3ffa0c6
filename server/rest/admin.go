package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"yclens/cache"
	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/state"
)

// Admin is what the admin routes read and change.
type Admin struct {
	Cache *cache.Cache
	State *state.Store
	Audit *state.Audit
}

func (s *server) adminOnly(handle handler) handler {
	return func(c *gin.Context, caller *policy.Caller) error {
		if !caller.IsAdmin() {
			return policy.ErrNotAdmin
		}
		return handle(c, caller)
	}
}

// CacheReport is this replica's statistics, and the lifetimes of all replicas.
type CacheReport struct {
	cache.Stats
	// Lifetimes has the default, each service, and each operation that has its own.
	Lifetimes []Lifetime `json:"lifetimes"`
}

// Lifetime is how long the entries under a name are served.
type Lifetime struct {
	Name   string       `json:"name"`
	TTL    string       `json:"ttl"`
	Origin cache.Origin `json:"origin"`
}

func (s *server) lifetime(name string) Lifetime {
	ttl, origin := s.Admin.Cache.Lifetime(name)
	return Lifetime{Name: name, TTL: ttl.String(), Origin: origin}
}

// cacheNames returns the built-in services and operations; nothing else is cached.
func (s *server) cacheNames() (names []string) {
	for _, o := range s.Gateway.Operations() {
		if o.Risk != op.RiskExternal {
			names = append(names, o.Service.Name, o.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *server) cacheStats(c *gin.Context, _ *policy.Caller) error {
	report := CacheReport{Stats: s.Admin.Cache.Stats(), Lifetimes: []Lifetime{s.lifetime(cache.Default)}}
	for _, name := range s.cacheNames() {
		own, service := s.lifetime(name), s.lifetime(op.ServiceOf(name))
		if name == service.Name || own.TTL != service.TTL || own.Origin != service.Origin {
			report.Lifetimes = append(report.Lifetimes, own)
		}
	}
	return respond(c, report)
}

// changeCache checks a name, which may also be wildcard, then makes and audits a change.
func (s *server) changeCache(
	c *gin.Context, caller *policy.Caller, name, wildcard string, args json.RawMessage, change func(context.Context, string) error,
) error {
	if names := append(s.cacheNames(), wildcard); !slices.Contains(names, name) {
		return op.Errorf(op.NotFound, "%q is no service or operation", op.Shorten(name, 60)).
			WithHint("The nearest are %s.", op.Candidates(name, names))
	}
	return s.Gateway.Record(caller, action(c), args, change(c.Request.Context(), name))
}

type ttlBody struct {
	TTL string `json:"ttl" required:"true"`
}

func (s *server) setTTL(c *gin.Context, caller *policy.Caller) error {
	body, args, err := bind[ttlBody](c)
	if err != nil {
		return err
	}
	ttl, err := time.ParseDuration(body.TTL)
	if err == nil {
		err = cache.CheckLifetime(ttl)
	}
	if err != nil {
		return op.Invalid("ttl cannot be %q", op.Shorten(body.TTL, 40)).WithHint("Give a duration such as 30s, 5m or 2h, up to 168h; 0 turns caching off.")
	}
	return s.changeLifetime(c, caller, args, func(ctx context.Context, name string) error {
		return s.Admin.State.SetLifetime(ctx, name, ttl)
	})
}

func (s *server) resetTTL(c *gin.Context, caller *policy.Caller) error {
	return s.changeLifetime(c, caller, nil, s.Admin.State.ResetLifetime)
}

func (s *server) changeLifetime(c *gin.Context, caller *policy.Caller, args json.RawMessage, change func(context.Context, string) error) error {
	if err := s.changeCache(c, caller, c.Param("name"), cache.Default, args, change); err != nil {
		return err
	}
	return respond(c, s.lifetime(c.Param("name")))
}

// Purge names a service or an operation whose entries are dropped, or "*" for all.
type Purge struct {
	Name string `json:"name"`
}

func (s *server) purge(c *gin.Context, caller *policy.Caller) error {
	purge, args, err := bind[Purge](c)
	if err != nil {
		return err
	}
	purge.Name = cmp.Or(purge.Name, cache.Everything)
	if err := s.changeCache(c, caller, purge.Name, cache.Everything, args, s.Admin.State.Purge); err != nil {
		return err
	}
	return respond(c, purge)
}

// AuditList is audit records, newest first.
type AuditList struct {
	Records []policy.AuditRecord `json:"records"`
}

type auditQuery struct {
	CallID       string `json:"call_id"`
	Token        string `json:"token"`
	User         string `json:"user"`
	Conversation string `json:"conversation"`
	Operation    string `json:"operation"`
	Outcome      string `json:"outcome"`
	Before       string `json:"before"`
	Limit        int    `json:"limit" max:"1000"`
}

// audit also lets any caller look up a call of its own, to prove that an answer came from it.
func (s *server) audit(c *gin.Context, caller *policy.Caller) error {
	query, err := bindQuery[auditQuery](c)
	if err != nil {
		return err
	}
	filter := state.AuditFilter{
		CallID: query.CallID, Token: query.Token, User: query.User, Conversation: query.Conversation,
		Operation: query.Operation, Outcome: query.Outcome, Limit: query.Limit,
	}
	if query.Before != "" {
		if filter.Before, err = time.Parse(time.RFC3339, query.Before); err != nil {
			return op.Invalid("before must be an RFC 3339 time")
		}
	}
	if !caller.IsAdmin() {
		if query.CallID == "" {
			return policy.ErrNotAdmin.WithHint("Give call_id to look up a call of your own.")
		}
		filter.TokenID, filter.User = caller.TokenID(), caller.User
	}
	records, err := s.Admin.Audit.Find(c.Request.Context(), filter)
	if err != nil {
		return err
	}
	if query.CallID != "" && len(records) == 0 {
		return op.Errorf(op.NotFound, "the audit has no such call").WithHint("Check the call id.")
	}
	return respond(c, AuditList{append([]policy.AuditRecord{}, records...)})
}

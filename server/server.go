// Package server is the application: it reads the settings, wires the domains to the call path, and serves them.
package server

import (
	"cmp"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"

	"yclens/finops"
	"yclens/infra"
	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/config"
	"yclens/server/connected"
	"yclens/server/gateway"
	"yclens/server/metrics"
)

// release is set by the linker in a release build.
var release string

// Version returns the program's version.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && release == "" {
		return build.Main.Version
	}
	return release
}

// Options is what a program can add to the config file. The zero value adds nothing.
type Options struct {
	// LocalCloud is a cloud on this machine, which replaces the config's cloud section.
	LocalCloud *config.Cloud
	// DataCatalogURL replaces the address of the hosted Data Catalog server.
	DataCatalogURL string
	// Connected applies if the config has no such section.
	Connected connected.Config
	// Costs applies if the config has no such section.
	Costs finops.Config
	// Roles apply unless the config has a role of the same name.
	Roles map[string]policy.Role
	// Tokens are generated in addition to admin and assistant.
	Tokens []policy.Grant
	// Notice is added to every reply.
	Notice string
}

// Server is the parts of one process, wired together.
type Server struct {
	Settings  Settings
	Stores    *Stores
	Tokens    *Tokens
	Gateway   *gateway.Gateway
	Connected *connected.Services

	cloud   cloud
	policy  policyLoader
	metrics *metrics.Metrics
	// url is empty until this process serves.
	url     string
	closers closers
}

// Open wires a server. It makes no connection and starts nothing, so it is cheap enough for every command.
func Open(settings Settings, options Options) (_ *Server, err error) {
	settings.Cloud = *cmp.Or(options.LocalCloud, &settings.Cloud)
	if settings.Connected == nil {
		settings.Connected = options.Connected
	}
	s := &Server{Settings: settings, metrics: metrics.New()}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if s.Stores, err = openStores(settings, &s.closers); err != nil {
		return nil, err
	}
	if s.cloud, err = openCloud(settings.Cloud, s.Stores.redis, &s.closers); err != nil {
		return nil, err
	}
	s.cloud.estate = s.cloud.estate.WithMemory(infra.Memory{Store: s.Stores.Past, Trails: s.Stores.Trails, Config: settings.History, Rate: settings.Cloud.Client.Rate})
	if s.Tokens, err = openTokens(settings.Dir, s.Stores.state, options.Tokens); err != nil {
		return nil, err
	}
	s.Gateway = gateway.New(gateway.Options{
		Cache: s.Stores.cache, Issued: s.Tokens.findIssued, Budgets: policy.Budgets{Counter: s.Stores.counter},
		Confirmations: s.Stores.confirmations, Audit: s.Stores.auditLog, Log: slog.Default(), Observe: s.metrics.Observe,
		Services: Services, Timeout: settings.Server.CallTimeout, CostsAsOf: settings.costsAsOf, Notice: options.Notice,
		DataFlows: s.dataFlows(s.cloud.client.Configured() && options.LocalCloud == nil),
	})
	s.Stores.confirmations.URL = s.approvalURL
	costConfig := &finops.LiveConfig{}
	builtin := builtinOperations(settings, s.Stores, s.cloud, costConfig, options.DataCatalogURL)
	s.Stores.cache.Declare(builtin)
	s.Gateway.SetOperations(builtin)
	s.Connected, err = connected.New(settings.Connected, func(external []*op.Operation) {
		s.Gateway.SetOperations(slices.Concat(builtin, external))
	})
	if err != nil {
		return nil, err
	}
	s.metrics.Flag("yclens_policy_current", "Whether the config file on disk is the one in force.", s.Gateway.PolicyIsCurrent)
	if s.Stores.redis != nil {
		s.metrics.Flag("yclens_redis_up", "Whether Redis answers.", func() bool { return s.Stores.cache.Stats().Redis == "up" })
	}
	s.policy = policyLoader{s.Gateway, costConfig, policy.Names{Connected: settings.Connected.Prefixes()}, s.Tokens.generated, options.Roles, options.Costs}
	for _, operation := range builtin {
		s.policy.names.Operations = append(s.policy.names.Operations, operation.Name)
	}
	if err := s.policy.apply(settings.Config); err != nil {
		return nil, err
	}
	return s, nil
}

// closers holds what to close, in the order of opening.
type closers []func() error

func (c *closers) add(closer func() error) { *c = append(*c, closer) }

// Close releases what Open took.
func (s *Server) Close() {
	for _, closer := range slices.Backward(s.closers) {
		if err := closer(); err != nil {
			slog.Warn("closing", "cause", err)
		}
	}
}

func (s *Server) approvalURL(id string) string {
	base := cmp.Or(s.Settings.Server.PublicURL, s.url)
	if base == "" {
		access, _ := s.Settings.Dir.RunningServer()
		base = cmp.Or(access.URL, "http://"+s.Settings.Server.Listen)
	}
	return strings.TrimRight(base, "/") + "/#approvals/" + id
}

// dataFlows lists where this server sends data. Any caller may read the list, so it names no host or service.
func (s *Server) dataFlows(readsYandexCloud bool) (flows []policy.DataFlow) {
	add := func(applies bool, to, what string) {
		if applies {
			flows = append(flows, policy.DataFlow{To: to, What: what})
		}
	}
	add(true, "The assistant and its model provider", "Tool definitions, and the replies to its calls.")
	add(readsYandexCloud, "Yandex Cloud", "Read requests: ids, filters and Data Catalog queries.")
	add(len(s.Settings.Connected) > 0, "Connected services", "The arguments of calls to their own tools.")
	add(true, "The data directory", "Generated tokens, the documentation index, and the audit on its way to ClickHouse.")
	clickHouse := "The ClickHouse server"
	if s.Stores.DB.Embedded() {
		clickHouse = "ClickHouse, embedded on this machine"
	}
	add(true, clickHouse, "Billing rows, the past of the estate, audit trail events, hashes of issued tokens, and the audit with each call's arguments.")
	add(s.Stores.redis != nil, "Redis", "Cached listings and replies, call counters, and confirmations with their arguments.")
	return flows
}

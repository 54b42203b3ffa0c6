package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"

	"yclens/cache"
	"yclens/docsearch"
	"yclens/finops/follow"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/infra"
	"yclens/internal/op"
	"yclens/internal/yc"
	"yclens/policy"
	"yclens/server/config"
	"yclens/server/connected"
)

// Status is the outcome of one of doctor's checks.
type Status string

const (
	StatusOK   Status = "ok"
	StatusOff  Status = "off" // not configured, which is not a failure
	StatusWarn Status = "warn"
	StatusFail Status = "fail"
)

// Finding is one line of doctor's report.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// ConfigFailure is the finding for a server that could not be opened.
func ConfigFailure(err error) Finding {
	return Finding{"config", StatusFail, explain(err), "Correct this and run doctor again; nothing else was checked. docs/configuration.md lists every key."}
}

// Diagnose checks everything that the settings name, and reports the findings of each check as soon as it ends.
func (s *Server) Diagnose(ctx context.Context, report func([]Finding)) {
	report(checkConfig(s.Settings.configPath))
	report(checkTLS(s.Settings.Server))
	report(checkDisk(s.Stores.auditLog))
	report(checkClickHouse(ctx, s.Stores, s.Settings.Billing.Source != ""))
	report(checkRedis(ctx, s.Stores.redis))
	report(checkCloud(ctx, s.cloud, s.Settings.Cloud.Scope, s.offers))
	report(checkExport(ctx, s.Stores, s.Settings.Billing))
	report(checkTrails(ctx, s.Settings.Trails))
	report(checkDocs(s.Stores.Docs, s.Settings.Dir.Path("docs")))
	report(checkConnected(ctx, s.Connected, s.Settings.Connected))
}

const checkTimeout = 30 * time.Second

// explain returns an error on one line, with its cause, which a reply would only log.
func explain(err error) string {
	text := err.Error()
	if failure, known := errors.AsType[*op.Error](err); known && failure.Cause != nil && !strings.Contains(text, failure.Cause.Error()) {
		text += ": " + failure.Cause.Error()
	}
	return strings.Join(strings.Fields(text), " ")
}

// single returns a list of one finding.
func single(check string, status Status, detail, fix string) []Finding {
	return []Finding{{check, status, detail, fix}}
}

func checkConfig(path string) []Finding {
	if path == "" {
		return single("config", StatusOff, "there is no file, so the defaults apply", "yclens init writes one.")
	}
	return single("config", StatusOK, path, "")
}

func checkDisk(audit *policy.AuditLog) []Finding {
	if err := audit.Check(); err != nil {
		return single("disk", StatusFail, explain(err), "Free some space in the data directory, or correct its permissions. Until then, no call is answered.")
	}
	return single("disk", StatusOK, "the audit can be written", "")
}

func checkTLS(c config.Server) []Finding {
	if c.TLSCertFile == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(c.TLSCertFile, c.TLSKeyFile)
	if err != nil {
		return single("tls", StatusFail, explain(err), "Point server.tls_cert_file and server.tls_key_file at a PEM certificate and its key.")
	}
	const renew = "Renew the certificate and restart the server."
	detail := "the certificate's last day is " + pair.Leaf.NotAfter.Format(time.DateOnly)
	switch left := time.Until(pair.Leaf.NotAfter); {
	case left < 0:
		return single("tls", StatusFail, detail, renew)
	case left < 14*24*time.Hour:
		return single("tls", StatusWarn, detail, renew)
	}
	return single("tls", StatusOK, detail, "")
}

func checkClickHouse(ctx context.Context, stores *Stores, followed bool) []Finding {
	fix := "Check clickhouse.dsn, password_file and ca_file, that every host is up, and that the user may create tables."
	timeout := checkTimeout
	if stores.DB.Embedded() {
		fix = "Check the data directory's free space and permissions, or use a ClickHouse server with --clickhouse DSN."
		timeout = time.Hour // the engine is downloaded at its first start
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	snapshot, err := stores.Billing.Snapshot(ctx)
	if err != nil {
		return single("clickhouse", StatusFail, explain(err), fix)
	}
	now := time.Now()
	return []Finding{
		{"clickhouse", StatusOK, stores.DB.Location(), ""},
		checkBillingAge(snapshot.Span(), followed, snapshot.Stalled(now), period.Today(now)),
		checkBillingRows(ctx, snapshot),
	}
}

func checkBillingAge(loaded period.Period, followed bool, stalled string, today period.Day) Finding {
	const check = "billing data"
	fix := "Load an export with yclens billing import, or set billing.source to follow one."
	if followed {
		fix = "Run yclens billing sync, which names any file that it refuses, and keep yclens serve running. " +
			"If no file is new, check the export in the cloud's Billing section."
		if stalled != "" {
			return Finding{check, StatusFail, stalled, fix}
		}
	}
	if loaded.Empty() && followed {
		return Finding{check, StatusWarn, "nothing is loaded yet", fix}
	}
	if loaded.Empty() {
		return Finding{check, StatusOff, "nothing is loaded", fix}
	}
	first, last := loaded.From, loaded.To
	if age := today - last; age > 1 {
		return Finding{check, StatusWarn, fmt.Sprintf("it ends on %s, %d days ago", last, int(age)), fix}
	}
	return Finding{check, StatusOK, fmt.Sprintf("%s..%s", first, last), ""}
}

// checkBillingRows reads every stored billing row, and lists the days that are damaged or have rows that do not count.
func checkBillingRows(ctx context.Context, snapshot *store.Snapshot) Finding {
	const check = "billing rows"
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Hour) // it takes as long as the store is large
	defer cancel()
	damaged, err := snapshot.Damage(ctx, true)
	if err != nil {
		return Finding{check, StatusFail, explain(err), "Run yclens doctor again; if it still fails, restore a backup or load the exports into a new data directory."}
	}
	if len(damaged) > 0 {
		return Finding{check, StatusFail, "damaged: " + describeDays(damaged), "Import or sync those days again; that repairs them."}
	}
	if doubtful := snapshot.Doubtful(); len(doubtful) > 0 {
		return Finding{check, StatusWarn, "exports disagree about " + describeDays(doubtful),
			"Import the files of those days again to see why. Then import or sync the right ones with --replace, or use billing forget."}
	}
	return Finding{check, StatusOK, "all are there", ""}
}

func describeDays(found []store.AccountDays) string {
	byAccount := map[string][]period.Day{}
	for _, f := range found {
		byAccount[f.Account] = append(byAccount[f.Account], f.Days...)
	}
	var parts []string
	for _, account := range slices.Sorted(maps.Keys(byAccount)) {
		parts = append(parts, fmt.Sprintf("%s of account %s", period.FormatDays(byAccount[account]), op.Printable(account)))
	}
	return strings.Join(parts, "; ")
}

func checkRedis(ctx context.Context, redis *cache.Redis) []Finding {
	if redis == nil {
		return single("redis", StatusOff, "the cache is in memory, which suits one replica", "")
	}
	if err := redis.Ping(ctx); err != nil {
		return single("redis", StatusFail, explain(err), "Check redis.url, password_file and ca_file, and that Redis is up. Until then, nothing can be confirmed.")
	}
	return single("redis", StatusOK, "it answers", "")
}

func checkCloud(ctx context.Context, cloud cloud, scope infra.Config, offers func(operation string) bool) []Finding {
	const credentials = "Set cloud.key_file to a service account's current authorized key, or cloud.instance_account on a VM that has an account."
	connected := len(scope.Folders)+len(scope.Clouds) > 0
	switch {
	case !cloud.client.Configured() && connected:
		return single("credentials", StatusFail, "folders are connected, but there is no credential to read them with", credentials)
	case !cloud.client.Configured():
		return single("credentials", StatusOff, "there are none, so the cloud is not read", credentials)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*checkTimeout) // every kind is listed in every folder, within the cloud's rate limit
	defer cancel()
	// Any read tests the credential, because even a denial shows that the cloud knows the account.
	switch _, err := compute.NewZoneServiceClient(cloud.client).List(ctx, &compute.ListZonesRequest{}); {
	case errors.Is(err, yc.ErrBadCredentials):
		return single("credentials", StatusFail, explain(err), credentials)
	case err != nil && op.CodeOf(err) != op.UpstreamDenied:
		return single("credentials", StatusFail, "they could not be tried: "+explain(err), "Check that cloud.endpoint can be reached. "+credentials)
	}
	found := single("credentials", StatusOK, "the cloud accepts them", "")
	if !connected {
		return append(found, Finding{"roles", StatusWarn, "no folder is connected, so nothing can be read", "Put ids in cloud.folders or cloud.clouds."})
	}
	return append(found, checkRoles(ctx, cloud.estate, offers)...)
}

func checkRoles(ctx context.Context, estate *infra.Estate, offers func(operation string) bool) (found []Finding) {
	missing, err := estate.MissingRoles(ctx)
	for _, role := range missing {
		if !slices.ContainsFunc(role.Operations, offers) {
			found = append(found, Finding{"roles", StatusOff, role.Role + " is missing, and the policy offers none of its operations", ""})
			continue
		}
		found = append(found, Finding{
			"roles", StatusFail, fmt.Sprintf("%s is missing; it is needed for %s", role.Role, strings.Join(role.Operations, ", ")),
			fmt.Sprintf("Give the service account %s on %s, or list those operations in policy.unpublished.", role.Role, strings.Join(role.On, ", ")),
		})
	}
	if err != nil {
		found = append(found, Finding{
			"roles", StatusFail, "not all could be checked: " + explain(err),
			"Check the credential, the ids in cloud.folders and cloud.clouds, and that cloud.endpoint can be reached.",
		})
	}
	if len(found) == 0 {
		return single("roles", StatusOK, "every kind of resource can be listed", "")
	}
	return found
}

// offers reports whether the policy lets anyone call an operation.
func (s *Server) offers(operation string) bool {
	admin, err := s.Gateway.Identify(policy.Credentials{Secret: s.Tokens.Secrets[policy.RoleAdmin], Via: "cli"}, "doctor")
	return err != nil || s.Gateway.View(admin).Operations[operation].Mode != policy.Deny
}

func checkExport(ctx context.Context, stores *Stores, c follow.Config) []Finding {
	const check = "billing export"
	if c.Source == "" {
		return single(check, StatusOff, "none is followed", "Set billing.source to the export's bucket or folder.")
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	files := 0
	follower, err := stores.BillingFollower(c)
	if err == nil {
		files, err = follower.Check(ctx)
	}
	switch {
	case err != nil:
		return single(check, StatusFail, explain(err), "Check billing.source. A bucket needs access_key_id and secret_key_file of an account with storage.viewer on it.")
	case files == 0:
		return single(check, StatusFail, c.Source+" has no files", "Check the prefix, and that a recurring export to it is set up in the cloud's Billing section.")
	}
	return single(check, StatusOK, fmt.Sprintf("%s, files: %d", c.Source, files), "")
}

func checkDocs(library *docsearch.Library, dir string) (found []Finding) {
	const check = "docs index"
	sources, err := library.Sources()
	switch {
	case err != nil:
		return single(check, StatusFail, explain(err), "Delete "+dir+" and run yclens docs sync.")
	case len(sources) == 0:
		return single(check, StatusOff, "nothing is indexed", "yclens docs sync fetches the official documentation.")
	}
	for _, source := range sources {
		found = append(found, Finding{check, StatusOK, fmt.Sprintf("%s, pages: %d, indexed %s", source.Name, source.Pages, source.IndexedAt.Format(time.DateOnly)), ""})
	}
	return found
}

func checkConnected(ctx context.Context, services *connected.Services, c connected.Config) (found []Finding) {
	const check = "connected"
	services.Refresh(ctx)
	for _, service := range services.Status() {
		if service.Problem != "" {
			found = append(found, Finding{check, StatusFail, service.Prefix + ": " + service.Problem, "Check the url and the token under connected." + service.Prefix + "."})
			continue
		}
		found = append(found, Finding{check, StatusOK, service.Prefix + " answers at " + service.Host, ""})
		for _, tool := range service.Tools {
			if tool.Remark != "" && slices.Contains(c[service.Prefix].ReadOnly, tool.Tool) {
				found = append(found, Finding{check, StatusWarn, service.Prefix + " " + tool.Tool + ": " + tool.Remark, "Review the tool with yclens connected --json, and update the config."})
			}
		}
	}
	if len(found) == 0 {
		return single(check, StatusOff, "no service is connected", "")
	}
	return found
}

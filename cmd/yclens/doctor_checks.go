package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/internal/yc"
	"yclens/policy"
)

const checkTimeout = 30 * time.Second

// explain adds the cause that a reply would leave to the server's log.
func explain(err error) string {
	text := err.Error()
	if failure, known := errors.AsType[*op.Error](err); known && failure.Cause != nil && !strings.Contains(text, failure.Cause.Error()) {
		text += ": " + failure.Cause.Error()
	}
	return strings.Join(strings.Fields(text), " ")
}

func one(check string, status verdict, detail, fix string) []finding {
	return []finding{{check, status, detail, fix}}
}

func (a *app) checkConfig(context.Context) []finding {
	if a.configPath == "" {
		return one("config", unused, "there is no file, so the defaults apply", "yclens init writes one.")
	}
	return one("config", healthy, a.configPath, "")
}

func (a *app) checkTLS(context.Context) []finding {
	if a.Server.TLSCertFile == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(a.Server.TLSCertFile, a.Server.TLSKeyFile)
	if err != nil {
		return one("tls", broken, explain(err), "Point server.tls_cert_file and server.tls_key_file at a PEM certificate and its key.")
	}
	const renew = "Renew the certificate and restart the server."
	detail := "the certificate's last day is " + pair.Leaf.NotAfter.Format(time.DateOnly)
	switch left := time.Until(pair.Leaf.NotAfter); {
	case left < 0:
		return one("tls", broken, detail, renew)
	case left < 14*24*time.Hour:
		return one("tls", doubtful, detail, renew)
	}
	return one("tls", healthy, detail, "")
}

func (a *app) checkStore(ctx context.Context) []finding {
	fix := "Check clickhouse.dsn, password_file and ca_file, that every host is up, and that the user may create tables."
	timeout := checkTimeout
	if a.db.Embedded() {
		fix = "Check the data directory's free space and permissions, or use a ClickHouse server with --clickhouse DSN."
		timeout = time.Hour // its first start downloads it
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	snapshot, err := a.billing.Snapshot(ctx)
	if err != nil {
		return one("clickhouse", broken, explain(err), fix)
	}
	now := time.Now()
	return []finding{
		{"clickhouse", healthy, a.db.Location(), ""},
		freshness(snapshot.Loads, a.Billing.Source != "", snapshot.Stalled(now), period.Today(now)),
	}
}

func freshness(loads []store.Load, followed bool, stalled string, today period.Day) finding {
	const check = "billing data"
	fix := "Load an export with yclens billing import, or set billing.source to follow one."
	if followed {
		fix = "Run yclens billing sync, which names any file that it refuses, and keep yclens serve running. " +
			"If no file is new, check the export in the cloud's Billing section."
		if stalled != "" {
			return finding{check, broken, stalled, fix}
		}
	}
	if len(loads) == 0 && followed {
		return finding{check, doubtful, "nothing is loaded yet", fix}
	}
	if len(loads) == 0 {
		return finding{check, unused, "nothing is loaded", fix}
	}
	first, last := loads[0].Day, loads[len(loads)-1].Day
	if age := today - last; age > 1 {
		return finding{check, doubtful, fmt.Sprintf("it ends on %s, %d days ago", last, int(age)), fix}
	}
	return finding{check, healthy, fmt.Sprintf("%s..%s", first, last), ""}
}

func (a *app) checkRedis(ctx context.Context) []finding {
	if a.redis == nil {
		return one("redis", unused, "the cache is in memory, which suits one replica", "")
	}
	if err := a.redis.Ping(ctx); err != nil {
		return one("redis", broken, explain(err), "Check redis.url, password_file and ca_file, and that Redis is up. Until then, nothing can be confirmed.")
	}
	return one("redis", healthy, "it answers", "")
}

func (a *app) checkCloud(ctx context.Context) []finding {
	const credentials = "Set cloud.key_file to a service account's current authorized key, or cloud.instance_account on a VM that has an account."
	connected := a.demo != nil || len(a.Cloud.Scope.Folders)+len(a.Cloud.Scope.Clouds) > 0
	switch {
	case !a.cloud.Configured() && connected:
		return one("credentials", broken, "folders are connected, but there is no credential to read them with", credentials)
	case !a.cloud.Configured():
		return one("credentials", unused, "there are none, so the cloud is not read", credentials)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*checkTimeout) // every kind is listed in every folder, at the cloud's pace
	defer cancel()
	// Any read tries the credential: even a denial shows that the cloud knows the account.
	switch _, err := compute.NewZoneServiceClient(a.cloud).List(ctx, &compute.ListZonesRequest{}); {
	case errors.Is(err, yc.ErrBadCredentials):
		return one("credentials", broken, explain(err), credentials)
	case err != nil && op.CodeOf(err) != op.UpstreamDenied:
		return one("credentials", broken, "they could not be tried: "+explain(err), "Check that cloud.endpoint can be reached. "+credentials)
	}
	found := one("credentials", healthy, "the cloud accepts them", "")
	if !connected {
		return append(found, finding{"roles", doubtful, "no folder is connected, so nothing can be read", "Put ids in cloud.folders or cloud.clouds."})
	}
	return append(found, a.checkRoles(ctx)...)
}

func (a *app) checkRoles(ctx context.Context) (found []finding) {
	missing, err := a.estate.MissingRoles(ctx)
	for _, role := range missing {
		if !slices.ContainsFunc(role.Operations, a.offers) {
			found = append(found, finding{"roles", unused, role.Role + " is missing, and the policy offers none of its operations", ""})
			continue
		}
		found = append(found, finding{
			"roles", broken, fmt.Sprintf("%s is missing; it is needed for %s", role.Role, strings.Join(role.Operations, ", ")),
			fmt.Sprintf("Give the service account %s on %s, or list those operations in policy.unpublished.", role.Role, strings.Join(role.On, ", ")),
		})
	}
	if err != nil {
		found = append(found, finding{
			"roles", broken, "not all could be checked: " + explain(err),
			"Check the credential, the ids in cloud.folders and cloud.clouds, and that cloud.endpoint can be reached.",
		})
	}
	if len(found) == 0 {
		return one("roles", healthy, "every kind of resource can be listed", "")
	}
	return found
}

// offers reports whether the policy lets anyone call an operation.
func (a *app) offers(operation string) bool {
	admin, err := a.gateway.Identify(policy.Credentials{Secret: a.secrets[policy.RoleAdmin], Via: "cli"}, "doctor")
	return err != nil || a.gateway.View(admin).Operations[operation].Mode != policy.Deny
}

func (a *app) checkExport(ctx context.Context) []finding {
	const check = "billing export"
	if a.Billing.Source == "" {
		return one(check, unused, "none is followed", "Set billing.source to the export's bucket or folder.")
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	files := 0
	follower, err := a.billingFollower()
	if err == nil {
		files, err = follower.Check(ctx)
	}
	switch {
	case err != nil:
		return one(check, broken, explain(err), "Check billing.source. A bucket needs access_key_id and secret_key_file of an account with storage.viewer on it.")
	case files == 0:
		return one(check, broken, a.Billing.Source+" has no files", "Check the prefix, and that a recurring export to it is set up in the cloud's Billing section.")
	}
	return one(check, healthy, fmt.Sprintf("%s, files: %d", a.Billing.Source, files), "")
}

func (a *app) checkDocs(context.Context) (found []finding) {
	const check = "docs index"
	sources, err := a.docs.Sources()
	switch {
	case err != nil:
		return one(check, broken, explain(err), "Delete "+a.dir.Path("docs")+" and run yclens docs sync.")
	case len(sources) == 0:
		return one(check, unused, "nothing is indexed", "yclens docs sync fetches the official documentation.")
	}
	for _, source := range sources {
		found = append(found, finding{check, healthy, fmt.Sprintf("%s, pages: %d, indexed %s", source.Name, source.Pages, source.IndexedAt.Format(time.DateOnly)), ""})
	}
	return found
}

func (a *app) checkConnected(ctx context.Context) (found []finding) {
	const check = "connected"
	a.connected.Refresh(ctx)
	for _, service := range a.connected.Status() {
		if service.Problem != "" {
			found = append(found, finding{check, broken, service.Prefix + ": " + service.Problem, "Check the url and the token under connected." + service.Prefix + "."})
			continue
		}
		found = append(found, finding{check, healthy, service.Prefix + " answers at " + service.Host, ""})
		for _, tool := range service.Tools {
			if tool.Remark != "" && slices.Contains(a.Connected[service.Prefix].ReadOnly, tool.Tool) {
				found = append(found, finding{check, doubtful, service.Prefix + " " + tool.Tool + ": " + tool.Remark, "Review the tool with yclens connected --json, and update the config."})
			}
		}
	}
	if len(found) == 0 {
		return one(check, unused, "no service is connected", "")
	}
	return found
}

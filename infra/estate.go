// Package infra answers questions about what runs in the cloud.
//
// A Kind declares one kind of resource: where its list comes from, which fields are kept, and how they are shown.
// A Reader serves one call from those lists, each cached once per folder, within what the caller may see.
// Ids and names given by a caller are only ever looked up in those lists, never sent to the cloud,
// so a resource outside the scope cannot be told from one that does not exist.
package infra

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"time"

	"google.golang.org/grpc"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// Config is the connected scope. No argument and no role widens it.
type Config struct {
	// Folders holds ids of connected folders.
	Folders []string `yaml:"folders"`
	// Clouds holds ids of clouds whose every folder is connected.
	Clouds []string `yaml:"clouds"`
}

var idPattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,50}$`)

// Validate refuses what cannot be an id, such as an unexpanded placeholder.
func (c Config) Validate() error {
	for _, id := range slices.Concat(c.Folders, c.Clouds) {
		if !idPattern.MatchString(id) {
			return fmt.Errorf("folders and clouds take ids, and %q is not one", id)
		}
	}
	return nil
}

// Cloud is the guarded connection to Yandex Cloud.
type Cloud interface {
	grpc.ClientConnInterface
	// Monitoring calls the metrics REST API.
	Monitoring(ctx context.Context, verb, path string, query url.Values, body, reply any) error
	// Identity identifies the endpoint and credential in cache keys.
	Identity() string
}

// Estate is the connected part of the cloud.
type Estate struct {
	cloud           Cloud
	folders, clouds []*record // as configured: ids only
	sources         Sources
	memory          Memory
	links           *keptLinks
	copies          *copies
}

// New connects a scope. It reads nothing yet.
func New(cloud Cloud, cfg Config) *Estate {
	return &Estate{cloud: cloud, links: &keptLinks{}, folders: recordsWithIDs(cfg.Folders), clouds: recordsWithIDs(cfg.Clouds)}
}

// recordsWithIDs returns placeholder records for parents of which only the id is known.
func recordsWithIDs(ids []string) []*record {
	return lists.Map(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) *record { return &record{Resource: &Resource{ID: id, Name: id}} })
}

// Operations returns the inventory and security operations.
func Operations(connected *Estate, sources Sources) []*op.Operation {
	e := new(*connected)
	e.sources = sources
	operations := []*op.Operation{
		define(e, "infra_overview", 0, "Summary of the estate or a folder: resource counts, vCPU, RAM and disk totals, and what is unhealthy. Not costs.", overview),
		define(e, "infra_find", 0, "Find resources of any kind, with their ids, by name, id, IP address, domain or label.", find),
		define(e, "infra_get", 0, "One resource of any kind, even deleted, in detail: settings, labels, what depends on it, recent cost. For a zone: what is lost with it. Never secrets.", get),
		define(e, "infra_history", time.Minute, "Who created, changed or deleted a resource, or anything in a folder, when, and its old values.", history),
		define(e, "infra_exposure", 0, "What the internet can reach: public addresses with open ports and the rule, public buckets, functions, database hosts.", exposure),
		define(e, "iam_access", 0, "Who holds which role on a cloud, folder or resource, or all that one subject can reach, with inherited, group and stronger grants.", listAccess),
		define(e, "security_posture", 0, "Security review, by severity with evidence: exposure, broad roles, stale keys, expiring certificates, disks and clusters without recent backups, audit gaps.", posture),
		define(e, "lb_targets", time.Minute, "Targets behind load balancers and their health, by balancer or by the host and path of a request.", targets),
		define(e, "vpc_reachability", 0, "Whether one resource or address can reach another on a port, by routes and security groups, with the deciding rule. Sends no packets.", reachability),
		define(e, "infra_maintenance", 0, "Planned maintenance of VMs and clusters. Not incidents.", listMaintenance),
		e.imagesOperation(), e.otherOperation(),
	}
	for _, k := range findableKinds() {
		if k.list != nil {
			operations = append(operations, k.list.define(e, k))
		}
	}
	return operations
}

// A folderInput is an operation's input, which chooses the folders to read.
type folderInput interface{ folders() op.List }

// A recallingInput is that of an operation that answers from memory if these kinds are too many to read.
type recallingInput interface{ recalledKinds() []*kind }

// folderArgs is the folder argument; embed it in an input.
type folderArgs struct {
	Folder op.List `json:"folder"`
}

func (in folderArgs) folders() op.List { return in.Folder }

// define declares an operation that answers from a Reader.
func define[In folderInput](e *Estate, name string, lifetime time.Duration, description string, run func(*Reader, In) (*op.Reply, error)) *op.Operation {
	return op.Define(serviceOf(name), op.Def[In]{
		InputsDeclared: true,

		Name: name, Description: description, Risk: op.RiskRead, Lifetime: lifetime,
		Run: func(ctx context.Context, call *op.Call, in In) (*op.Reply, error) {
			var recalled []*kind
			if in, ok := any(in).(recallingInput); ok {
				recalled = in.recalledKinds()
			}
			r, err := e.read(ctx, call, in.folders(), recalled)
			if err != nil {
				return nil, err
			}
			return run(r, in)
		},
	})
}

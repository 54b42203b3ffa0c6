// Package replies compares the size of each list reply with that of the API's JSON for the same resources.
package replies

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"yclens/bench"
	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/infra"
	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/internal/yc"
)

// target is how many times smaller the lists of VMs, disks and clusters must be.
const target = 8

var mustMeetTarget = []string{"compute_instances", "compute_disks", "k8s_clusters", "db_clusters"}

// notLists join several kinds, as the infra service does, so no API reply corresponds to theirs.
var notLists = []string{"iam_access", "lb_targets", "vpc_reachability", "security_posture", "monitoring_metrics", "monitoring_metric_names", "monitoring_logs"}

// Run lists every kind of the demo estate. It returns the report with an error if a list of mustMeetTarget misses it.
func Run(ctx context.Context) (bench.Report, error) {
	company := estate.New(estate.Options{Now: time.Now()})
	fake, err := fakecloud.Start(company)
	if err != nil {
		return bench.Report{}, err
	}
	defer fake.Close()
	client, err := yc.New(yc.LoopbackConfig(fake.Addr, fake.URL, fakecloud.Token), nil)
	if err != nil {
		return bench.Report{}, err
	}
	defer func() { _ = client.Close() }()

	cloud := &tokenCounter{Client: client}
	table := bench.Table{
		Title: "Tokens for the same resources", Columns: []string{"operation", "resources", "API JSON", "yclens", "times smaller"}, Chart: []string{"times smaller"},
	}
	var missed []string
	var allAPI, allOurs int
	for _, operation := range infra.Operations(infra.New(cloud, infra.Config{Folders: company.Connected}), infra.Sources{}) {
		if operation.Service.Name == "infra" || slices.Contains(notLists, operation.Name) {
			continue
		}
		cloud.operation, cloud.tokens = operation.Name, 0
		resources, ours, err := list(ctx, operation, cloud)
		if err != nil {
			return bench.Report{}, fmt.Errorf("%s: %w", operation.Name, err)
		}
		ratio := float64(cloud.tokens) / float64(ours)
		table.Add(bench.Text(operation.Name), bench.Text(resources), bench.Int(cloud.tokens), bench.Int(ours), bench.Ratio(ratio))
		allAPI, allOurs = allAPI+cloud.tokens, allOurs+ours
		if ratio < target && slices.Contains(mustMeetTarget, operation.Name) {
			missed = append(missed, operation.Name)
		}
	}
	table.Add(bench.Text("all"), bench.Text(""), bench.Int(allAPI), bench.Int(allOurs), bench.Ratio(float64(allAPI)/float64(allOurs)))
	report := bench.Report{
		Title: "Size of list replies", Tables: []bench.Table{table},
		Method: "Each list is called with no arguments on the demo estate, and its whole text is counted in o200k tokens. The API's side is " +
			"the JSON, without white space, of the replies that were read for that kind; those read only to turn ids into names are left out.",
		Notes: []string{
			"The estate is made up. A live account's messages may be longer or shorter.",
			"A list leaves out ids, labels and rarely needed settings, which infra_get shows. Every reply carries a line of origin of about 30 tokens.",
		},
	}
	if len(missed) > 0 {
		return report, fmt.Errorf("less than %d times smaller: %v", target, missed)
	}
	return report, nil
}

// list makes the default call.
func list(ctx context.Context, operation *op.Operation, cache op.Cache) (resources string, tokens int, err error) {
	request, err := operation.Bind(nil)
	if err != nil {
		return "", 0, err
	}
	call := &op.Call{ID: "k3v7q2m9xa", Started: time.Now(), Budget: op.DefaultBudget, Cache: cache, May: func(string) bool { return true }}
	reply, err := request.Run(ctx, call)
	if err != nil {
		return "", 0, err
	}
	if reply = call.Finish(operation.Name, reply); reply.Next != "" {
		return "", 0, fmt.Errorf("the default page holds only part of the %s resources, so the two sides would differ", reply.Facts.Get("total"))
	}
	return reply.Facts.Get("total").String(), o200k.Count(reply.Text()), nil
}

// tokenCounter counts the tokens of the API's replies for one operation. It acts as the cache, to learn which
// operation a request is for, and as the connection, to see the reply.
type tokenCounter struct {
	*yc.Client
	operation string

	mu     sync.Mutex
	tokens int
}

type ownerKey struct{}

func (m *tokenCounter) Fetch(ctx context.Context, lookup op.Lookup) (op.Entry, error) {
	value, err := lookup.Load(context.WithValue(ctx, ownerKey{}, lookup.Name))
	return op.Entry{Value: value, State: op.CacheMiss}, err
}

func (m *tokenCounter) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	err := m.Client.Invoke(ctx, method, request, reply, opts...)
	if message := reply.(proto.Message); err == nil && ctx.Value(ownerKey{}) == m.operation && proto.Size(message) > 0 {
		var compact bytes.Buffer
		err = json.Compact(&compact, []byte(protojson.Format(message)))
		m.mu.Lock()
		defer m.mu.Unlock()
		m.tokens += o200k.Count(compact.String())
	}
	return err
}

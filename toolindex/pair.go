package toolindex

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"yclens/internal/op"
)

// The names of the two tools through which a model reaches the deferred ones.
const (
	SearchToolName = "search_tools"
	CallToolName   = "call_tool"
)

// topics says in a few words what each built-in service knows, in the order a model is told.
var topics = []struct{ service, topic string }{
	{"cost", "costs, forecasts, budgets, prices, savings"},
	{"docs", "documentation"},
	{"infra", "resource lookup, change history"},
	{"org", "folders, quotas"},
	{"iam", "users, access"},
	{"compute", "VMs, disks"},
	{"vpc", "networks"},
	{"lb", "load balancers"},
	{"k8s", "Kubernetes"},
	{"db", "databases"},
	{"storage", "buckets"},
	{"registry", "Docker images"},
	{"dns", "DNS"},
	{"security", "security"},
	{"serverless", "serverless"},
	{"monitoring", "metrics, logs"},
	{"datacatalog", "data catalog"},
}

// maxOtherServices keeps the description short however many services are connected.
const maxOtherServices = 8

// SearchTool defines search_tools. Its description tells a model what is among the deferred tools.
func SearchTool(deferred []Tool) Tool {
	services := map[string]bool{}
	for _, t := range deferred {
		services[op.ServiceOf(t.Name)] = true
	}
	var subjects, others []string
	for _, t := range topics {
		if services[t.service] {
			subjects = append(subjects, t.topic)
			delete(services, t.service)
		}
	}
	for service := range services {
		others = append(others, service)
	}
	slices.Sort(others)
	if len(others) > maxOtherServices {
		others = append(others[:maxOtherServices], "more")
	}
	return Tool{
		Name: SearchToolName,
		Description: fmt.Sprintf("Find read-only Yandex Cloud tools: %s. Returns 1-3 schemas.",
			strings.Join(append(subjects, others...), ", ")),
		Schema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string",` +
			`"description":"One need in Russian or English, or tool names"}},"required":["query"],"additionalProperties":false}`),
	}
}

// CallTool defines call_tool.
func CallTool() Tool {
	return Tool{
		Name:        CallToolName,
		Description: "Run a tool found by search_tools.",
		Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},` +
			`"arguments":{"type":"object","properties":{}}},"required":["name"]}`),
	}
}

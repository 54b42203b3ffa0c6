package toolindex

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"yclens/internal/lists"

	"yclens/internal/op"
)

// The names of the two tools through which a model reaches the deferred ones.
const (
	SearchToolName = "search_tools"
	CallToolName   = "call_tool"
)

// Topic is what search_tools tells a model about a tool's service. The zero value stands for the service's name.
type Topic struct {
	text  string
	order int
}

// TopicOf returns the topic of a tool's service, if that is among services. A model is told of topics in the order of services.
func TopicOf(tool string, services []*op.Service) Topic {
	for i, service := range services {
		if service.Name == op.ServiceOf(tool) {
			return Topic{service.Topic, i}
		}
	}
	return Topic{}
}

// maxOtherServices keeps the description short however many services are connected.
const maxOtherServices = 8

// SearchTool defines search_tools. Its description tells a model what is among the deferred tools.
func SearchTool(deferred []Tool) Tool {
	var topics []Topic
	var others []string
	for _, t := range deferred {
		if t.Topic.text == "" {
			others = append(others, op.ServiceOf(t.Name))
		} else if !slices.Contains(topics, t.Topic) {
			topics = append(topics, t.Topic)
		}
	}
	slices.SortFunc(topics, func(a, b Topic) int { return a.order - b.order })
	subjects := lists.Map(topics, func(t Topic) string { return t.text })
	slices.Sort(others)
	others = slices.Compact(others)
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

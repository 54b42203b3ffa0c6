package rest

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/gin-gonic/gin"

	"yclens/policy"
	"yclens/toolindex"
)

// The parts of OpenAPI 3.1 that the document uses. Request schemas are inline,
// because importers such as LibreChat's leave nested references unresolved.
type (
	document struct {
		OpenAPI    string                `json:"openapi"`
		Info       info                  `json:"info"`
		Servers    []location            `json:"servers"`
		Security   []map[string][]string `json:"security"`
		Paths      map[string]pathItem   `json:"paths"`
		Components json.RawMessage       `json:"components"`
	}
	info struct {
		Title       string `json:"title"`
		Description string `json:"description"`
		Version     string `json:"version"`
	}
	location struct {
		URL string `json:"url"`
	}
	pathItem struct {
		Post operation `json:"post"`
	}
	operation struct {
		ID          string             `json:"operationId"`
		Summary     string             `json:"summary"`
		RequestBody content            `json:"requestBody"`
		Responses   map[string]content `json:"responses"`
	}
	content struct {
		Description string           `json:"description,omitempty"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema json.RawMessage `json:"schema"`
	}
)

const components = `{
"securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
"schemas": {
  "Reply": {"type": "object", "properties": {
    "op": {"type": "string"},
    "facts": {"type": "object", "description": "Read or summed. Money is a decimal string by currency."},
    "estimates": {"type": "object", "description": "Forecasts and savings."},
    "tables": {"type": "array", "items": {"type": "object", "properties": {
      "name": {"type": "string"},
      "columns": {"type": "array", "items": {"type": "string"}},
      "rows": {"type": "array", "items": {"type": "array", "items": {"type": "string"}}}}}},
    "notes": {"type": "array", "items": {"type": "string"}},
    "next": {"type": "string", "description": "The cursor of the next page."},
    "meta": {"type": "object", "properties": {
      "call_id": {"type": "string"}, "source": {"type": "string"},
      "as_of": {"type": "string", "format": "date-time"},
      "cache": {"type": "string", "enum": ["hit", "miss", "stale"]}}}}},
  "Found": {"type": "object", "properties": {
    "tools": {"type": "array", "items": {"type": "object"}}, "note": {"type": "string"}}},
  "Failure": {"type": "object", "properties": {"error": {"type": "object", "properties": {
    "code": {"type": "string"}, "message": {"type": "string"}, "hint": {"type": "string"},
    "call_id": {"type": "string"}, "confirmation": {"type": "object"}}}}}}}`

type openAPIQuery struct {
	Assistant string `json:"assistant"`
}

// openAPI describes what an assistant starts with or, with none named, all that the caller may use.
func (s *server) openAPI(c *gin.Context, caller *policy.Caller) error {
	query, err := bindQuery[openAPIQuery](c)
	if err != nil {
		return err
	}
	loaded, deferred, err := s.Gateway.Tools(caller, query.Assistant)
	if err != nil {
		return err
	}
	tools := toolindex.Starting(loaded, deferred)
	if query.Assistant == "" {
		tools = slices.Concat(tools, deferred)
	}
	scheme := "http://"
	if c.Request.TLS != nil {
		scheme = "https://"
	}
	doc := document{
		OpenAPI:    "3.1.0",
		Info:       info{Title: "yclens", Description: "Read-only answers about Yandex Cloud.", Version: s.Version},
		Servers:    []location{{cmp.Or(s.PublicURL, scheme+c.Request.Host)}},
		Security:   []map[string][]string{{"bearer": {}}},
		Paths:      map[string]pathItem{},
		Components: json.RawMessage(components),
	}
	for _, tool := range tools {
		doc.Paths["/v1/ops/"+tool.Name] = pathItem{Post: describe(tool)}
	}
	return respond(c, doc)
}

func describe(tool toolindex.Tool) operation {
	answer := "Reply"
	if tool.Name == toolindex.SearchToolName {
		answer = "Found"
	}
	return operation{
		ID: tool.Name, Summary: tool.Description,
		RequestBody: content{Content: map[string]media{"application/json": {tool.Schema}}},
		Responses:   map[string]content{"200": response("The answer", answer), "default": response("An error", "Failure")},
	}
}

func response(description, schema string) content {
	return content{Description: description, Content: map[string]media{
		"application/json": {json.RawMessage(`{"$ref":"#/components/schemas/` + schema + `"}`)},
		"text/plain":       {json.RawMessage(`{"type":"string"}`)},
	}}
}

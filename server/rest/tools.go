package rest

import (
	"encoding/json"
	"net/http"

	"github.com/gin-gonic/gin"

	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/gateway"
	"yclens/toolindex"
)

// Preview is an answer in both forms, with the size of the one that a model gets.
type Preview struct {
	Reply  gateway.Answer `json:"reply"`
	Text   string         `json:"text"`
	Tokens int            `json:"tokens"`
}

type callQuery struct {
	Preview bool `json:"preview"`
}

func (s *server) call(c *gin.Context, caller *policy.Caller) error {
	return s.invoke(c, caller, c.Param("name"))
}

func (s *server) search(c *gin.Context, caller *policy.Caller) error {
	return s.invoke(c, caller, toolindex.SearchToolName)
}

func (s *server) invoke(c *gin.Context, caller *policy.Caller, name string) (err error) {
	var query callQuery
	// A filter put in the URL must be refused, not ignored.
	if c.Request.URL.RawQuery != "" {
		if query, err = bindQuery[callQuery](c); err != nil {
			return op.Invalid("arguments do not go in the URL").WithHint("Send them as a JSON object in the body.")
		}
	}
	args, err := readBody(c)
	if err != nil {
		return err
	}
	answer, err := s.Gateway.Invoke(c.Request.Context(), caller, name, args)
	switch {
	case err != nil:
		return err
	case query.Preview:
		text := answer.Text()
		return respond(c, Preview{Reply: answer, Text: text, Tokens: s.CountTokens(text)})
	case wantsText(c):
		respondText(c, http.StatusOK, answer.Text())
		return nil
	}
	if repeat, ok := answer.(gateway.Repeat); ok {
		c.Data(http.StatusOK, "application/json; charset=utf-8", repeat.JSON())
		return nil
	}
	return respond(c, answer)
}

// ToolList is what an assistant starts with.
type ToolList struct {
	Tools []json.RawMessage `json:"tools"`
}

type toolsQuery struct {
	Assistant string `json:"assistant"`
	Format    string `json:"format" enum:"mcp,openai,responses,anthropic" default:"mcp"`
	Native    bool   `json:"native"`
}

func (s *server) tools(c *gin.Context, caller *policy.Caller) error {
	query, err := bindQuery[toolsQuery](c)
	if err != nil {
		return err
	}
	loaded, deferred, err := s.Gateway.Tools(caller, query.Assistant)
	if err != nil {
		return err
	}
	return respond(c, ToolList{toolindex.Definitions(toolindex.Format(query.Format), loaded, deferred, query.Native)})
}

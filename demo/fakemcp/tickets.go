package fakemcp

import (
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type ticket struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Status   string `json:"status"`
	Assignee string `json:"assignee"`
	Body     string `json:"body,omitempty"`
}

var tickets = []ticket{
	{"OPS-101", "GPU machine left running after training", "open", "ml-team@example.com", "The job has finished. Stop the VM once the checkpoints are copied."},
	{"OPS-102", "Delete unattached disks in dev", "open", "platform@example.com", "Ask the owners first, and snapshot whatever nobody claims."},
	{"OPS-103", "Продлить TLS-сертификат сайта", "in progress", "oncall@example.com", "Автопродление не прошло проверку домена."},
	{"OPS-104", "Close SSH from the internet", "done", "security@example.com", "Access now goes through the bastion."},
	{"OPS-105", "Explain the rise in outgoing traffic cost", "open", "finance@example.com", "Compare this month with the last, by folder."},
}

// Tickets returns a ticket system with sessions, two reading tools, and close_ticket, which says that it writes.
func Tickets(token string) *Server {
	s := newServer("tickets", token, &mcp.StreamableHTTPOptions{SessionTimeout: time.Minute})
	type search struct {
		Query string `json:"query" jsonschema:"Words from the title or text"`
		Limit int    `json:"limit,omitempty"`
	}
	type byID struct {
		ID string `json:"id" jsonschema:"Such as OPS-101"`
	}
	addTool(s, "search", "Search the support tickets by text.", true, func(in search) (any, error) {
		found := []ticket{}
		for _, t := range tickets {
			if mentions(t.Title+" "+t.Body, in.Query) && (in.Limit == 0 || len(found) < in.Limit) {
				t.Body = ""
				found = append(found, t)
			}
		}
		return map[string][]ticket{"tickets": found}, nil
	})
	addTool(s, "get", "Read one support ticket by its id.", true, func(in byID) (any, error) {
		for _, t := range tickets {
			if t.ID == in.ID {
				return t, nil
			}
		}
		return nil, fmt.Errorf("there is no ticket %s", in.ID)
	})
	addTool(s, "close_ticket", "Close a support ticket.", false, func(byID) (any, error) {
		return nil, errors.New("the stand-in keeps its tickets as they are")
	})
	return s
}

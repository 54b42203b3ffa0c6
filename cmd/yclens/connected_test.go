package main

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"yclens/demo/fakemcp"
	"yclens/internal/op"
	"yclens/server/connected"
)

func TestConnectingAServiceAndPromotingATool(t *testing.T) {
	tickets := fakemcp.Tickets("CANARY")
	upstream := httptest.NewServer(tickets)
	defer upstream.Close()
	dir := t.TempDir()
	writeFile(t, dir, "ticket-token", "CANARY\n")
	config := fmt.Sprintf("connected:\n  help:\n    url: %s\n    purpose: support\n    token_file: ticket-token\n    read_only: [get, search]\n", upstream.URL)
	writeFile(t, dir, "config.yaml", config)

	for _, tool := range decode[[]connected.Status](t, must(t, dir, "connected", "--json"))[0].Tools {
		if tool.Tool == "get" {
			writeFile(t, dir, "config.yaml", config+"    automatic: {get: "+tool.Pin+"}\n")
		}
	}
	if got := must(t, dir, "call", "help_get", "--help"); !strings.Contains(got, "yclens call help_get") || !strings.Contains(got, "required") {
		t.Errorf("a connected tool's help is %s", got)
	}
	if got := try(t, dir, "call", "help_search", "query=disks", "--json"); !strings.Contains(got.stdout+got.stderr, "confirmation_required") {
		t.Errorf("a tool that was not promoted: %+v", got)
	}
	if got := must(t, dir, "call", "help_get", "id=OPS-102"); !strings.Contains(got, "Delete unattached disks") || len(tickets.Calls()) != 1 {
		t.Errorf("the promoted tool gave %s after the calls %s", got, tickets.Calls())
	}
}

func TestDataCatalogKeepsToTheCallersFolders(t *testing.T) {
	demo := sharedDemo(t)
	const args = `{"query":"revenue","catalog":"warehouse"}`
	if text := call(t, demo.as("assistant"), "datacatalog_search", args).Text(); !strings.Contains(text, "urn:term:revenue") {
		t.Error(text)
	}
	if _, err := demo.as("narrow").Call(t.Context(), "datacatalog_search", args); op.CodeOf(err) != op.NotFound {
		t.Errorf("a catalog in another folder: %v", err)
	}
}

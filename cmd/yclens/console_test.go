package main

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/policy"
	"yclens/server/rest"
)

// TestConsole is one visit, because starting a browser costs more than all the steps.
func TestConsole(t *testing.T) {
	t.Parallel()
	demo := sharedDemo(t)
	testenv.Eventually(t, "the connected tool is published", func() bool {
		return fetch[policy.View](t, demo.as("admin"), http.MethodGet, "/v1/policy", "").Operations["tickets_search"].Mode == policy.Confirm
	})
	v := visit{openTab(t, demo.URL), demo}
	for _, step := range []struct {
		name string
		run  func(visit)
	}{
		{"an approval link", visit.approve},
		{"costs", visit.costs},
		{"a name like a tag", visit.nameLikeATag},
		{"try it", visit.tryIt},
		{"a lifetime", visit.editLifetime},
		{"audit and parameters", visit.auditAndParameters},
		{"Russian on a narrow screen", visit.russianAndNarrow},
		{"a limited token", visit.limitedToken},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(visit{tab{t, v.ctx}, demo}) }) {
			return
		}
	}
}

type visit struct {
	tab
	demo *serverProcess
}

func (v visit) open(view string) {
	v.t.Helper()
	v.press(`nav a[href="#`+view+`"]`, "", kb.Enter)
	v.see("main#"+view, "")
}

func (v visit) signIn(secret string) {
	v.t.Helper()
	v.await("document.activeElement.id === 'token'")
	v.do(chromedp.KeyEvent(secret + kb.Enter))
}

func (v visit) approve() {
	// The last character reverses the text after it, and could hide from a person what they approve.
	const args = `{"query": "<i>console</i>\u202e"}`
	assistant := v.demo.as("assistant")
	_, err := assistant.Call(v.t.Context(), "tickets_search", args)
	refusal, _ := errors.AsType[*op.Error](err)
	if refusal == nil || refusal.Confirmation == nil {
		v.t.Fatalf("got %v, want a confirmation", err)
	}
	v.eval("location.href = %q", refusal.Confirmation.URL)
	v.await("location.hash")
	v.do(chromedp.Reload())
	v.signIn("wrong")
	v.see("[role=alert]", "The token was not accepted.")
	v.signIn(v.demo.Tokens["admin"])
	for _, shown := range []string{"tickets_search", "support tickets", "external", `"<i>console</i>\u{202e}"`} {
		v.see(".card", shown)
	}
	v.see("[value=approve]", "")
	v.do(chromedp.Click(chromedp.CSS("[value=approve]")))
	v.see(".status", "approved")
	call(v.t, assistant, "tickets_search", args)

	if _, err = assistant.Call(v.t.Context(), "tickets_search", args); op.CodeOf(err) != op.ConfirmationRequired {
		v.t.Fatalf("an approval worked twice: %v", err)
	}
	v.eval("location.href = %q", op.AsError(err).Confirmation.URL)
	v.see(".status", "pending")
	v.press("[value=decline]", "", kb.Enter)
	v.see(".status", "declined")
	if _, err = assistant.Call(v.t.Context(), "tickets_search", args); op.CodeOf(err) != op.Denied {
		v.t.Errorf("after Decline: %v", err)
	}
}

var notInAnAmount = regexp.MustCompile(`[^-0-9.]`)

func (v visit) wantSpent(args string) {
	v.t.Helper()
	want := call(v.t, v.demo.as("admin"), "cost_summary", args).Facts.Get("total").(op.Money)["RUB"]
	if got := v.eval("document.querySelector('#summary .value').textContent"); notInAnAmount.ReplaceAllString(got, "") != want {
		v.t.Errorf("%s: the page says %s, the server %s", args, got, want)
	}
	v.await("document.querySelectorAll('#summary .value')[1].textContent.includes('₽')") // the change
}

func (v visit) costs() {
	v.open("costs")
	v.see("#savings tbody", "Unattached disk")
	v.await("document.querySelectorAll('.plot .bar').length >= 30 && document.querySelector('.plot .anomaly') && document.querySelector('.plot .mean')")
	v.see("#summary", "Month-end estimate")

	v.press("#period button", "Last month", kb.Enter)
	v.await("location.hash.includes('last_month') && !document.querySelector('.plot .mean')")
	v.wantSpent(`{"period": "last_month"}`)
	second := call(v.t, v.demo.as("admin"), "cost_trend", `{"period": "last_month", "basis": "before_grants"}`).Tables[0].Rows[1]
	v.press(".plot", "", kb.Home+kb.ArrowRight)
	if got := v.eval("document.querySelector('.readout strong').textContent"); notInAnAmount.ReplaceAllString(got, "") != second[1] {
		v.t.Errorf("the chart says %s for %v", got, second)
	}

	v.press("#breakdown .link", "Object Storage", kb.Enter)
	v.see("#breakdown th", "Folder")
	v.wantSpent(`{"period": "last_month", "filter": "service=Object Storage"}`)
	v.eval("history.back()")
	v.see("#breakdown th", "Service")
	v.wantSpent(`{"period": "last_month"}`)
}

func (v visit) nameLikeATag() {
	const name = "<b>dev-snapshot</b>"
	v.eval("location.hash = 'costs?period=30d&folder=dev&service=Compute+Cloud&by=resource'")
	v.press("#breakdown .link", name, kb.Enter)
	v.see("#breakdown th", "SKU")
	v.see("#savings td", name)
	v.open("try")
	v.see("#operation", "")
	v.eval("(operation.value = 'compute_snapshots', operation.dispatchEvent(new Event('change')))")
	v.press("#run", "", kb.Enter)
	v.see("#output pre", name)
	v.await("!document.querySelector('main b')")
}

func (v visit) tryIt() {
	v.press("#query", "", "cost_breakdown"+kb.Enter)
	v.see("#found", "cost_breakdown")
	v.press("[name=by]", "", "folder"+kb.Tab+"last_month"+kb.Enter)
	v.see("#output pre", "folder|amount")
	shown := v.eval("document.querySelector('#output pre').textContent")
	v.await("document.querySelector('#tokens').textContent === 'tokens: %d'", o200k.Count(shown))
	text, err := v.demo.as("admin").With("Accept", "text/plain").
		Send(v.t.Context(), http.MethodPost, "/v1/ops/cost_breakdown", []byte(`{"by": "folder", "period": "last_month"}`))
	// The last line has the call's id.
	if want, _, _ := strings.Cut(string(text), "source:"); err != nil || !strings.HasPrefix(shown, want) {
		v.t.Errorf("the page shows\n%s\na model gets\n%s%v", shown, text, err)
	}
	v.press("[name=period]", "", "someday"+kb.Enter)
	v.see("#output [role=alert]", `period "someday"`)
}

func (v visit) editLifetime() {
	lifetime := func() string {
		for _, l := range fetch[rest.CacheReport](v.t, v.demo.as("admin"), http.MethodGet, "/v1/admin/cache", "").Lifetimes {
			if l.Name == "dns" {
				return l.TTL
			}
		}
		return ""
	}
	before := lifetime()
	v.open("cache")
	v.see("td", "cost_breakdown")
	v.press("#ttl-dns", "", "soon"+kb.Enter)
	v.see("#message [role=alert]", `ttl cannot be "soon"`)
	v.press("#ttl-dns", "", "90s"+kb.Enter)
	v.see("#message", "The lifetime of dns is now 1m30s.")
	if got := lifetime(); got != "1m30s" {
		v.t.Errorf("the lifetime is %s", got)
	}
	// The table was drawn anew, and the focus must still be in the edited row.
	v.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	v.await("!document.getElementById('reset-dns')")
	if got := lifetime(); got != before {
		v.t.Errorf("after Reset the lifetime is %s, want %s", got, before)
	}
}

func (v visit) auditAndParameters() {
	v.open("audit")
	v.press("[name=operation]", "", "PUT /v1/admin/cache/ttl/dns"+kb.Enter)
	v.see("#records", `{"ttl":"90s"}`)
	v.await("!%s", element("#records", "cost_"))
	v.open("parameters")
	v.see("dt", "ClickHouse, embedded")
	v.see("#operations tr", "monitoring_logsit reads application dataconfirm")
	v.await("!document.querySelector('main :is(button, select, form)')")
}

func (v visit) russianAndNarrow() {
	v.do(chromedp.EmulateViewport(360, 740))
	v.press("#language button", "RU", kb.Enter)
	v.see("h1", "Параметры")
	v.await("![...document.querySelectorAll('#flows dd')].some((flow) => !/[а-я]/.test(flow.textContent))")
	for _, view := range []string{"costs", "try", "approvals", "parameters", "cache", "audit"} {
		if v.open(view); view == "costs" {
			v.see("#summary .notes", "демонстрационные данные")
			v.see("#savings .notes", "по загрузке CPU, дней: 14;")
		}
		v.await("document.documentElement.lang === 'ru' && /^[А-я]+$/.test(document.activeElement.textContent)")
		v.await("[document.documentElement, ...document.querySelectorAll('.scroll')].every((e) => e.scrollWidth <= e.clientWidth)")
	}
	v.press("#language button", "EN", kb.Enter)
	v.see("h1", "Audit")
}

func (v visit) limitedToken() {
	v.press("#sign-out", "", kb.Enter)
	v.await("!JSON.stringify([sessionStorage, localStorage, document.cookie, location.href]).includes(%q)", v.demo.Tokens["admin"])
	v.signIn(v.demo.Tokens["narrow"])
	v.see("main#audit", "This token may not use this view.")
	v.open("cache")
	v.see("main", "This token may not use this view.")
	v.open("approvals")
	v.see("main", "only an approver’s token can answer")
	v.open("costs")
	v.press("#period button", "Last month", kb.Enter) // in its first hour, this month has no rows
	v.await("location.hash.includes('last_month') && !document.querySelector('.plot .mean')")
	v.see("#summary", "Only these folders: dev.")
	v.press("#by button", "Folder", kb.Enter)
	v.see("#breakdown th", "Folder")
	v.await("!%s", element("#breakdown", "prod"))
}

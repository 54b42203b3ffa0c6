package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// tab is a page in headless Chromium. It fails the test on a console error or a request to another origin.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, origin string) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("accept-lang", "en"), chromedp.WindowSize(1280, 900))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root without it
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopWaiting()
		watching.Wait()
	})
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watching.Go(func() {
		for message, err := range messages {
			// The browser logs every refusal of the API, and the tests ask for some.
			refusal := message.Source == "network" && strings.HasPrefix(message.URL, origin+"/v1/")
			if err == nil && !refusal && message.Type != chromedp.ConsoleDebug {
				t.Errorf("the browser's console: %s (%s)", message, message.URL)
			}
		}
	})
	watching.Go(func() {
		for sent, err := range requests {
			if err == nil && !strings.HasPrefix(sent.Request.URL, origin+"/") {
				t.Errorf("a request left for %s", sent.Request.URL)
			}
		}
	})
	b := tab{t, ctx}
	b.do(chromedp.Navigate(origin))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// eval returns an expression's value as text.
func (b tab) eval(format string, args ...any) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(format, args...)+")"))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// await waits until the page has loaded all that it asked for, and a condition holds.
func (b tab) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(time.Minute); b.eval("!document.querySelector('[aria-busy]') && !!(%s)", condition) != "true"; {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\nThe page says:\n%s", condition, b.eval("document.body.innerText"))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func element(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q))", selector, text)
}

// see waits for an element that holds the text.
func (b tab) see(selector, text string) {
	b.t.Helper()
	b.await("%s", element(selector, text))
}

// press focuses an element that holds the text and sends it keys, so all that the tests do can be done without a mouse.
func (b tab) press(selector, text, keys string) {
	b.t.Helper()
	b.see(selector, text)
	b.await("((e) => (e.focus(), e.select?.(), e === document.activeElement))(%s)", element(selector, text))
	b.do(chromedp.KeyEvent(keys))
}

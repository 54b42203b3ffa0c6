// Command yclens gives AI assistants small, exact, read-only answers about Yandex Cloud.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"yclens/internal/op"
	"yclens/server/client"
)

func main() { os.Exit(run()) }

// errReported makes a command fail after it has printed its own error.
var errReported = errors.New("failed")

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	// The log is text on a terminal, and JSON anywhere else.
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	if term.IsTerminal(int(os.Stderr.Fd())) {
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	}

	flags := &globalFlags{}
	err := rootCommand(flags).ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	report(err, flags.json)
	return 1
}

func report(err error, asJSON bool) {
	refusal, refused := errors.AsType[*client.ResponseError](err)
	failure, known := errors.AsType[*op.Error](err)
	switch {
	case errors.Is(err, errReported):
	case refused && (asJSON || refusal.Failure == nil):
		fmt.Printf("%s\n", refusal.Body)
	case refused:
		fmt.Fprint(os.Stderr, failure.Text())
		if failure.Confirmation != nil {
			fmt.Fprintln(os.Stderr, "or run: yclens confirm approve", failure.Confirmation.ID)
		}
	default:
		fmt.Fprintln(os.Stderr, "error:", err)
		if known && failure.Cause != nil {
			fmt.Fprintln(os.Stderr, "cause:", failure.Cause)
		}
		if known && failure.Hint != "" {
			fmt.Fprintln(os.Stderr, "hint:", failure.Hint)
		}
	}
}

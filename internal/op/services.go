package op

import (
	"strings"
	"time"
)

// Service is a group of operations, which are published, granted and deferred together.
type Service struct {
	// Name is the part of its operations' names before the first underscore.
	Name string
	// Purpose is shown to a person who approves a call.
	Purpose string
	// Topic tells a model, in a few words, what search_tools can find here. A connected service has none.
	Topic string
	// Lifetime is how long its operations' values are cached. Zero means the default.
	Lifetime time.Duration
}

// ServiceOf returns the part of an operation's name before the first underscore.
func ServiceOf(name string) string {
	service, _, _ := strings.Cut(name, "_")
	return service
}

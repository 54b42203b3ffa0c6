package monitoring

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"

	"yclens/internal/op"
)

// An entryGroup is the entries of one resource and level whose messages differ only in numbers and ids.
type entryGroup struct {
	count  int
	first  time.Time
	latest *logging.LogEntry
	folder string
}

var (
	// wordWithDigit matches a word with a digit in it.
	wordWithDigit = regexp.MustCompile(`[\w-]*\d[\w-]*`)
	// status matches an HTTP status, the one number that tells lines apart.
	status = regexp.MustCompile(`(?i)(?:status|code|HTTP/[\d.]+|(?:GET|POST|PUT|PATCH|DELETE) \S+)\W{1,3}([1-5]\d\d)\b`)
)

func groupRepeats(entries []*logging.LogEntry, folder string) []*entryGroup {
	var lines []*entryGroup
	byKey := map[string]*entryGroup{}
	for _, entry := range entries {
		key := op.Key(entry.GetLevel().String(), entry.GetResource().GetId(), patternOf(op.Shorten(entry.GetMessage(), messageLength)))
		line := byKey[key]
		if line == nil {
			line = &entryGroup{first: timeOf(entry), latest: entry, folder: folder}
			byKey[key], lines = line, append(lines, line)
		}
		line.count++
		if timeOf(entry).Before(line.first) {
			line.first = timeOf(entry)
		}
		if timeOf(entry).After(timeOf(line.latest)) {
			line.latest = entry
		}
	}
	return lines
}

// patternOf is what repeats of a message have in common. An audit event is kept whole, since web-1 is not web-2.
func patternOf(message string) string {
	if eventType.MatchString(message) {
		return message
	}
	pattern := wordWithDigit.ReplaceAllString(message, "#")
	if match := status.FindStringSubmatch(message); match != nil {
		return pattern + " " + match[1]
	}
	return pattern
}

// secrets match what is usually a credential in a log line; the groups before and after it are kept. They cannot catch every one.
var secrets = []*regexp.Regexp{
	regexp.MustCompile(`(://[^/\s:@]*:)[^@\s]+(@)`),
	regexp.MustCompile(`(?i)\b((?:bearer|basic|api-key) )[\w.~+/=-]{8,}`),
	regexp.MustCompile(`(?i)((?:password|passwd|pwd|secret|token|key|session|cookie|signature)["']?\s*[=:]\s*)(?:"[^"]*"|'[^']*'|[^\s,;&]+)`),
	regexp.MustCompile(`\b(?:t1\.[\w.-]{10,}|y[0-3]_[\w-]{20,}|AQVN[\w-]{20,}|eyJ[\w-]+\.[\w-]+\.[\w-]+)`),
	regexp.MustCompile(`(?s)(PRIVATE KEY-----).+`),
}

func maskSecrets(message string) string {
	for _, secret := range secrets {
		message = secret.ReplaceAllString(message, "${1}***${2}")
	}
	return message
}

func (s logSearch) rows(lines []*entryGroup) [][]string {
	var rows [][]string
	for _, line := range lines {
		entry, first := line.latest, ""
		if line.count > 1 {
			first = s.formatTime(line.first)
		}
		level := strings.Replace(strings.ToLower(entry.GetLevel().String()), "level_unspecified", "none", 1)
		rows = append(rows, []string{
			strconv.Itoa(line.count), level, s.resourceName(line), s.reader.FolderName(line.folder), first, s.formatTime(timeOf(entry)),
			op.Shorten(maskSecrets(entry.GetMessage()), messageLength),
		})
	}
	return rows
}

// resourceName names the resource that wrote a line, if the caller may list it, and otherwise gives its type.
func (s logSearch) resourceName(line *entryGroup) string {
	resource := line.latest.GetResource()
	if kind, known := logResourceKinds[resource.GetType()]; known && s.reader.May(kind) {
		for _, named := range s.reader.Within([]string{line.folder}).Named(kind) {
			if named.ID == resource.GetId() {
				return named.Title()
			}
		}
	}
	return op.Shorten(cmp.Or(resource.GetType(), resource.GetId()), 60)
}

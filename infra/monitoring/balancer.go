package monitoring

import (
	"strconv"
	"strings"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"

	"yclens/internal/lists"
)

const balancerResourceType = "alb.loadBalancer"

// describeRequests replaces the message of each application balancer's entry by the request, whose details are only in the JSON payload.
// The query, headers and client's address are left out, and an entry that has the searched text only there is dropped.
func describeRequests(entries []*logging.LogEntry, text string) []*logging.LogEntry {
	return lists.Filter(entries, func(entry *logging.LogEntry) bool {
		if entry.GetResource().GetType() != balancerResourceType {
			return true
		}
		fields := entry.GetJsonPayload().GetFields()
		if status := fields["http_status"]; status != nil {
			code := status.GetStringValue()
			if code == "" {
				code = strconv.Itoa(int(status.GetNumberValue()))
			}
			path, _, _ := strings.Cut(fields["request_uri"].GetStringValue(), "?")
			entry.Message = strings.Join(strings.Fields(strings.Join([]string{
				"status=" + code, fields["http_method"].GetStringValue(), fields["authority"].GetStringValue() + path, fields["error_details"].GetStringValue(),
			}, " ")), " ")
		}
		return strings.Contains(strings.ToLower(entry.GetMessage()), strings.ToLower(text))
	})
}

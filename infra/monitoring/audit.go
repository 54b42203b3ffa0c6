package monitoring

import (
	"regexp"
	"strings"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"yclens/infra"
)

// eventType matches the type of an audit event, and its service.
var eventType = regexp.MustCompile(`yandex\.cloud\.audit\.(\w+)[\w.]*`)

// visibleEntries drops the audit events that the caller may not see, and hides authors that the caller may not see.
// An event that matched the searched text only in a hidden author is dropped too, or a search could confirm a guessed name.
func visibleEntries(r *infra.Reader, entries []*logging.LogEntry, text string) (shown []*logging.LogEntry) {
	for _, entry := range entries {
		message := entry.GetMessage()
		at := eventType.FindStringSubmatchIndex(message)
		if at == nil {
			shown = append(shown, entry)
		} else if event := eventOf(message[at[2]:at[3]], entry.GetJsonPayload()); r.MaySee(event) {
			if event.SubjectName != "" { // it is the first name after the type
				entry.Message = message[:at[1]] + strings.Replace(message[at[1]:], event.SubjectName, r.Author(event), 1)
			}
			if entry.GetMessage() == message || strings.Contains(strings.ToLower(entry.GetMessage()), strings.ToLower(text)) {
				shown = append(shown, entry)
			}
		}
	}
	return shown
}

func eventOf(service string, payload *structpb.Struct) infra.Event {
	subject := payload.GetFields()["authentication"].GetStructValue().GetFields()
	event := infra.Event{Service: service, SubjectID: subject["subject_id"].GetStringValue(), SubjectName: subject["subject_name"].GetStringValue()}
	for _, step := range payload.GetFields()["resource_metadata"].GetStructValue().GetFields()["path"].GetListValue().GetValues() {
		switch place := step.GetStructValue().GetFields(); place["resource_type"].GetStringValue() {
		case "resource-manager.cloud":
			event.CloudID = place["resource_id"].GetStringValue()
		case "resource-manager.folder":
			event.FolderID = place["resource_id"].GetStringValue()
		}
	}
	return event
}

// Package audittrail loads the files of Audit Trails into ClickHouse, and finds the operations that their events report.
// It knows nothing of rights: package infra decides who sees what.
package audittrail

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"yclens/internal/op"
)

// An Action is what an operation does to its resource as a whole.
type Action string

const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// The statuses that matter here. The cloud also has ERROR and CANCELLED.
const (
	Started = "STARTED"
	Done    = "DONE"
)

// An Event holds the only fields that are kept of an audit event. The rest is free-form, and can hold secrets.
type Event struct {
	ID        string    `ch:"id"`
	RequestID string    `ch:"request_id"`
	Time      time.Time `ch:"time"`
	// Service and Name are the parts of its type: mdb.postgresql and DeleteCluster.
	Service   string `ch:"service"`
	Name      string `ch:"name"`
	Action    string `ch:"action"`
	Status    string `ch:"status"`
	ErrorCode uint32 `ch:"error_code"`
	// CloudID and FolderID are empty for an event above them, and for some that do not say where they happened.
	CloudID  string `ch:"cloud"`
	FolderID string `ch:"folder"`
	// Object is what the event calls its resource, such as instance or security_group.
	Object       string `ch:"object"`
	ResourceID   string `ch:"resource_id"`
	ResourceName string `ch:"resource_name"`
	SubjectID    string `ch:"subject_id"`
	SubjectName  string `ch:"subject_name"`
	// The impersonator is who acted as the subject, if anyone did.
	ImpersonatorID   string `ch:"impersonator_id"`
	ImpersonatorName string `ch:"impersonator_name"`
}

// rawEvent is the part of the cloud's format that is read.
type rawEvent struct {
	ID             string `json:"event_id"`
	Type           string `json:"event_type"`
	Time           string `json:"event_time"`
	Status         string `json:"event_status"`
	Authentication struct {
		SubjectID   string `json:"subject_id"`
		SubjectName string `json:"subject_name"`
		Token       struct {
			ImpersonatorID   string `json:"impersonator_id"`
			ImpersonatorName string `json:"impersonator_name"`
		} `json:"token_info"`
	} `json:"authentication"`
	Resource struct {
		Path []struct {
			Type string `json:"resource_type"`
			ID   string `json:"resource_id"`
		} `json:"path"`
	} `json:"resource_metadata"`
	Request struct {
		ID string `json:"request_id"`
	} `json:"request_metadata"`
	Error struct {
		Code uint32 `json:"code"`
	} `json:"error"`
	Details details `json:"details"`
}

type details map[string]json.RawMessage

// maxText bounds every text that is kept.
const maxText = 200

// text is empty unless the key holds a string.
func (d details) text(key string) (value string) {
	if raw, ok := d[key]; ok {
		_ = json.Unmarshal(raw, &value)
	}
	return value
}

var (
	eventType = regexp.MustCompile(`^yandex\.cloud\.(?:audit\.)?([\w.]{1,80})\.(\w{1,80})$`)
	// notAChange matches data events, which a trail can be set to collect too: reads, uses, and writes of a bucket's objects.
	notAChange = regexp.MustCompile(`^(Get|List|Read|Describe|Search|Download|Pull|Invoke|Generate|Impersonate|Object|ProcessDNS|(Asymmetric)?(Decrypt|Sign)|(Re)?Encrypt)([A-Z]|$)` +
		`|(Login|Logout|SQLRequest|Authenticate)$|^CreateIamToken`)
	word = regexp.MustCompile(`[A-Z]{2,}s?$|[A-Z]?[a-z0-9]+|[A-Z]`)
)

// event returns what is kept, and whether it reports a change. Its errors repeat nothing of the file.
func (raw *rawEvent) event() (e Event, isChange bool, err error) {
	parts := eventType.FindStringSubmatch(raw.Type)
	if parts == nil {
		return e, false, errors.New("it has no event_type like yandex.cloud.audit.compute.CreateInstance")
	}
	at, err := time.Parse(time.RFC3339, raw.Time)
	if err != nil || at.Year() < 2000 || at.Year() > 2200 {
		return e, false, errors.New("it has no event_time like 2026-09-14T10:00:00Z")
	}
	if notAChange.MatchString(parts[2]) {
		return e, false, nil
	}
	who := &raw.Authentication
	e = Event{
		ID: raw.ID, RequestID: raw.Request.ID, Time: at.UTC().Truncate(time.Millisecond), Service: parts[1], Name: parts[2],
		Status: cmp.Or(raw.Status, Done), ErrorCode: raw.Error.Code,
		SubjectID: who.SubjectID, SubjectName: who.SubjectName, ImpersonatorID: who.Token.ImpersonatorID, ImpersonatorName: who.Token.ImpersonatorName,
	}
	if e.Status == "RUNNING" {
		e.Status = Started
	}
	for _, step := range raw.Resource.Path {
		switch step.Type {
		case "resource-manager.cloud":
			e.CloudID = step.ID
		case "resource-manager.folder":
			e.FolderID = step.ID
		}
	}
	e.FolderID = cmp.Or(e.FolderID, raw.Details.text("folder_id"))
	e.findResource(raw.Details)
	for _, text := range []*string{
		&e.ID, &e.RequestID, &e.Status, &e.CloudID, &e.FolderID, &e.ResourceID, &e.ResourceName, &e.SubjectID, &e.SubjectName, &e.ImpersonatorID, &e.ImpersonatorName,
	} {
		*text = op.Shorten(*text, maxText)
	}
	return e, true, nil
}

var actions = map[string]Action{"create": Create, "restore": Create, "delete": Delete}

// wordsOf splits an event's name. It moves the verb to the front in those of Object Storage, such as BucketDelete.
func wordsOf(name string) []string {
	words := strings.Fields(strings.ToLower(strings.Join(word.FindAllString(name, -1), " ")))
	if last := len(words) - 1; last > 0 && slices.Contains([]string{"create", "update", "delete"}, words[last]) && actions[words[0]] == "" && words[0] != "apply" {
		return slices.Concat(words[last:], words[:last])
	}
	return words
}

// Description reads as those of the API's operations do: "Delete instance".
func (e *Event) Description() string {
	text := cmp.Or(strings.Join(wordsOf(e.Name), " "), e.Name)
	return strings.ToUpper(text[:1]) + text[1:]
}

// owners are the objects whose parts have events of their own, such as a cluster's users and a secret's versions.
var owners = []string{"cluster", "secret", "function", "container", "http_router", "dns_zone", "zone", "registry", "service_account"}

// findResource looks in the details for the id of the first thing that the event's name mentions: the VM of AttachInstanceDisk.
// Failing that it takes the owner of the part that is meant, and then a thing that has only a name.
func (e *Event) findResource(d details) {
	words := wordsOf(e.Name)
	var mentioned []string
	for from := range words {
		for to := from + 1; to <= len(words); to++ {
			if object := strings.Join(words[from:to], "_"); object != "version" {
				mentioned = append(mentioned, object)
			}
		}
	}
	having := func(suffix string, objects []string) string {
		if at := slices.IndexFunc(objects, func(object string) bool { return d.text(object+suffix) != "" }); at >= 0 {
			return objects[at]
		}
		return ""
	}
	// The zone_id of other services is an availability zone.
	owners := slices.DeleteFunc(slices.Clone(owners), func(owner string) bool { return owner == "zone" && e.Service != "dns" })
	e.Object = cmp.Or(having("_id", mentioned), having("_id", owners), having("_name", mentioned))
	e.ResourceID, e.ResourceName = d.text(e.Object+"_id"), d.text(e.Object+"_name")
	if e.Object == "" && len(words) > 1 {
		e.Object, e.ResourceID, e.ResourceName = strings.Join(words[1:], "_"), cmp.Or(d.text("id"), d.text("resource_id")), cmp.Or(d.text("name"), d.text("resource_name"))
	}
	if e.Object == "bucket" { // its name is its id
		e.ResourceID = cmp.Or(e.ResourceName, e.ResourceID)
		e.ResourceName = e.ResourceID
	}
	if e.ResourceID == "" && e.ResourceName != "" { // a bare name could be taken for a bucket's id
		e.ResourceID = e.Object + "/" + e.ResourceName
	}
	e.Action = string(Update)
	if len(words) > 1 && actions[words[0]] != "" && strings.HasSuffix(strings.Join(words, "_"), "_"+e.Object) {
		e.Action = string(actions[words[0]])
	}
}

package infra

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/internal/lists"
	"yclens/internal/yc"
	"yclens/internal/yc/protos"
)

// A protoValue reads a message's fields by name, for fields that many message types share.
// Where a field is missing or unset, it is empty and gives zero values.
type protoValue struct {
	field protoreflect.FieldDescriptor
	value protoreflect.Value
}

func protoValueOf(message proto.Message) protoValue {
	return protoValue{value: protoreflect.ValueOfMessage(message.ProtoReflect())}
}

func (n protoValue) message() protoreflect.Message {
	message, _ := n.value.Interface().(protoreflect.Message)
	return message
}

// at follows the first of the dotted paths that leads to a set field.
func (n protoValue) at(paths ...string) protoValue {
	for _, path := range paths {
		found := n
		for name := range strings.SplitSeq(path, ".") {
			found = found.child(protoreflect.Name(name))
		}
		if found.value.IsValid() {
			return found
		}
	}
	return protoValue{}
}

// child returns a field, or the chosen member of a oneof.
func (n protoValue) child(name protoreflect.Name) protoValue {
	message := n.message()
	if message == nil {
		return protoValue{}
	}
	field := message.Descriptor().Fields().ByName(name)
	if oneof := message.Descriptor().Oneofs().ByName(name); oneof != nil {
		field = message.WhichOneof(oneof)
	}
	if field == nil || !message.Has(field) {
		return protoValue{}
	}
	return protoValue{field, message.Get(field)}
}

// name tells which member of a oneof was chosen.
func (n protoValue) name() string {
	if n.field == nil {
		return ""
	}
	return string(n.field.Name())
}

func (n protoValue) text() string {
	switch value := n.value.Interface().(type) {
	case string:
		return value
	case protoreflect.EnumNumber:
		return enumNumberText(n.field.Enum(), value)
	}
	return ""
}

func (n protoValue) number() int64 { number, _ := n.value.Interface().(int64); return number }

func (n protoValue) isTrue() bool { truth, _ := n.value.Interface().(bool); return truth }

func (n protoValue) items() []protoValue {
	list, ok := n.value.Interface().(protoreflect.List)
	if !ok {
		return nil
	}
	items := make([]protoValue, list.Len())
	for i := range items {
		items[i] = protoValue{n.field, list.Get(i)}
	}
	return items
}

func (n protoValue) texts() []string { return lists.Map(n.items(), protoValue.text) }

func (n protoValue) time() time.Time {
	return timeOf(&timestamppb.Timestamp{Seconds: n.child("seconds").number(), Nanos: n.child("nanos").smallNumber()})
}

func (n protoValue) smallNumber() int32 { number, _ := n.value.Interface().(int32); return number }

func (n protoValue) textMap() map[string]string {
	entries, ok := n.value.Interface().(protoreflect.Map)
	if !ok {
		return nil
	}
	texts := make(map[string]string, entries.Len())
	for key, value := range entries.Range {
		texts[key.String()] = value.String()
	}
	return texts
}

// each returns the items of a repeated field, or else the value alone.
func (n protoValue) each() []protoValue {
	if _, repeated := n.value.Interface().(protoreflect.List); repeated {
		return n.items()
	}
	return []protoValue{n}
}

// textsAt returns the texts at the dotted paths, which may lead through repeated fields.
func (n protoValue) textsAt(paths ...string) (texts []string) {
	for _, path := range paths {
		name, rest, deeper := strings.Cut(path, ".")
		for _, found := range n.child(protoreflect.Name(name)).each() {
			if deeper {
				texts = append(texts, found.textsAt(rest)...)
			} else if found.text() != "" {
				texts = append(texts, found.text())
			}
		}
	}
	return texts
}

// textsNamed returns the texts of the fields with these names, at any depth. A message with such a name gives its id.
func (n protoValue) textsNamed(names []protoreflect.Name) (texts []string) {
	if n.message() == nil {
		return nil
	}
	for field, value := range n.message().Range {
		for _, found := range (protoValue{field, value}).each() {
			if slices.Contains(names, field.Name()) {
				texts = append(texts, cmp.Or(found.text(), found.child("id").text()))
			} else {
				texts = append(texts, found.textsNamed(names)...)
			}
		}
	}
	return texts
}

// fieldNamesIn returns the names of a message's fields, at any depth.
func fieldNamesIn(message protoreflect.MessageDescriptor) map[protoreflect.Name]bool {
	names := map[protoreflect.Name]bool{}
	for pending, i := []protoreflect.MessageDescriptor{message}, 0; i < len(pending); i++ {
		for j := range pending[i].Fields().Len() {
			field := pending[i].Fields().Get(j)
			if names[field.Name()] = true; field.Message() != nil {
				pending = appendNew(pending, field.Message())
			}
		}
	}
	return names
}

// itemOf returns the type of a list method's items. It panics if there is no such method.
func itemOf(method string) protoreflect.MessageDescriptor {
	described, err := protos.Method(method)
	if err != nil {
		panic("infra: " + err.Error())
	}
	return yc.ItemsField(described).Message()
}

// apiOf returns what the methods of one API begin with, such as "/yandex.cloud.compute.v1.".
func apiOf(method string) string { return method[:strings.LastIndexByte(method, '.')+1] }

// enumText returns an enum value in lower case, without the prefix that repeats the enum's name.
func enumText(value protoreflect.Enum) string {
	return enumNumberText(value.Descriptor(), value.Number())
}

func enumNumberText(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	value := enum.Values().ByNumber(number)
	if value == nil || strings.HasSuffix(string(value.Name()), "UNSPECIFIED") {
		return ""
	}
	name := strings.ToLower(string(value.Name()))
	for i, c := range name {
		if c == '_' && strings.EqualFold(strings.ReplaceAll(name[:i], "_", ""), string(enum.Name())) {
			return name[i+1:]
		}
	}
	return name
}

func statusesOf(message proto.Message) []string {
	return statusesIn(message.ProtoReflect().Descriptor(), "status", "health")
}

func statusesIn(message protoreflect.MessageDescriptor, fieldNames ...protoreflect.Name) (statuses []string) {
	for _, name := range fieldNames {
		if field := message.Fields().ByName(name); field != nil && field.Enum() != nil {
			for i := range field.Enum().Values().Len() {
				if status := enumNumberText(field.Enum(), field.Enum().Values().Get(i).Number()); status != "" {
					statuses = append(statuses, status)
				}
			}
		}
	}
	return statuses
}

// fillFrom copies the common fields that the kind has not set itself.
func (r *Resource) fillFrom(message proto.Message) {
	n := protoValueOf(message)
	r.ID = cmp.Or(r.ID, n.child("id").text())
	r.Name = cmp.Or(r.Name, n.child("name").text())
	r.FolderID = cmp.Or(r.FolderID, n.child("folder_id").text())
	r.Status = cmp.Or(r.Status, n.child("status").text())
	r.Health = cmp.Or(r.Health, n.child("health").text())
	if r.Created.IsZero() {
		r.Created = n.child("created_at").time()
	}
	if r.Labels == nil {
		r.Labels = n.child("labels").textMap()
	}
}

// timeOf gives the zero time, not 1970, for an unset timestamp.
func timeOf(stamp *timestamppb.Timestamp) time.Time {
	if stamp.GetSeconds() == 0 {
		return time.Time{}
	}
	return stamp.AsTime()
}

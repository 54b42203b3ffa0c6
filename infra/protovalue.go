package infra

import (
	"cmp"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/internal/lists"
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
	var statuses []string
	for _, name := range []protoreflect.Name{"status", "health"} {
		if field := message.ProtoReflect().Descriptor().Fields().ByName(name); field != nil && field.Enum() != nil {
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
	if dated, ok := message.(interface{ GetCreatedAt() *timestamppb.Timestamp }); ok {
		r.Created = timeOf(dated.GetCreatedAt())
	}
	if withLabels, ok := message.(interface{ GetLabels() map[string]string }); ok {
		r.Labels = withLabels.GetLabels()
	}
}

// timeOf gives the zero time, not 1970, for an unset timestamp.
func timeOf(stamp *timestamppb.Timestamp) time.Time {
	if stamp.GetSeconds() == 0 {
		return time.Time{}
	}
	return stamp.AsTime()
}

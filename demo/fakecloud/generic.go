package fakecloud

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"yclens/internal/lists"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"yclens/demo/estate"
	"yclens/internal/yc/protos"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

// answer serves any Get or List from the shapes of its request and reply. Filters and ordering are ignored.
func (s *Server) answer(method protoreflect.MethodDescriptor, request proto.Message) (proto.Message, error) {
	if reply, err := s.answerSpecialCase(request); reply != nil || err != nil {
		return reply, err
	}
	name, out := string(method.Name()), method.Output()
	keys := requestKeys(request.ProtoReflect())
	if service := method.Parent(); service.Name() == "VersionsService" { // the engines share one message type
		keys = []string{string(service.ParentFile().Package())}
	}
	if service := method.Parent(); service.Name() == "MaintenanceService" { // and so do all services here
		keys = append(keys, string(service.ParentFile().Package()))
	}
	if name == "ListMasterHosts" || name == "ListSegmentHosts" { // both list one message type
		keys = append(keys, name)
	}
	stored := len(s.Estate.Select(out.FullName())) > 0
	switch {
	case strings.HasPrefix(name, "List") && !stored && listField(out) != nil:
		return s.list(request, keys, protos.New(out))
	case !strings.HasPrefix(name, "List") && !strings.HasPrefix(name, "Get"):
		return nil, failure(codes.Unimplemented, "The fake cloud only reads")
	case !stored && out.Fields().Len() == 1 && out.Fields().Get(0).Message() != nil:
		// A reply that only wraps the resource.
		field, reply := out.Fields().Get(0), protos.New(out)
		m, err := s.get(field.Message().FullName(), request, keys)
		if err != nil {
			return nil, err
		}
		reply.ProtoReflect().Set(field, protoreflect.ValueOfMessage(m.ProtoReflect()))
		return reply, nil
	}
	return s.get(out.FullName(), request, keys)
}

func (s *Server) get(kind protoreflect.FullName, request proto.Message, keys []string) (proto.Message, error) {
	for _, it := range s.Estate.Select(kind, keys...) {
		named := slices.ContainsFunc(it.Names(), func(name string) bool { return slices.Contains(keys, name) })
		if named || request.ProtoReflect().Descriptor().Fields().Len() == 0 {
			return applyView(it.Message, request), nil
		}
	}
	return nil, failure(codes.NotFound, string(kind.Name())+" not found")
}

func (s *Server) list(request proto.Message, keys []string, reply proto.Message) (proto.Message, error) {
	if len(keys) == 0 && request.ProtoReflect().Descriptor().Fields().ByName("folder_id") != nil {
		return nil, failure(codes.InvalidArgument, "folder_id is required")
	}
	if folder := s.Estate.Get(estate.Field(request, "folder_id")); folder != nil && proto.MessageName(folder.Message).Name() != "Folder" {
		return nil, failure(codes.NotFound, "Folder not found")
	}
	for _, key := range keys {
		if !s.Estate.Knows(key) && !strings.HasPrefix(key, "yandex.cloud.") {
			return nil, failure(codes.NotFound, key+" not found")
		}
	}
	element := listField(reply.ProtoReflect().Descriptor()).Message()
	kind, preview := strings.CutSuffix(string(element.FullName()), "Preview")
	all := lists.Map(s.Estate.Select(protoreflect.FullName(kind), keys...), func(it *estate.Item) proto.Message { return it.Message })
	if kind == "yandex.cloud.operation.Operation" {
		slices.SortStableFunc(all, newestFirst)
	}
	return s.page(request, reply, all, func(m proto.Message) proto.Message {
		if preview {
			return convert(m, protos.New(element))
		}
		return applyView(m, request)
	})
}

// page fills the reply's list with the part of all that the request asks for, each converted by show.
func (s *Server) page(request, reply proto.Message, all []proto.Message, show func(proto.Message) proto.Message) (proto.Message, error) {
	size := len(all) // a method without paging
	if field := request.ProtoReflect().Descriptor().Fields().ByName("page_size"); field != nil {
		asked := request.ProtoReflect().Get(field).Int()
		if asked < 0 || asked > maxPageSize {
			return nil, failure(codes.InvalidArgument, "page_size must be between 0 and 1000")
		}
		size = s.capPage(int(asked))
	}
	start, err := strconv.Atoi(cmp.Or(estate.Field(request, "page_token"), "0"))
	if err != nil || start < 0 || start > len(all) {
		return nil, failure(codes.InvalidArgument, "Invalid page_token")
	}
	r, end := reply.ProtoReflect(), min(start+size, len(all))
	list := r.Mutable(listField(r.Descriptor())).List()
	for _, m := range all[start:end] {
		list.Append(protoreflect.ValueOfMessage(show(m).ProtoReflect()))
	}
	if end < len(all) {
		r.Set(r.Descriptor().Fields().ByName("next_page_token"), protoreflect.ValueOfString(strconv.Itoa(end)))
	}
	return reply, nil
}

func (s *Server) capPage(asked int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(cmp.Or(asked, defaultPageSize), s.pageSize)
}

func listField(reply protoreflect.MessageDescriptor) protoreflect.FieldDescriptor {
	for i := range reply.Fields().Len() {
		if f := reply.Fields().Get(i); f.IsList() && f.Message() != nil {
			return f
		}
	}
	return nil
}

// notKeys are the string fields of requests that do not name a resource or its parent.
var notKeys = []protoreflect.Name{"page_token", "filter", "order_by", "currency", "name_pattern_or_id", "type", "jwt"}

// requestKeys returns the ids and names in a request, in field order.
func requestKeys(request protoreflect.Message) []string {
	var keys []string
	for i := range request.Descriptor().Fields().Len() {
		switch f := request.Descriptor().Fields().Get(i); {
		case !request.Has(f) || f.IsList() || f.IsMap() || slices.Contains(notKeys, f.Name()):
		case f.Kind() == protoreflect.StringKind:
			keys = append(keys, request.Get(f).String())
		case f.Kind() == protoreflect.MessageKind:
			keys = append(keys, requestKeys(request.Get(f).Message())...)
		}
	}
	return keys
}

// convert copies the fields that two message types share by name.
func convert(from, to proto.Message) proto.Message {
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal([]byte(protojson.Format(from)), to); err != nil {
		panic(err) // a preview's fields have the types of the full message's
	}
	return to
}

package yc

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"yclens/internal/op"
	"yclens/internal/yc/protos"
)

const (
	pageSize = 1000
	maxPages = 1000
)

// List pages a method to its end and returns the items of the reply's first repeated message field, which must be of type M.
// If any page fails, it returns nothing.
func List[M proto.Message](ctx context.Context, conn grpc.ClientConnInterface, method string, request proto.Message) ([]M, error) {
	described, err := protos.Method(method)
	if err != nil {
		return nil, err
	}
	page := proto.Clone(request).ProtoReflect()
	if size := page.Descriptor().Fields().ByName("page_size"); size != nil {
		page.Set(size, protoreflect.ValueOfInt64(pageSize))
	}
	itemsField := ItemsField(described)
	nextField := described.Output().Fields().ByName("next_page_token")

	var items []M
	for range maxPages {
		reply := protos.New(described.Output()).ProtoReflect()
		if err := conn.Invoke(ctx, method, page.Interface(), reply.Interface()); err != nil {
			return nil, err
		}
		list := reply.Get(itemsField).List()
		for i := range list.Len() {
			item := list.Get(i).Message().Interface()
			if _, ok := item.(M); !ok { // all parts of a dynamic reply are dynamic, even those that have a generated type
				generated := protos.New(itemsField.Message())
				proto.Merge(generated, item)
				item = generated
			}
			items = append(items, item.(M))
		}
		if nextField == nil || reply.Get(nextField).String() == "" {
			return items, nil
		}
		page.Set(page.Descriptor().Fields().ByName("page_token"), reply.Get(nextField))
	}
	return nil, op.Errorf(op.Unavailable, "the cloud's list did not end after %d pages", maxPages)
}

// ListOf is List for a request that holds only its parent's id: in folder_id if it has that field, else in its first text field.
// An empty parent sets nothing.
func ListOf[M proto.Message](ctx context.Context, conn grpc.ClientConnInterface, method, parent string) ([]M, error) {
	return ListBy[M](ctx, conn, method, "", parent)
}

// ListBy is ListOf with the parent's id in the named field.
func ListBy[M proto.Message](ctx context.Context, conn grpc.ClientConnInterface, method string, field protoreflect.Name, parent string) ([]M, error) {
	described, err := protos.Method(method)
	if err != nil {
		return nil, err
	}
	return List[M](ctx, conn, method, requestWith(described, field, parent))
}

// Get calls a method whose request holds only an id.
func Get(ctx context.Context, conn grpc.ClientConnInterface, method, id string) (proto.Message, error) {
	described, err := protos.Method(method)
	if err != nil {
		return nil, err
	}
	reply := protos.New(described.Output())
	return reply, conn.Invoke(ctx, method, requestWith(described, "", id), reply)
}

func requestWith(method protoreflect.MethodDescriptor, field protoreflect.Name, id string) proto.Message {
	request := protos.New(method.Input())
	if id != "" {
		request.ProtoReflect().Set(cmp.Or(method.Input().Fields().ByName(field), parentField(method.Input())), protoreflect.ValueOfString(id))
	}
	return request
}

// ItemsField returns the field of a list method's reply that holds the items.
func ItemsField(method protoreflect.MethodDescriptor) protoreflect.FieldDescriptor {
	return firstField(method.Output(), func(f protoreflect.FieldDescriptor) bool { return f.IsList() && f.Message() != nil })
}

func parentField(request protoreflect.MessageDescriptor) protoreflect.FieldDescriptor {
	if folder := request.Fields().ByName("folder_id"); folder != nil {
		return folder
	}
	return firstField(request, func(f protoreflect.FieldDescriptor) bool {
		return f.Kind() == protoreflect.StringKind && f.Name() != "page_token" && f.Name() != "filter"
	})
}

func firstField(message protoreflect.MessageDescriptor, wanted func(protoreflect.FieldDescriptor) bool) protoreflect.FieldDescriptor {
	for i := range message.Fields().Len() {
		if field := message.Fields().Get(i); wanted(field) {
			return field
		}
	}
	return nil
}

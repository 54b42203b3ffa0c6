package yc

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"yclens/internal/op"
)

const (
	pageSize = 1000
	maxPages = 1000
)

// List pages a method to its end and returns the items of the reply's first repeated message field, which must be of type M.
// If any page fails, it returns nothing.
func List[M proto.Message](ctx context.Context, conn grpc.ClientConnInterface, method string, request proto.Message) ([]M, error) {
	_, replyType, err := messageTypes(method)
	if err != nil {
		return nil, err
	}
	page := proto.Clone(request).ProtoReflect()
	if size := page.Descriptor().Fields().ByName("page_size"); size != nil {
		page.Set(size, protoreflect.ValueOfInt64(pageSize))
	}
	itemsField := firstList(replyType.Descriptor())
	nextField := replyType.Descriptor().Fields().ByName("next_page_token")

	var items []M
	for range maxPages {
		reply := replyType.New()
		if err := conn.Invoke(ctx, method, page.Interface(), reply.Interface()); err != nil {
			return nil, err
		}
		list := reply.Get(itemsField).List()
		for i := range list.Len() {
			items = append(items, list.Get(i).Message().Interface().(M))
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
	requestType, _, err := messageTypes(method)
	if err != nil {
		return nil, err
	}
	request := requestType.New()
	if parent != "" {
		request.Set(parentField(request.Descriptor()), protoreflect.ValueOfString(parent))
	}
	return List[M](ctx, conn, method, request.Interface())
}

func messageTypes(method string) (request, reply protoreflect.MessageType, err error) {
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(fullName(method))
	if err != nil {
		return nil, nil, fmt.Errorf("method %s: %w", method, err)
	}
	descriptor := found.(protoreflect.MethodDescriptor)
	if request, err = protoregistry.GlobalTypes.FindMessageByName(descriptor.Input().FullName()); err != nil {
		return nil, nil, err
	}
	reply, err = protoregistry.GlobalTypes.FindMessageByName(descriptor.Output().FullName())
	return request, reply, err
}

func firstList(reply protoreflect.MessageDescriptor) protoreflect.FieldDescriptor {
	return firstField(reply, func(f protoreflect.FieldDescriptor) bool { return f.IsList() && f.Message() != nil })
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

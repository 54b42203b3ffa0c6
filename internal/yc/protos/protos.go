// Package protos finds the methods and messages of the cloud's API by name.
//
// A service's generated package takes seconds to compile, which is too much for those of which one or two lists are read.
// For them, descriptors.binpb holds the cloud's own descriptors of just the allow-listed methods, and their messages are dynamic.
// `make generate` cuts that file from the generated packages' source.
package protos

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	// The descriptors refer to the messages of these packages.
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/access"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/maintenance/v2"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/v1"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/operation"
	_ "google.golang.org/genproto/googleapis/type/timeofday"
	_ "google.golang.org/protobuf/types/known/emptypb"
	_ "google.golang.org/protobuf/types/known/wrapperspb"
)

//go:embed descriptors.binpb
var encoded []byte

// A registry looks in the embedded files first, and then in the compiled ones.
type registry struct{ embedded protoregistry.Files }

func (r *registry) FindFileByPath(path string) (protoreflect.FileDescriptor, error) {
	if file, err := r.embedded.FindFileByPath(path); err == nil {
		return file, nil
	}
	return protoregistry.GlobalFiles.FindFileByPath(path)
}

func (r *registry) FindDescriptorByName(name protoreflect.FullName) (protoreflect.Descriptor, error) {
	if found, err := r.embedded.FindDescriptorByName(name); err == nil {
		return found, nil
	}
	return protoregistry.GlobalFiles.FindDescriptorByName(name)
}

var files = sync.OnceValue(func() *registry {
	r, err := load(encoded)
	if err != nil {
		panic("protos: " + err.Error())
	}
	return r
})

func load(encoded []byte) (*registry, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(encoded, &set); err != nil {
		return nil, err
	}
	r := &registry{}
	for _, described := range set.GetFile() { // each comes after those that it imports
		file, err := protodesc.NewFile(described, r)
		if err == nil {
			err = r.embedded.RegisterFile(file)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", described.GetName(), err)
		}
	}
	return r, nil
}

// Method takes a name such as "/yandex.cloud.cdn.v1.ResourceService/List".
func Method(name string) (protoreflect.MethodDescriptor, error) {
	return find[protoreflect.MethodDescriptor](strings.Replace(strings.TrimPrefix(name, "/"), "/", ".", 1))
}

// Message takes a name such as "yandex.cloud.cdn.v1.Resource".
func Message(name string) (protoreflect.MessageDescriptor, error) {
	return find[protoreflect.MessageDescriptor](name)
}

func find[D protoreflect.Descriptor](name string) (D, error) {
	found, _ := files().FindDescriptorByName(protoreflect.FullName(name))
	descriptor, ok := found.(D)
	if !ok {
		return descriptor, fmt.Errorf("%s is neither compiled in nor in descriptors.binpb", name)
	}
	return descriptor, nil
}

// New returns an empty message, of its generated type if that is compiled in.
func New(message protoreflect.MessageDescriptor) proto.Message {
	if compiled, err := protoregistry.GlobalTypes.FindMessageByName(message.FullName()); err == nil && compiled.Descriptor() == message {
		return compiled.New().Interface()
	}
	return dynamicpb.NewMessage(message)
}

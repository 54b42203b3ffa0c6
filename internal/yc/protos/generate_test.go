package protos_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"yclens/internal/lists"
	"yclens/internal/yc"
	"yclens/internal/yc/protos"
)

var update = flag.Bool("update", false, "rewrite descriptors.binpb")

// embedded are the packages, below yandex/cloud, that are read without being compiled.
var embedded = []string{
	"airflow/v1", "backup/v1", "baremetal/v2", "cdn/v1", "cic/v1", "cic/v1/common", "clouddesktop/v1", "cloudregistry/v1", "dataproc/v1",
	"datatransfer/v1", "datatransfer/v1/endpoint", "gitlab/v1", "mdb/greenplum/v1", "mdb/spqr/v1", "metastore/v1", "smartcaptcha/v1",
	"smartwebsecurity/v1", "spark/v1", "trino/v1", "vpc/v1/privatelink", "ytsaurus/v1",
}

func TestDescriptorsAreTheCloudsOwn(t *testing.T) {
	want := cut(t, readPackages(t))
	if *update {
		encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(want)
		must(t, err)
		must(t, os.WriteFile("descriptors.binpb", encoded, 0o600))
		return
	}
	encoded, err := os.ReadFile("descriptors.binpb")
	must(t, err)
	got := &descriptorpb.FileDescriptorSet{}
	must(t, proto.Unmarshal(encoded, got))
	if !proto.Equal(got, want) {
		t.Fatal("descriptors.binpb is out of date: run make generate")
	}
	if _, err := protos.Method("/yandex.cloud.cdn.v1.ResourceService/List"); err != nil {
		t.Error(err)
	}
	if _, err := protos.Method("/yandex.cloud.cdn.v1.ResourceService/Delete"); err == nil {
		t.Error("a method that is not allow-listed is embedded")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readPackages returns the descriptors that the generated files hold as string constants, by the path of their proto file.
func readPackages(t *testing.T) map[string]*descriptorpb.FileDescriptorProto {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/yandex-cloud/go-genproto").Output()
	must(t, err)
	files := map[string]*descriptorpb.FileDescriptorProto{}
	for _, dir := range embedded {
		paths, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "yandex/cloud", dir, "*.pb.go"))
		must(t, err)
		for _, path := range lists.Filter(paths, func(path string) bool { return !strings.HasSuffix(path, "_grpc.pb.go") }) {
			file := &descriptorpb.FileDescriptorProto{}
			must(t, proto.Unmarshal(rawDescriptor(t, path), file))
			files[file.GetName()] = file
		}
	}
	return files
}

func rawDescriptor(t *testing.T, path string) (raw []byte) {
	source, err := os.ReadFile(path)
	must(t, err)
	_, constant, _ := strings.Cut(string(source), "_rawDesc = ")
	constant, _, _ = strings.Cut(constant, "\n\n")
	sum, err := parser.ParseExpr(constant)
	must(t, err)
	ast.Inspect(sum, func(node ast.Node) bool {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			part, err := strconv.Unquote(literal.Value)
			must(t, err)
			raw = append(raw, part...)
		}
		return true
	})
	return raw
}

// A cutter marks the top-level messages and enums that some method needs, by full name with a leading dot.
type cutter struct {
	t        *testing.T
	fileOf   map[string]string
	messages map[string]*descriptorpb.DescriptorProto
	needed   map[string]bool
	imports  map[string][]string
}

// cut keeps the allow-listed methods and, whole, every message that they can carry.
func cut(t *testing.T, files map[string]*descriptorpb.FileDescriptorProto) *descriptorpb.FileDescriptorSet {
	c := cutter{t, map[string]string{}, map[string]*descriptorpb.DescriptorProto{}, map[string]bool{}, map[string][]string{}}
	for path, file := range files {
		for _, message := range file.GetMessageType() {
			c.fileOf[fullName(file, message)], c.messages[fullName(file, message)] = path, message
		}
		for _, enum := range file.GetEnumType() {
			c.fileOf[fullName(file, enum)] = path
		}
	}
	for path, file := range files {
		file.Service = lists.Filter(file.Service, func(service *descriptorpb.ServiceDescriptorProto) bool {
			service.Method = lists.Filter(service.Method, func(method *descriptorpb.MethodDescriptorProto) bool {
				return yc.Allowed("/" + fullName(file, service)[1:] + "/" + method.GetName())
			})
			for _, method := range service.Method {
				method.Options = nil // REST paths
				c.need(path, method.GetInputType())
				c.need(path, method.GetOutputType())
			}
			return len(service.Method) > 0
		})
	}
	set := &descriptorpb.FileDescriptorSet{}
	var add func(path string)
	add = func(path string) {
		file := files[path]
		if file == nil {
			return
		}
		delete(files, path)
		file.MessageType = lists.Filter(file.MessageType, func(m *descriptorpb.DescriptorProto) bool { return c.needed[fullName(file, m)] })
		file.EnumType = lists.Filter(file.EnumType, func(e *descriptorpb.EnumDescriptorProto) bool { return c.needed[fullName(file, e)] })
		file.Dependency, file.PublicDependency, file.Options = slices.Compact(slices.Sorted(slices.Values(c.imports[path]))), nil, nil
		for _, imported := range file.Dependency {
			add(imported)
		}
		if len(file.Service)+len(file.MessageType)+len(file.EnumType) > 0 {
			set.File = append(set.File, file)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		add(path)
	}
	return set
}

func fullName(file *descriptorpb.FileDescriptorProto, declared interface{ GetName() string }) string {
	return "." + file.GetPackage() + "." + declared.GetName()
}

// need marks a type that the file at a path refers to.
func (c cutter) need(path, typeName string) {
	top := typeName
	for top != "" && c.fileOf[top] == "" {
		top = top[:strings.LastIndexByte(top, '.')]
	}
	if top == "" {
		compiled, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(typeName[1:]))
		if err != nil {
			c.t.Fatalf("%s needs %s: add its package to embedded, or import it in protos.go", path, typeName)
		}
		c.imports[path] = append(c.imports[path], compiled.ParentFile().Path())
		return
	}
	if c.fileOf[top] != path {
		c.imports[path] = append(c.imports[path], c.fileOf[top])
	}
	if !c.needed[top] {
		c.needed[top] = true
		c.needFields(c.fileOf[top], c.messages[top])
	}
}

func (c cutter) needFields(path string, message *descriptorpb.DescriptorProto) {
	for _, field := range message.GetField() {
		if field.GetTypeName() != "" {
			c.need(path, field.GetTypeName())
		}
	}
	for _, nested := range message.GetNestedType() {
		c.needFields(path, nested)
	}
}

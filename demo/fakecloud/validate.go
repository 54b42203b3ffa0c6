package fakecloud

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/yandex-cloud/go-genproto/yandex/cloud"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// validate checks a request against the rules that its proto declares: required fields, lengths, patterns and ranges.
func validate(request protoreflect.Message) error {
	d := request.Descriptor()
	for i := range d.Oneofs().Len() {
		if oneof := d.Oneofs().Get(i); proto.GetExtension(oneof.Options(), cloud.E_ExactlyOne).(bool) && request.WhichOneof(oneof) == nil {
			return fmt.Errorf("one of %s is required", oneof.Name())
		}
	}
	for i := range d.Fields().Len() {
		if err := validateField(request, d.Fields().Get(i)); err != nil {
			return fmt.Errorf("%s: %w", d.Fields().Get(i).Name(), err)
		}
	}
	return nil
}

func validateField(request protoreflect.Message, f protoreflect.FieldDescriptor) error {
	rule := func(name protoreflect.ExtensionType) string { return proto.GetExtension(f.Options(), name).(string) }
	value := request.Get(f)
	switch {
	case !request.Has(f):
		if proto.GetExtension(f.Options(), cloud.E_Required).(bool) && f.ContainingOneof() == nil {
			return errors.New("is required")
		}
	case f.IsList():
		return within(int64(value.List().Len()), rule(cloud.E_Size))
	case f.IsMap():
	case f.Kind() == protoreflect.MessageKind:
		return validate(value.Message())
	case f.Kind() == protoreflect.Int64Kind:
		return within(value.Int(), rule(cloud.E_Value))
	case f.Kind() == protoreflect.StringKind:
		if pattern := rule(cloud.E_Pattern); pattern != "" {
			if matched, err := regexp.MatchString("^(?:"+pattern+")$", value.String()); err == nil && !matched {
				return fmt.Errorf("does not match %s", pattern)
			}
		}
		return within(int64(utf8.RuneCountInString(value.String())), rule(cloud.E_Length))
	}
	return nil
}

// within checks a number against bounds such as "<=50", ">0", "0-1000" or "2,4,8".
func within(n int64, bounds string) error {
	number := func(text string) int64 { parsed, _ := strconv.ParseInt(text, 10, 64); return parsed }
	fits := func(bound string) bool {
		limit := strings.TrimLeft(bound, "<=>")
		if comparison := strings.TrimSuffix(bound, limit); comparison != "" {
			return strings.Contains(comparison, "=") && n == number(limit) || comparison[0] == '<' && n < number(limit) || comparison[0] == '>' && n > number(limit)
		}
		if low, high, isRange := strings.Cut(bound, "-"); isRange {
			return number(low) <= n && n <= number(high)
		}
		return n == number(bound)
	}
	if bounds != "" && !slices.ContainsFunc(strings.Split(bounds, ","), fits) {
		return fmt.Errorf("%d is not %s", n, bounds)
	}
	return nil
}

package infra

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/op/optest"
	"yclens/internal/yc"
	"yclens/internal/yc/protos"
)

// required makes the least call of the operations that need arguments.
var required = map[string]map[string]string{
	"infra_find":       {"query": "e"},
	"infra_get":        {"id": "dev-sandbox"},
	"vpc_reachability": {"from": "internet", "to": "dev-sandbox", "port": "22"},
}

// argsOf gives the operation's least arguments with one more.
func argsOf(name, key, value string) string {
	args := map[string]string{}
	maps.Copy(args, required[name])
	if key != "" {
		args[key] = value
	}
	return "{" + strings.Join(lists.Map(slices.Collect(maps.Keys(args)), func(k string) string { return fmt.Sprintf("%q:%q", k, args[k]) }), ",") + "}"
}

// everyRecord returns all that the caller may see, details included.
func (w fixture) everyRecord(t *testing.T) []*record {
	r, err := w.estate.Read(t.Context(), w.NewCall(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return r.withDetails(r.readKinds(findableKinds()))
}

// sweep calls every operation that the caller may use: plainly, and with each value as each free-text argument.
// The operations that take any resource get each of ids as well.
func (w fixture) sweep(t *testing.T, values, ids []string, check func(name, args, given, text string)) {
	for _, o := range w.Operations {
		if !w.NewCall().May(o.Name) {
			continue
		}
		try := func(key, value string) {
			args := argsOf(o.Name, key, value)
			check(o.Name, args, value, w.text(t, o.Name, args))
		}
		try("", "")
		w.sweepFields(t, o, values, check)
		for _, p := range o.Params {
			if p.Type == "boolean" {
				try(p.Name, "true")
			}
			if p.Type != "string" || p.Enum != nil || slices.Contains([]string{"filter", "by", "sort", "show"}, p.Name) {
				continue
			}
			for _, value := range values {
				try(p.Name, value)
			}
			if slices.Contains([]string{"id", "query", "resource", "subject", "from", "to"}, p.Name) {
				for _, id := range ids {
					try(p.Name, id)
				}
			}
		}
	}
}

// sweepFields groups a list by each of its fields, and sorts by it. It gives each value to the fields that name other resources.
func (w fixture) sweepFields(t *testing.T, o *op.Operation, values []string, check func(name, args, given, text string)) {
	_, err := w.Call(t.Context(), o.Name, `{"show": "?"}`)
	names, isList := strings.CutPrefix(op.AsError(err).Hint, "Fields: ")
	if !isList {
		return
	}
	try := func(key, text, given string) {
		args := argsOf(o.Name, key, text)
		check(o.Name, args, given, w.text(t, o.Name, args))
	}
	for name := range strings.SplitSeq(strings.Replace(names, "KEY.", "team", 1), ", ") {
		if w.Without != nil && !namesResources(o.Name, name) {
			continue // only a reference can show another service
		}
		try("by", name, "")
		try("sort", name, "")            // this shows it too
		try("filter", name+"=zz*zz", "") // the hint lists values
		if name == "folder" || name == "id" || namesResources(o.Name, name) {
			for _, value := range values[max(len(values)-7, 0):] {
				try("filter", name+"!="+value, value)
			}
		}
	}
}

func namesResources(operation, fieldName string) bool {
	return slices.ContainsFunc(findableKinds(), func(k *kind) bool {
		return k.op == operation && len(cmp.Or(k.declaredFields().named(fieldName), &field{}).kinds) > 0
	})
}

// oneOfEach keeps an id for each prefix, which stands for a service.
func oneOfEach(ids []string) []string {
	return slices.CompactFunc(distinct(ids), func(a, b string) bool { return a[:min(3, len(a))] == b[:min(3, len(b))] })
}

func idsOf(records []*record) []string {
	return distinct(lists.Map(records, func(rec *record) string { return rec.ID }))
}

func firstIn(text string, forbidden []string) string {
	if at := slices.IndexFunc(forbidden, func(f string) bool { return strings.Contains(text, f) }); at >= 0 {
		return forbidden[at]
	}
	return ""
}

func TestNothingSecretOrForeignComesBack(t *testing.T) {
	w := demoFixture(t)
	w.Budget = 100_000 // so that no cut hides a leak
	foreign := demoCompany().ForeignIDs()
	forbidden := append([]string{estate.Canary, estate.Foreign}, foreign...)
	own := idsOf(w.everyRecord(t))
	values := append(oneOfEach(foreign), estate.ForeignFolder, estate.ForeignFolderID, "foreign-web-1", "foreign-shop-assets", "prod", "orders-pg", "missing")
	w.sweep(t, values, slices.Concat(own, foreign), func(name, args, given, text string) {
		if leak := firstIn(strings.ReplaceAll(text, strconv.Quote(given), ""), forbidden); leak != "" || strings.HasPrefix(text, "error: internal") {
			t.Errorf("%s %s shows %q:\n%s", name, args, leak, text)
		}
	})
	for _, call := range w.cloud.Calls("") {
		if leak := firstIn(strings.Join(call.IDs, " "), forbidden); !yc.Allowed(call.Method) || leak != "" {
			t.Errorf("the cloud was asked %s %v", call.Method, call.IDs)
		}
	}
}

func TestForeignLooksLikeMissing(t *testing.T) {
	w := demoFixture(t)
	firstLine := func(name, args string) string { line, _, _ := strings.Cut(w.text(t, name, args), "\n"); return line }
	w.sweep(t, []string{estate.ID("vm", "foreign-web-1"), estate.ID("db", "foreign-orders-pg"), estate.ForeignFolderID}, nil, func(name, args, given, _ string) {
		if len(given) < 20 || strings.Contains(args, "cursor") {
			return
		}
		if foreign, missing := firstLine(name, args), firstLine(name, strings.Replace(args, given, estate.ID("vm", "missing"), 1)); foreign != missing {
			t.Errorf("%s %s: %q, but a missing id gives %q", name, args, foreign, missing)
		}
	})
}

// hiddenFrom returns the ids and names that the whole estate has and the narrower caller has no way to know.
func hiddenFrom(t *testing.T, whole, narrower fixture) (hidden, ids []string) {
	var known strings.Builder
	for _, rec := range narrower.everyRecord(t) {
		fmt.Fprintln(&known, rec.ID, rec.Name, rec.Labels, rec.parent.Name)
		for _, f := range rec.fields {
			fmt.Fprintln(&known, lists.Map(f.values, func(v value) string { return v.text }))
		}
	}
	for _, rec := range whole.everyRecord(t) {
		if rec.kind.scope == inAnyScope {
			continue
		}
		// A role's folder can grant a role to a person or group, who is then shown by id.
		if len(rec.ID) > 15 && !strings.Contains(known.String(), rec.ID) && (rec.kind != members.kind || narrower.Folders == nil) && rec.kind != folders.kind {
			ids = append(ids, rec.ID)
		}
		// Names of one word are also words of our own sentences.
		if strings.ContainsAny(rec.Name, "-@") && !strings.Contains(known.String(), rec.Name) {
			hidden = append(hidden, rec.Name)
		}
	}
	if len(hidden)+len(ids) == 0 {
		t.Fatal("nothing is hidden, so the sweep would prove nothing")
	}
	return append(hidden, ids...), ids
}

func (w fixture) mustHide(t *testing.T, hidden, values, ids []string) {
	w.Budget = 100_000
	w.sweep(t, values, ids, func(name, args, given, text string) {
		if leak := firstIn(strings.ReplaceAll(text, strconv.Quote(given), ""), hidden); leak != "" {
			t.Errorf("%s %s shows %q:\n%s", name, args, leak, text)
		}
	})
}

func TestANarrowRoleReadsNothingElseFromAWarmCache(t *testing.T) {
	whole := demoFixture(t)
	// The subnets and security groups of data lead into prod.
	for _, folder := range []string{"dev", "data"} {
		narrow := whole
		narrow.Folders = []string{folder}
		hidden, ids := hiddenFrom(t, whole, narrow)
		hidden = append(hidden, "|staging", " staging", estate.ID("folder", "prod"))
		narrow.mustHide(t, hidden, []string{"prod", "web-1", "orders-pg", "10.10.1.11", "shop.example.com", "missing"}, append(oneOfEach(ids), idsOf(narrow.everyRecord(t))...))
	}
}

// A reply cannot tell of other folders if it is the same on a server that they are not connected to.
func TestANarrowRoleCannotTellThatOtherFoldersExist(t *testing.T) {
	whole, data := demoFixture(t), estate.ID("folder", "data")
	whole.everyRecord(t) // warms the cache
	alone := connect(t, demoCompany(), Config{Folders: []string{data}})
	whole.Folders, alone.Folders = []string{data}, []string{data}
	whole.sweep(t, []string{"prod"}, []string{
		"web-1", "web-1:22", "10.10.1.11", "10.10.1.11:22", "10.0.0.0/8", estate.PublicIP("shop-alb"), "shop.example.com", "terraform",
		estate.ID("vm", "web-1"), estate.ID("db", "orders-pg"), estate.ID("folder", "prod"), estate.ID("cloud", "example-shop"), "airflow", "data-a", "etl",
	}, func(name, args, _, got string) {
		if want := alone.text(t, name, args); got != want {
			t.Errorf("%s %s: got\n%swant\n%s", name, args, got, want)
		}
	})
}

func TestAClosedServiceShowsNowhere(t *testing.T) {
	whole := demoFixture(t)
	for _, service := range []string{"compute", "vpc", "iam", "lb", "db", "k8s", "storage", "security", "serverless", "registry", "dns", "org", "other"} {
		without := whole
		without.Without = []string{service}
		hidden, ids := hiddenFrom(t, whole, without)
		without.mustHide(t, hidden, []string{"missing"}, append(oneOfEach(ids), oneOfEach(idsOf(without.everyRecord(t)))...))
	}
}

func TestASecondCallIsTheSameAndAsksNothing(t *testing.T) {
	w := demoFixture(t)
	shared := &optest.Cache{} // gives values back through JSON, as to another replica
	w.Cache = shared
	for _, o := range w.Operations {
		args := argsOf(o.Name, "", "")
		first := w.Must(t, o.Name, args)
		w.cloud.ResetCalls()
		second := w.Must(t, o.Name, args)
		if calls := w.cloud.Calls(""); len(calls) > 0 || second.Meta.Cache != op.CacheHit {
			t.Errorf("%s asked again: %v", o.Name, calls)
		}
		if fmt.Sprint(first.Facts, first.Tables, first.Notes) != fmt.Sprint(second.Facts, second.Tables, second.Notes) {
			t.Errorf("%s changed:\n%s\n%s", o.Name, first.Text(), second.Text())
		}
		if len(first.Tables) == 0 && o.Name != "infra_get" || strings.Contains(first.Text(), "complete: false") {
			t.Errorf("%s shows too little of the demo:\n%s", o.Name, first.Text())
		}
	}
	if leak := firstIn(shared.Dump(), []string{estate.Canary, estate.Foreign}); leak != "" {
		t.Errorf("the cache holds %q", leak)
	}
}

func TestAFailingCloudIsAnErrorThatRepeatsNothing(t *testing.T) {
	for code, want := range map[codes.Code]string{codes.PermissionDenied: "error: upstream_denied", codes.Unavailable: "error: unavailable"} {
		w := demoFixture(t)
		if _, err := w.estate.Read(t.Context(), w.NewCall(), nil); err != nil { // only the folders are known
			t.Fatal(err)
		}
		w.cloud.Inject(fakecloud.Fault{Code: code})
		for _, o := range w.Operations {
			text := w.text(t, o.Name, argsOf(o.Name, "", ""))
			if strings.Contains(text, estate.Canary) || !strings.HasPrefix(text, want) && o.Name != "org_folders" {
				t.Errorf("%s, %s:\n%s", o.Name, code, text)
			}
		}
	}
}

func TestDeclarationsHoldTogether(t *testing.T) {
	w := demoFixture(t)
	defined := lists.Map(w.Operations, func(o *op.Operation) string { return o.Name })
	for noun, k := range kinds {
		if k.noun != noun || !slices.Contains(defined, k.op) {
			t.Errorf("the kind %s is not declared, or belongs to no operation", noun)
		}
		if slices.ContainsFunc(k.sources, func(src source) bool { return src.method[0] == '/' && !yc.Allowed(src.method) }) {
			t.Errorf("a method of the kind %s is not on the allow-list", noun)
		}
	}
	total := optest.DefinitionTokens(t, w.Operations...)
	if total > 145*len(w.Operations) {
		t.Errorf("%d definitions take %d tokens", len(w.Operations), total)
	}
}

func TestAllowedMethodsExistAndTakeAFullPage(t *testing.T) {
	for _, name := range lists.Filter(yc.AllowedMethods(), func(name string) bool { return name[0] == '/' }) {
		found, err := protos.Method(name)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if size := found.Input().Fields().ByName("page_size"); size != nil {
			bounds := proto.GetExtension(size.Options(), cloud.E_Value).(string)
			most, err := strconv.Atoi(bounds[strings.LastIndexAny(bounds, "=-")+1:])
			if err == nil && most < 1000 {
				t.Errorf("%s takes pages of %s", name, bounds)
			}
		}
	}
}

package op

import "testing"

func TestExtraArgs(t *testing.T) {
	extras := ExtraArgs{"by": {AliasOf: "label"}, "basis": {Ignored: []string{"net"}, Hint: "Leave it out."}}
	for args, want := range map[string]string{
		`{"by":"team"}`:                      `{"label":"team"}`,
		`{"by":"label.team","label":"team"}`: `{"label":"team"}`,
		`{"basis":["NET"],"by":null}`:        `{}`,
		`{"by":"env","label":"team"}`:        "by and label differ",
		`{"basis":"gross"}`:                  "cost_x does not take basis=gross",
	} {
		resolved, err := extras.resolve("cost_x", []byte(args))
		got := string(resolved)
		if err != nil {
			got = AsError(err).Message
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

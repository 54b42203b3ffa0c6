package replies

import (
	"strings"
	"testing"
)

func TestListsMeetTheTarget(t *testing.T) {
	report, err := Run(t.Context())
	var text strings.Builder
	if writeErr := report.WriteText(&text); writeErr != nil {
		t.Fatal(writeErr)
	}
	t.Log(text.String())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range mustMeetTarget {
		if !strings.Contains(text.String(), "\n"+name+" ") {
			t.Errorf("%s was not measured", name)
		}
	}
}

package datadir

import (
	"os"
	"testing"
)

func TestAServerIsFoundAfterALaterOneStops(t *testing.T) {
	dir := Dir(t.TempDir())
	announce := func(url string) func() {
		leave, err := dir.Announce(Access{URL: url})
		if err != nil {
			t.Fatal(err)
		}
		return leave
	}
	wantRunning := func(url string) {
		t.Helper()
		if access, running := dir.RunningServer(); access.URL != url || running != (url != "") {
			t.Errorf("found %q, running: %v; want %q", access.URL, running, url)
		}
	}
	leaveFirst, leaveSecond := announce("http://first"), announce("http://second")
	wantRunning("http://second")
	if info, err := os.Stat(dir.Path(serverFile("http://first"))); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("a file with tokens: %v, %v", info, err)
	}
	leaveSecond()
	var announced Access
	if err := dir.read(accessFile, &announced); err != nil || announced.URL != "http://first" {
		t.Errorf("access.json names %q: %v", announced.URL, err)
	}
	wantRunning("http://first")
	leaveFirst()
	wantRunning("")
}

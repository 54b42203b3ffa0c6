package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"yclens/server"
	"yclens/server/config"
)

func TestInitWritesWhatWasGivenAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, "config.yaml")
	if got := try(t, dir, "init", "--key-file", "key.json", "--instance-account"); got.status == 0 || !strings.Contains(got.stderr, "only one of") {
		t.Errorf("two credentials: %+v", got)
	}
	must(t, dir, "init", "--key-file", "key.json", "--folders", "0123,no", "--listen", "127.0.0.1:9090")
	if got := try(t, dir, "init"); got.status == 0 || !strings.Contains(got.stderr, "--force") {
		t.Errorf("a second init: %+v", got)
	}
	s, err := server.ReadSettings(server.Flags{DataDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	key, _ := filepath.Abs("key.json")
	if s.Cloud.Client.KeyFile != key || !cmp.Equal(s.Cloud.Scope.Folders, []string{"0123", "no"}) || s.Server.Listen != "127.0.0.1:9090" {
		t.Errorf("wrote %+v", s.Config)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others may read the file: %v", err)
	}
	must(t, dir, "init", "--force")
	if s, err := server.ReadSettings(server.Flags{DataDir: dir}); err != nil || s.Cloud.Client.KeyFile != "" {
		t.Errorf("--force left %v, %+v", err, s.Config)
	}
}

func TestAskQuestions(t *testing.T) {
	got, err := askQuestions(strings.NewReader("\nда\n b1one, b1two \ns3://bills/yc/\nKEYID\r\nsecret.txt\n\n"), io.Discard)
	want := config.Answers{
		InstanceAccount: true, Folders: []string{"b1one", "b1two"}, BillingSource: "s3://bills/yc/", AccessKeyID: "KEYID", SecretKeyFile: "secret.txt",
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := askQuestions(strings.NewReader("key.json\n"), io.Discard); err == nil {
		t.Error("answers that broke off were accepted")
	}
}

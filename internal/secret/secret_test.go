package secret

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASecretReadsTheSameHoweverItWasSaved(t *testing.T) {
	for savedBy, content := range map[string]string{
		"echo":       "key\n",
		"Notepad":    "\ufeffkey\r\n",
		"PowerShell": "\xff\xfek\x00e\x00y\x00\r\x00\n\x00",
	} {
		path := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path); got != "key" || err != nil {
			t.Errorf("%s: %q, %v", savedBy, got, err)
		}
	}
}

func TestASecretPastedAsAVariablesNameIsNotRepeated(t *testing.T) {
	for variable, shown := range map[string]bool{"YCLENS_TEST_UNSET": true, "ycl_pasted123": false, "t1.9euelZq": false, "K7Q2M4ZP5X": false} {
		if _, err := FromFileOrEnv("", variable); err == nil || strings.Contains(err.Error(), variable) != shown {
			t.Errorf("%s: %v", variable, err)
		}
	}
}

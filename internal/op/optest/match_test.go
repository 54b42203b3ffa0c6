package optest

import "testing"

func TestOnlyWholeValuesMatch(t *testing.T) {
	const text = "total: 24\nsubtotal: 2\nby_status: 2 running, 1 stopped\n[vms] name|ip\nweb-10|10.0.0.12\nnote: See web-3.\n"
	for want, matches := range map[string]bool{
		"total: 24": true, "total: 2": false, "by_status: 2 running": false, "2 running": true,
		"name|ip": true, "web-10|10.0.0.12": true, "web-10|10.0.0.1": false, "10|10.0.0.12": false,
		"web-10": true, "web-1": false, "web": false, "10.0.0": false, "web-3": true, "!web-1": false, "!web-2": true,
	} {
		if got := len(Mismatches(text, want)) == 0; got != matches {
			t.Errorf("%q matches: %v", want, got)
		}
	}
}

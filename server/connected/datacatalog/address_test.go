package datacatalog

import "testing"

func TestWhoMayGetTheIAMToken(t *testing.T) {
	for address, want := range map[string]bool{
		"":                                 false,
		HostedURL:                          true,
		"http://127.0.0.1:8080/mcp":        true,
		"https://tickets.example.com/mcp":  false,
		"http://127.0.0.1.example.com/mcp": false,
		"http://127.0.0.1@example.com/mcp": false,
		"http" + HostedURL[len("https"):]:  false,
	} {
		if mayReceiveToken(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

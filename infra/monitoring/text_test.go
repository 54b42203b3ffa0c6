package monitoring

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
)

func TestCredentialsAreMasked(t *testing.T) {
	for message, want := range map[string]string{
		`dial amqp://app:s3cret@mq:5672/`:           `dial amqp://app:***@mq:5672/`,
		`GET http://shop:8080/a`:                    `GET http://shop:8080/a`,
		`Authorization: Bearer abcdefgh.123 failed`: `Authorization: Bearer *** failed`,
		`{"api_key": "a b", "n": 1}`:                `{"api_key": ***, "n": 1}`,
		`/pay?token=abc&order=7`:                    `/pay?token=***&order=7`,
		`using t1.9euelZqPk5aOnZ now`:               `using *** now`,
		"-----BEGIN PRIVATE KEY-----\nMIIE\n":       "-----BEGIN PRIVATE KEY-----***",
	} {
		if got := maskSecrets(message); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestLinesDifferByStatusAndNotByOtherNumbers(t *testing.T) {
	var entries []*logging.LogEntry
	for _, message := range []string{"GET /orders/17 200 in 5ms", "GET /orders/9 200 in 503ms", "GET /orders/17 503 in 5ms",
		"DONE yandex.cloud.audit.compute.DeleteInstance ci shop web-1", "DONE yandex.cloud.audit.compute.DeleteInstance ci shop web-2"} {
		entries = append(entries, &logging.LogEntry{Message: message})
	}
	if lines := groupRepeats(entries, ""); len(lines) != 4 || lines[0].count != 2 {
		t.Errorf("%d lines", len(lines))
	}
}

func TestNumbersComeInAnySpelling(t *testing.T) {
	var got []number
	err := json.Unmarshal([]byte(`[1.5, "7", null, "NaN"]`), &got)
	if err != nil || fmt.Sprint(got) != "[1.5 7 NaN NaN]" {
		t.Error(got, err)
	}
}

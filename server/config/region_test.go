package config_test

import (
	"strings"
	"testing"

	"yclens/server/config"
)

func TestTheRegionChoosesEveryAddress(t *testing.T) {
	const kazakhstan = "api.yandexcloud.kz:443 https://monitoring.api.yandexcloud.kz "
	for content, want := range map[string]string{
		"":                     "api.cloud.yandex.net:443 https://monitoring.api.cloud.yandex.net https://storage.yandexcloud.net ru-central1",
		"cloud: {region: kz1}": kazakhstan + "https://storage.yandexcloud.kz kz1",
		"cloud: {endpoint: 'api.yandexcloud.kz:443'}":                                                       kazakhstan + "https://storage.yandexcloud.kz kz1",
		"cloud: {region: kz1}\nbilling: {endpoint: 'https://storage.yandexcloud.net', region: ru-central1}": kazakhstan + "https://storage.yandexcloud.net ru-central1",
	} {
		c, err := config.Parse([]byte(content), "config.yaml")
		if got := strings.Join([]string{c.Cloud.Client.Endpoint, c.Cloud.Client.MonitoringURL, c.Billing.Endpoint, c.Billing.Region}, " "); err != nil || got != want || c.Trails.Region != "kz1" && strings.Contains(want, ".kz") {
			t.Errorf("%q gives %s, %v", content, got, err)
		}
	}
	if _, err := config.Parse([]byte("cloud: {region: kz}"), "config.yaml"); err == nil || err.Error() != "config.yaml: cloud: region must be kz1 or ru-central1" {
		t.Errorf("an unknown region gives %v", err)
	}
}

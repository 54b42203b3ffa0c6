package monitoring

import "testing"

func TestControllersAreToldFromPodNames(t *testing.T) {
	for pod, want := range map[string]string{
		"coredns-5d78c9869d-x2x7k": "coredns", "api-v2-7c9f8d6b4-9zq5w": "api-v2", "backup-29012340-lm2np": "backup",
		"kube-proxy-8vjtr": "kube-proxy", "kafka-broker-12": "kafka-broker", "redis-cache": "redis-cache", "web-nginx-4xkzp": "web-nginx", "debug": "debug",
	} {
		if got := controllerOf(pod); got != want {
			t.Errorf("%s belongs to %s, want %s", pod, got, want)
		}
	}
}

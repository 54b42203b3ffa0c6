package yc

import "regexp"

// A ClusterLabel is a label in which Managed Kubernetes writes the id of the cluster that made a resource.
type ClusterLabel struct {
	Key    string
	Values *regexp.Regexp
}

// People use the last two keys for their own purposes too, so only a value that looks like an id counts there.
var resourceID = regexp.MustCompile(`^[a-z][a-z0-9]{19}$`)

// NodeLabel is what Managed Kubernetes puts on its nodes and volumes.
const NodeLabel = "managed-kubernetes-cluster-id"

// ClusterLabels are on nodes and volumes, on network balancers, and on the balancers of the ingress controller.
var ClusterLabels = []ClusterLabel{{NodeLabel, regexp.MustCompile(`^.+$`)}, {"cluster-name", resourceID}, {"cluster_ref_label", resourceID}}

// ClusterOf returns the id of the Kubernetes cluster that made a resource with these labels, or "".
func ClusterOf(labels map[string]string) string {
	for _, label := range ClusterLabels {
		if value := labels[label.Key]; value != "" && label.Values.MatchString(value) {
			return value
		}
	}
	return ""
}

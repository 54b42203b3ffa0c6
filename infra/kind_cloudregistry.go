package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"yclens/internal/lists"
	"yclens/internal/yc"
)

// Cloud Registry succeeds Container Registry. Its registries, images and scans are further sources of the same kinds.
const (
	listCloudRegistries      = "/yandex.cloud.cloudregistry.v1.RegistryService/List"
	listCloudArtifacts       = "/yandex.cloud.cloudregistry.v1.ArtifactService/List"
	getLastCloudScan         = "/yandex.cloud.cloudregistry.v1.ScannerService/GetLast"
	listCloudVulnerabilities = "/yandex.cloud.cloudregistry.v1.ScannerService/ListVulnerabilities"
)

var cloudRegistrySource = sourceOf[containerRegistry](untypedListSource(listCloudRegistries, func(m proto.Message) item {
	n := protoValueOf(m)
	return &containerRegistry{InCloudRegistry: true, Format: n.child("kind").text(), Type: n.child("type").text()}
}))

// withoutMoved drops the registries that have moved to Cloud Registry, where they keep their ids: what is left of them is out of date.
// If Cloud Registry cannot be read they stay, and its own source reports the failure.
func withoutMoved(ctx context.Context, cloud Cloud, folderID string, old []containerRegistry) []containerRegistry {
	if len(old) == 0 {
		return old
	}
	moved, _ := yc.ListOf[proto.Message](ctx, cloud, listCloudRegistries, folderID)
	ids := lists.Map(moved, func(m proto.Message) string { return protoValueOf(m).child("id").text() })
	return lists.Filter(old, func(r containerRegistry) bool { return !slices.Contains(ids, r.ID) })
}

// cloudImages lists the images of a registry. A virtual one only passes on those of others.
func cloudImages(ctx context.Context, cloud Cloud, in *containerRegistry) ([]dockerImage, error) {
	if in.Format != "docker" || in.Type == "virtual" {
		return nil, nil
	}
	found, err := yc.ListBy[proto.Message](ctx, cloud, listCloudArtifacts, "registry_id", in.ID)
	found = lists.Filter(found, func(m proto.Message) bool {
		return protoValueOf(m).child("kind").text() == "artifact" && protoValueOf(m).child("status").text() != "deleted"
	})
	return convertAll(found, func(m proto.Message) dockerImage { return imageOfArtifact(protoValueOf(m)) }), err
}

// imageOfArtifact takes the path for the repository, and the name for a tag or a digest. The API has no field for tags.
func imageOfArtifact(artifact protoValue) dockerImage {
	name, content := artifact.child("name").text(), artifact.at("content.docker")
	image := dockerImage{
		Repository: strings.TrimSuffix(strings.Trim(artifact.child("path").text(), "/"), "/"+name),
		Digest:     content.child("manifest_digest").text(), InCloudRegistry: true,
	}
	if strings.HasPrefix(name, "sha256:") {
		image.Digest = cmp.Or(image.Digest, name)
	} else {
		image.Tags = []string{name}
	}
	for _, layer := range content.at("image_manifest.layers").items() {
		image.Bytes += layer.child("size").number()
	}
	return image.named()
}

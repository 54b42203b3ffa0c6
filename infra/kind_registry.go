package infra

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	registry "github.com/yandex-cloud/go-genproto/yandex/cloud/containerregistry/v1"
	"google.golang.org/protobuf/proto"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

type containerRegistry struct {
	Resource
	InCloudRegistry bool `json:",omitempty"`
	// Format is docker, maven, npm and so on. Type says whether it holds its own artifacts, or passes on those of others.
	Format, Type string `json:",omitempty"`
}

var registries = declare(kindSpec{
	noun: "registry", op: "registry_registries", spend: lowSpend, idPrefixes: []string{"crp", "cn1"},
	values: map[string][]string{"service": {"container_registry", "cloud_registry"}, "format": {"docker", "maven", "npm", "debian", "nuget", "pypi", "binary", "go"}},
	list:   listOperation[labelArgs]("List container registries and their repositories. Not images or tags."),
}, func(r *containerRegistry) fields {
	return fields{text("service", cmp.Or(textIf(r.InCloudRegistry, "cloud_registry"), "container_registry")), text("format", r.Format), text("type", r.Type).detail()}
}, withStatuses(&registry.Registry{}, customSource(registry.RegistryService_List_FullMethodName, func(ctx context.Context, cloud Cloud, folder *record) ([]containerRegistry, error) {
	found, err := yc.ListOf[*registry.Registry](ctx, cloud, registry.RegistryService_List_FullMethodName, folder.ID)
	return withoutMoved(ctx, cloud, folder.ID, convertAll(found, func(*registry.Registry) containerRegistry { return containerRegistry{Format: "docker"} })), err
})), cloudRegistrySource)

var _ = declare(kindSpec{noun: "repositories", op: "registry_registries", detailsOf: registries.kind},
	func(r *names) fields { return fields{text("repositories", r.Names...)} },
	customSource(registry.RepositoryService_List_FullMethodName, func(ctx context.Context, cloud Cloud, parent *record) ([]names, error) {
		if in := parent.item.(*containerRegistry); in.InCloudRegistry {
			images, err := cloudImages(ctx, cloud, in)
			return []names{{Names: distinct(lists.Map(images, func(i dockerImage) string { return i.Repository }))}}, err
		}
		found, err := yc.List[*registry.Repository](ctx, cloud, registry.RepositoryService_List_FullMethodName, &registry.ListRepositoriesRequest{RegistryId: parent.ID})
		return []names{{Names: lists.Map(found, func(m *registry.Repository) string { return strings.TrimPrefix(m.GetName(), parent.ID+"/") })}}, err
	}))

type dockerImage struct {
	Resource
	Repository, Digest string
	Tags               []string
	Bytes              int64
	InCloudRegistry    bool `json:",omitempty"`
}

// named gives an image the name of its first tag, or else of its digest.
func (i dockerImage) named() dockerImage {
	if i.Name = i.Repository + "@" + op.Shorten(i.Digest, 20); len(i.Tags) > 0 {
		i.Name = i.Repository + ":" + i.Tags[0]
	}
	return i
}

var dockerImages = declare(kindSpec{
	noun: "docker_image", op: "registry_images", parent: registries.kind, order: newestFirst,
	list: listOperation[struct {
		nameArgs
		Registry op.List `json:"registry" role:"parent"`
	}]("List Docker images, newest first: tags, size, last scan result. Not VM images."),
}, func(i *dockerImage) fields {
	names := append(lists.Map(i.Tags, func(tag string) string { return i.Repository + ":" + tag }), i.Repository, i.Digest)
	return fields{
		text("other_tags", i.Tags[min(1, len(i.Tags)):]...), size("size", i.Bytes).total(), age("pushed", i.Created),
		text("known_as", names...).identifying().detail(),
	}
}, customSource(registry.ImageService_List_FullMethodName, func(ctx context.Context, cloud Cloud, parent *record) ([]dockerImage, error) {
	if in := parent.item.(*containerRegistry); in.InCloudRegistry {
		return cloudImages(ctx, cloud, in)
	}
	found, err := yc.List[*registry.Image](ctx, cloud, registry.ImageService_List_FullMethodName, &registry.ListImagesRequest{RegistryId: parent.ID})
	return convertAll(found, func(m *registry.Image) dockerImage {
		return dockerImage{Repository: strings.TrimPrefix(m.GetName(), parent.ID+"/"), Digest: m.GetDigest(), Tags: m.GetTags(), Bytes: m.GetCompressedSize()}.named()
	}), err
}))

// A scan is an image's last one. Its status is empty if there has been none.
type scan struct {
	Resource
	At     time.Time
	Counts []string
}

var scans = declare(kindSpec{noun: "scan", op: "registry_images", detailsOf: dockerImages.kind},
	func(s *scan) fields {
		result := strings.Join(s.Counts, ", ")
		if s.Status != "ready" {
			result = cmp.Or(s.Status, "not scanned")
		}
		return fields{text("scan", cmp.Or(result, "clean")), age("scanned", s.At)}
	},
	customSource(registry.ScannerService_GetLast_FullMethodName, func(ctx context.Context, cloud Cloud, image *record) ([]scan, error) {
		method := cmp.Or(textIf(image.item.(*dockerImage).InCloudRegistry, getLastCloudScan), registry.ScannerService_GetLast_FullMethodName)
		result, err := yc.Get(ctx, cloud, method, image.ID)
		if _, off := errors.AsType[yc.ServiceOff](err); off || err != nil && op.CodeOf(err) != op.NotFound {
			return nil, err
		}
		m := protoValueOf(result)
		s := scan{Resource: Resource{ID: m.child("id").text(), Status: m.child("status").text()}, At: m.child("scanned_at").time()}
		for _, severity := range vulnerabilitySeverities {
			if count := m.at("vulnerabilities." + severity).number(); count > 0 {
				s.Counts = append(s.Counts, fmt.Sprint(count, " ", severity))
			}
		}
		return []scan{s}, nil
	}))

var vulnerabilitySeverities = []string{"critical", "high", "medium", "low", "negligible", "undefined"}

type vulnerability struct {
	Resource
	Severity, Package, Version, FixedIn string
}

var _ = declare(kindSpec{
	noun: "vulnerability", op: "registry_vulnerabilities", parent: dockerImages.kind, selectParents: (*Reader).selectImages,
	values: map[string][]string{"severity": vulnerabilitySeverities},
	order: func(a, b *record) int {
		rank := func(rec *record) int {
			return slices.Index(vulnerabilitySeverities, rec.item.(*vulnerability).Severity)
		}
		return cmp.Compare(rank(a), rank(b))
	},
	list: listOperation[vulnerabilitiesInput]("Scan findings of Docker images, worst first: of one image, or every image with a given CVE."),
}, func(v *vulnerability) fields {
	gravity := float64(-slices.Index(vulnerabilitySeverities, v.Severity))
	return fields{text("severity", v.Severity).sized(rankScale, gravity), text("package", v.Package), text("version", v.Version), text("fixed_in", v.FixedIn)}
}, withParentResolver((*Reader).lastScanOf, customSource(registry.ScannerService_ListVulnerabilities_FullMethodName, func(ctx context.Context, cloud Cloud, scanned *record) ([]vulnerability, error) {
	if scanned.ID == "" {
		return nil, nil
	}
	method := cmp.Or(textIf(scanned.item.(*dockerImage).InCloudRegistry, listCloudVulnerabilities), registry.ScannerService_ListVulnerabilities_FullMethodName)
	found, err := yc.ListOf[proto.Message](ctx, cloud, method, scanned.ID)
	return lists.Map(found, func(message proto.Message) vulnerability {
		m := protoValueOf(message) // the paths are Container Registry's, then Cloud Registry's
		return vulnerability{
			Resource: Resource{Name: m.at("package.name", "name").text()}, Severity: cmp.Or(m.child("severity").text(), "undefined"),
			Package: m.at("package.package", "package_name").text(), Version: m.at("package.version", "package_version").text(),
			FixedIn: m.at("package.fixed_by", "package_fixed_version").text(),
		}
	}), err
})))

// lastScanOf returns a copy of an image with the id of its last scan, which findings are listed by. The id is empty if no scan has finished.
func (r *Reader) lastScanOf(image *record) *record {
	last, _ := scans.under(r, image)
	if len(last) == 0 {
		return nil
	}
	scanned := *image
	scanned.Resource = &Resource{ID: textIf(last[0].Status == "ready", last[0].ID), Name: image.Name, FolderID: image.FolderID}
	return &scanned
}

type vulnerabilitiesInput struct {
	folderArgs
	Image    op.List `json:"image" role:"parent" desc:"repository or repository:tag"`
	CVE      op.List `json:"cve" role:"custom"`
	Severity op.List `json:"severity" enum:"critical,high,medium,low"`
	queryArgs
}

// imageAddress splits off the registry's id, if the image is given by its full address.
var imageAddress = regexp.MustCompile(`(?s)^(?:(?:cr|registry)\.[\w.]+/(\w+)/)?(.*)$`)

// selectImages accepts a repository or a pattern to mean all its images, which keeps a large registry within maxParents.
func (r *Reader) selectImages(given op.List, images []*record) ([]*record, error) {
	return selectByNames(images, given, func(text string) ([]*record, error) {
		parts := imageAddress.FindStringSubmatch(strings.ToLower(text))
		registryID, name := parts[1], parts[2]
		found := lists.Filter(images, func(rec *record) bool {
			return (registryID == "" || registryID == rec.parent.ID) &&
				(rec.hasNameOrID(name) || rec.hasIdentifier(name) || strings.Contains(name, "*") && rec.hasInTitle(name))
		})
		if len(found) == 0 {
			return nil, r.notFound("image", "image", name, lists.Map(images, (*record).Title))
		}
		return found, nil
	})
}

// filter also names the images that have no scan, since having no findings does not mean that they are clean.
func (in vulnerabilitiesInput) filter(r *Reader, records []*record, reply *op.Reply) ([]*record, error) {
	images, _ := r.recordsUnchecked(dockerImages.kind)
	if len(in.Image) > 0 {
		var err error
		if images, err = r.selectImages(in.Image, images); err != nil {
			return nil, err
		}
	}
	results, _ := r.recordsIn(scans.kind, images)
	unscanned := lists.Filter(results, func(rec *record) bool { return rec.Status != "ready" })
	reply.Fact("images_scanned", op.Count(len(results)-len(unscanned)))
	if len(unscanned) > 0 {
		reply.Note("No finished scan, so unknown: %s.", joinFirstFunc(len(unscanned), 5, func(i int) string { return unscanned[i].parent.Title() }))
	}
	var wanted []string
	for _, given := range in.CVE {
		id := vulnerabilityID.FindStringSubmatch(strings.ReplaceAll(given, " ", "-"))
		if id == nil {
			return nil, op.Invalid("cve takes ids, not names or packages").WithHint("Write CVE-YYYY-NNNN, or leave it out for all findings.")
		}
		wanted = append(wanted, cmp.Or(id[1], "CVE-")+id[2])
	}
	return lists.Filter(records, func(rec *record) bool { return len(wanted) == 0 || containsFold(wanted, rec.Name) }), nil
}

// vulnerabilityID keeps a misspelt id from reading as "no image has it".
var vulnerabilityID = regexp.MustCompile(`^([A-Za-z]+-)?(\w{4,}[-:][\w-]+)$`)

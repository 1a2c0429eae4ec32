package v1alpha1

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/metalsync/metalsync/api/internal/faults"
)

var imageTag = regexp.MustCompile(`^\w[\w.-]{0,127}$`)

// Validate returns every fault of a VersionCatalog.
func (c *VersionCatalog) Validate() field.ErrorList {
	var f faults.List
	seen := map[[2]string]bool{}
	for i, release := range c.Spec.Releases {
		at, scope := faults.Item("spec.releases", i), [2]string{release.KubernetesVersion, release.EksaVersion}
		f.If(seen[scope], at, "has the kubernetesVersion and eksaVersion of an earlier entry; merge the two")
		seen[scope] = true
		badVersions(&f, at, &release)
		badImages(&f, at, &release)
	}
	return f.Errors()
}

func badVersions(f *faults.List, at string, release *Release) {
	minor := release.KubernetesVersion
	minorOK := minor != "" && f.MinorVersion(at+".kubernetesVersion", minor)
	if release.EksaVersion != "" {
		_, err := version.ParseSemantic(release.EksaVersion)
		f.Want(err == nil, at+".eksaVersion", release.EksaVersion, "give a semantic version, such as v0.24.1")
	}
	if release.Version == "" {
		return
	}
	full, err := version.ParseSemantic(release.Version)
	if f.Want(err == nil && release.Version == "v"+full.String(), at+".version", release.Version, "give a full version, such as v1.34.2") {
		own := fmt.Sprintf("%d.%d", full.Major(), full.Minor())
		f.If(minor == "", at+".kubernetesVersion", fmt.Sprintf("is missing, so version would apply to every cluster; give %q", own))
		f.Want(!minorOK || own == minor, at+".version", release.Version, "give a release of "+minor+", the entry's kubernetesVersion")
	}
}

func badImages(f *faults.List, at string, release *Release) {
	check := func(field, value string, ok func(string) bool, remedy string) {
		f.Want(value == "" || ok(value), at+"."+field, value, remedy)
	}
	const (
		repository = "give a repository with no scheme or tag, such as registry.example.com/kubernetes"
		tag        = "give an image's tag"
		image      = "give an image with no scheme, such as registry.example.com/name:tag"
	)
	check("imageRepository", release.ImageRepository, isRepository, repository)
	check("etcdRepository", release.EtcdRepository, isRepository, repository)
	check("coreDNSRepository", release.CoreDNSRepository, isRepository, repository)
	check("etcdTag", release.EtcdTag, imageTag.MatchString, tag)
	check("coreDNSTag", release.CoreDNSTag, imageTag.MatchString, tag)
	check("kubeVIPImage", release.KubeVIPImage, isImage, image)
	check("kindnetImage", release.KindnetImage, isImage, image)
	check("iamAuthenticatorImage", release.IAMAuthenticatorImage, isImage, image)
	check("pauseImage", release.PauseImage, isImage, image)
	check("bottlerocketBootstrapImage", release.BottlerocketBootstrapImage, isImage, image)
	check("kindNodeImage", release.KindNodeImage, isImage, image)
	check("vsphereCloudControllerImage", release.VSphereCloudControllerImage, isImage, image)
	check("nutanixCloudControllerImage", release.NutanixCloudControllerImage, isImage, image)
	check("ciliumChart", release.CiliumChart, isChart, "give oci://REGISTRY/REPOSITORY:VERSION")
	f.OptionalURL(at+".etcdURL", release.EtcdURL)
	f.OptionalURL(at+".bottlerocketImageURL", release.BottlerocketImageURL)
}

func isImage(text string) bool {
	_, err := name.ParseReference(text)
	return err == nil && !strings.Contains(text, "://")
}

func isRepository(text string) bool {
	return isImage(text + "/image:tag")
}

func isChart(text string) bool {
	reference, isOCI := strings.CutPrefix(text, "oci://")
	// A chart's version may hold a plus sign, which is an underscore in its tag.
	_, err := name.ParseReference(strings.ReplaceAll(reference, "+", "_"), name.StrictValidation)
	return isOCI && err == nil
}

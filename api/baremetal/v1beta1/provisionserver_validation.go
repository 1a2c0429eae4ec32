package v1beta1

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Validate returns, in a stable order, every fault that the CRD's schema cannot
// see. Each names its field and says what to write instead.
func (s *OpenStackProvisionServer) Validate() field.ErrorList {
	var v setFaults
	at, spec := field.NewPath("spec"), &s.Spec
	v.check(len(s.Name) <= 200, field.NewPath("metadata", "name"), s.Name,
		"use at most 200 characters: the name becomes part of other names")
	v.check(spec.Port >= 0 && spec.Port <= 65535, at.Child("port"), spec.Port,
		"write a port from 1 to 65535, or leave it out to have one allocated")
	v.device(at.Child("interface"), spec.Interface)
	v.check(spec.OSImage == "" || isFileName(spec.OSImage), at.Child("osImage"), spec.OSImage,
		"write a file name with no folder, such as edpm-hardened-uefi.qcow2")
	// The value is left out, because a mistaken one may hold a password.
	v.check(spec.OSContainerImageURL == "" || isImageReference(spec.OSContainerImageURL), at.Child("osContainerImageUrl"),
		field.OmitValueType{}, "write a container image with no scheme or password, such as registry.example.com/os/edpm:9.4")
	v.check(spec.OSImageDir == "" || path.IsAbs(spec.OSImageDir) && path.Clean(spec.OSImageDir) != "/", at.Child("osImageDir"),
		spec.OSImageDir, "write an absolute path other than /, such as /srv/images")
	v.objectName(at.Child("serviceAccount"), spec.ServiceAccount)
	v.selector(at.Child("nodeSelector"), spec.NodeSelector)
	for _, resource := range slices.Sorted(maps.Keys(spec.Resources.Limits)) {
		request, limit := spec.Resources.Requests[resource], spec.Resources.Limits[resource]
		v.check(request.Cmp(limit) <= 0, at.Child("resources", "requests").Key(string(resource)), request.String(),
			"request no more than the limit, "+limit.String())
	}
	return v.list
}

func isFileName(text string) bool {
	return text != "." && text != ".." && len(text) <= 240 &&
		!strings.Contains(text, "/") && !strings.ContainsFunc(text, unicode.IsControl)
}

func isImageReference(text string) bool {
	_, err := name.ParseReference(text)
	return err == nil && !strings.Contains(text, "://")
}

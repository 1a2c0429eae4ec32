package v1beta1

import (
	"cmp"
	"os"
)

// EffectiveSpec returns the spec with defaults in place of empty values. The
// environment variables OS_IMAGE_DEFAULT and
// RELATED_IMAGE_OS_CONTAINER_IMAGE_URL_DEFAULT replace the built-in images.
// It shares its maps with the server.
func (s *OpenStackProvisionServer) EffectiveSpec() OpenStackProvisionServerSpec {
	spec := s.Spec
	spec.OSImage = cmp.Or(spec.OSImage, os.Getenv("OS_IMAGE_DEFAULT"), "edpm-hardened-uefi.qcow2")
	spec.OSContainerImageURL = cmp.Or(spec.OSContainerImageURL, os.Getenv("RELATED_IMAGE_OS_CONTAINER_IMAGE_URL_DEFAULT"),
		"quay.io/podified-antelope-centos9/edpm-hardened-uefi:current-podified")
	spec.OSImageDir = cmp.Or(spec.OSImageDir, "/usr/local/apache2/htdocs")
	return spec
}

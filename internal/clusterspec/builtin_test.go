package clusterspec

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryMinorHasABuiltInRelease(t *testing.T) {
	for _, c := range []struct{ minor, version, cilium, vsphere string }{
		{"1.9", "v1.9.0", "1.18.6", "v1.28.1"},
		{"1.30", "v1.30.14", "1.18.6", "v1.30.1"},
		{"1.35", "v1.35.12", "1.19.6", "v1.35.0"},
		{"1.100", "v1.100.0", "1.20.5", "v1.36.0"},
	} {
		g, release := NewWithT(t), builtIn(c.minor)
		g.Expect(release.Version).To(Equal(c.version))
		g.Expect(release.CiliumChart).To(And(HavePrefix("oci://"), HaveSuffix(":"+c.cilium)))
		g.Expect(release.VSphereCloudControllerImage).To(HaveSuffix(":" + c.vsphere))
	}
}

package v1beta1

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestValidateProvisionServer(t *testing.T) {
	tests := map[string]string{
		`{}`: "",
		`{port: 8080, interface: enp1s0, osImage: a.qcow2, osContainerImageUrl: "127.0.0.1:5000/os:1", osImageDir: /srv}`: "",
		`{port: 65536}`:              "spec.port",
		`{interface: "eth 0"}`:       "spec.interface",
		`{osImage: ../a}`:            "spec.osImage",
		`{osImage: ".."}`:            "spec.osImage",
		`{osImageDir: srv}`:          "spec.osImageDir",
		`{osImageDir: //}`:           "spec.osImageDir",
		`{serviceAccount: A}`:        "spec.serviceAccount",
		`{nodeSelector: {a: "b c"}}`: "spec.nodeSelector[a]",
		`{osContainerImageUrl: "oci://registry.invalid/os"}`:      "spec.osContainerImageUrl",
		`{osContainerImageUrl: "me:hunter2@registry.invalid/os"}`: "spec.osContainerImageUrl",
		`{resources: {requests: {cpu: 2}, limits: {cpu: 1}}}`:     "spec.resources.requests[cpu]",
	}
	for spec, fault := range tests {
		t.Run(spec, func(t *testing.T) {
			g := NewWithT(t)
			var server OpenStackProvisionServer
			g.Expect(yaml.UnmarshalStrict([]byte(spec), &server.Spec)).To(Succeed())
			if fault == "" {
				g.Expect(server.Validate()).To(BeEmpty())
				return
			}
			g.Expect(server.Validate()).To(ConsistOf(HaveField("Field", fault)))
			g.Expect(server.Validate()[0].Error()).NotTo(ContainSubstring("hunter2"))
		})
	}
}

func TestProvisionServerDefaults(t *testing.T) {
	g := NewWithT(t)
	var server OpenStackProvisionServer
	t.Setenv("OS_IMAGE_DEFAULT", "")
	g.Expect(server.EffectiveSpec().OSImage).To(Equal("edpm-hardened-uefi.qcow2"))

	t.Setenv("OS_IMAGE_DEFAULT", "site.raw")
	t.Setenv("RELATED_IMAGE_OS_CONTAINER_IMAGE_URL_DEFAULT", "registry.invalid/site")
	g.Expect(server.EffectiveSpec()).To(And(HaveField("OSImage", "site.raw"), HaveField("OSContainerImageURL", "registry.invalid/site")))

	server.Spec.OSImage = "own.raw"
	g.Expect(server.EffectiveSpec().OSImage).To(Equal("own.raw"))
}

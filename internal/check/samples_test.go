package check

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/internal/testenv"
	"github.com/metalsync/metalsync/render"
)

func TestPublicSamples(t *testing.T) {
	dir := filepath.Join(testenv.Root(), "..", "shared", "data", "baremetal")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public samples are not beside the repository:", err)
	}
	const operator = "openstack-baremetal-operator/"
	oldSet := []string{"compute-0 is text", "compute-1 is text", "passwordSecret is text"}
	for name, causes := range map[string][]string{
		"baremetal-operator/example-host.yaml":                 nil,
		"baremetal-operator/worker-0.yaml":                     nil,
		"metal3-docs/bmh-01.yaml":                              nil,
		"metal3-docs/bmh-01-provision.yaml":                    nil,
		"openstack-operator/kuttl-02-add-nodeset.yaml":         nil,
		"openstack-operator/kuttl-06-add-nodeset.yaml":         nil,
		operator + "main/provisionserver.yaml":                 nil,
		operator + "v0.6.0/provisionserver.yaml":               nil,
		operator + "v0.3.0/provisionserver.yaml":               {"downloaderImageUrl is not a known field"},
		operator + "v0.3.0/baremetalset.yaml":                  oldSet,
		operator + "v0.6.0/baremetalset.yaml":                  oldSet,
		operator + "main/baremetalset.yaml":                    slices.Concat(oldSet, oldSet, []string{"oci://", "hostname compute-0", "hostname compute-1"}),
		"baremetal-operator/demo-hosts.yaml":                   {"boot MAC", "boot MAC", "the BMC address", "the BMC address"},
		"baremetal-operator/example-host-bad-credentials.yaml": {"a value for password"},
		"baremetal-operator/sample-baremetalhost.yaml":         {"online is missing", "spec.foo", "spec.networkInterfaces"},
		"cluster-baremetal-operator/bmh.yaml":                  {"metadata.name", "not a MAC address", "deviceName"},
	} {
		want := []any{}
		for _, cause := range causes {
			want = append(want, WithTransform(render.Problem.String, ContainSubstring(cause)))
		}
		NewWithT(t).Expect(Problems(findingsOf(t, os.DirFS(dir), name), Error)).To(ConsistOf(want...), name)
	}
}

package clusterspec

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestClashes(t *testing.T) {
	const (
		apart     = "CP.endpoint.host=10.0.0.5; "
		elsewhere = "metadata.namespace=other; "
		workload  = "metadata.name=edge; managementCluster.name=lab; "
	)
	for name, c := range map[string]struct {
		provider       string
		clusters       []string
		errors, warned string
	}{
		"clusters with no endpoint":         {"Docker", []string{"", "metadata.name=edge"}, "", ""},
		"one name in two namespaces":        {"Docker", []string{"", elsewhere}, "metadata.name", ""},
		"one name on different hosts":       {"Metal3", []string{"", elsewhere + apart + "dc:hostNamespace=b"}, "", ""},
		"cluster and group join alike":      {"Docker", []string{"", "metadata.name=lab-md; W[0].name='0'"}, "W[0].name", ""},
		"a group named as a control plane":  {"Docker", []string{"W[0].name=a-control-plane", "metadata.name=lab-a"}, "metadata.name", ""},
		"a group named as another's domain": {"Nutanix", []string{withPrism, apart + "metadata.name=lab-md-0; W[0].name=a"}, "W[0].name", ""},
		"one endpoint, written two ways":    {"CloudStack", []string{"", `metadata.name=edge; CP.endpoint.host="10.0.0.1:6443"`}, "CP.endpoint.host", ""},
		"one address with two ports":        {"CloudStack", []string{"", `metadata.name=edge; CP.endpoint.host="10.0.0.1:8443"`}, "", ""},
		"management described elsewhere":    {"Docker", []string{workload}, "", ""},
		"three levels":                      {"Docker", []string{asWorkload, workload}, "managementCluster.name", ""},
		"two candidates": {"Metal3", []string{"", elsewhere + apart + "dc:hostNamespace=b", workload + "metadata.namespace=third; CP.endpoint.host=10.0.0.6"},
			"managementCluster.name", ""},
		"two candidates, one at home": {"Metal3", []string{"", elsewhere + apart + "dc:hostNamespace=b", workload + "CP.endpoint.host=10.0.0.6"}, "", ""},
		"another Tinkerbell":          {"Tinkerbell", []string{"", workload + apart + "dc:tinkerbellIP=10.0.0.3"}, "TinkerbellDatacenterConfig tinkerbellIP", ""},
		"a newer release":             {"Docker", []string{"eksaVersion=v0.22.0", workload + "eksaVersion=v0.22.1"}, "eksaVersion", ""},
		"the same repository":         {"Docker", []string{withFlux, workload + withFlux + "FluxConfig:clusterConfigPath=clusters/lab"}, "", ""},
		"another repository":          {"Docker", []string{withFlux, workload + withGitOps}, "", "gitOpsRef"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var specs []*Spec
			for _, edits := range c.clusters {
				specs = append(specs, fixture(g, c.provider, edits))
			}
			faults := Clashes(specs)
			g.Expect(where(faults, false)).To(ConsistOf(fields(c.errors)))
			g.Expect(where(faults, true)).To(ConsistOf(fields(c.warned)))
			expectWellFormed(g, faults, specs[len(specs)-1])
		})
	}
}

package bootstrap

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/render"
)

func TestMain(m *testing.M) {
	render.ServeWorker()
	os.Exit(m.Run())
}

// clusterText returns a cluster file, with more lines for the Cluster's spec.
func clusterText(name, endpoint string, spec ...string) string {
	return strings.NewReplacer("NAME", name, "ENDPOINT", endpoint, "MORE", strings.Join(spec, "\n  ")).Replace(`apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: NAME}
spec:
  kubernetesVersion: "1.34"
  datacenterRef: {kind: Metal3DatacenterConfig, name: NAME}
  gitOpsRef: {kind: FluxConfig, name: NAME}
  controlPlaneConfiguration: {count: 3, endpoint: {host: ENDPOINT}, machineGroupRef: {kind: Metal3MachineConfig, name: NAME}}
  clusterNetwork: {cni: cilium, pods: {cidrBlocks: [10.244.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}
  MORE
---
{apiVersion: metalsync.io/v1alpha1, kind: Metal3DatacenterConfig, metadata: {name: NAME}, spec: {hostNamespace: metal}}
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3MachineConfig
metadata: {name: NAME}
spec: {hostSelector: {matchLabels: {a: b}}, image: {url: "oci://images.example/a:1"}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: FluxConfig
metadata: {name: NAME}
spec:
  git: {repositoryUrl: "https://git.example/fleet"}
`)
}

func TestWhatIsCommitted(t *testing.T) {
	const (
		workload = "managementCluster: {name: mgmt}"
		licence  = "licenseToken: hunter2"
		proxy    = `proxyConfiguration: {httpProxy: "http://me:hunter2@proxy.example:1", httpsProxy: "proxy.example:1"}`
	)
	renderer := render.New(render.Options{})
	defer renderer.Close()
	mgmt := clusterText("mgmt", "192.0.2.1", licence, proxy)
	existing := fstest.MapFS{"clusters/mgmt/mgmt/eksa-system/eksa-cluster.yaml": {Data: []byte(mgmt)}}
	for name, c := range map[string]struct {
		file    string
		tip     fstest.MapFS
		commits bool
		says    string
	}{
		"a first cluster":                     {clusterText("mgmt", "192.0.2.1"), nil, true, `Branch main is new`},
		"a workload cluster":                  {clusterText("w1", "192.0.2.2", workload), existing, true, `^Committed clusters/mgmt/w1/eksa-system/eksa-cluster.yaml\.$`},
		"credentials that are in Git already": {mgmt, existing, false, `so nothing is committed\.$`},
		"a licence":                           {clusterText("mgmt", "192.0.2.1", licence), nil, false, `licenseToken would be committed in the clear`},
		"a proxy's password":                  {clusterText("mgmt", "192.0.2.1", proxy), nil, false, `proxyConfiguration would be committed in the clear`},
		"another cluster's endpoint":          {clusterText("w1", "192.0.2.1", workload), existing, false, `also the endpoint of Cluster default/mgmt`},
		"a mistyped management cluster":       {clusterText("w1", "192.0.2.2", "managementCluster: {name: mgnt}"), existing, false, `names mgnt, which is not in clusters/mgnt`},
		"the status branch":                   {clusterText("mgmt", "192.0.2.1") + "  branch: metalsync/status\n", nil, false, `name another branch`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var report string
			var written map[string][]byte
			file, err := Read(t.Context(), renderer, fstest.MapFS{"c.yaml": {Data: []byte(c.file)}}, "c.yaml")
			if err == nil {
				change, said, refusal := file.change(t.Context(), renderer, c.tip)
				written, report, err = change.Write, said, refusal
			}
			if err != nil {
				report = err.Error()
			}
			g.Expect(report).To(And(MatchRegexp(c.says), Not(ContainSubstring("hunter2"))))
			g.Expect(len(written) > 0).To(Equal(c.commits))
		})
	}
}

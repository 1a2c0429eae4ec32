package source

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/render"
)

const fluxComponents = `apiVersion: v1
kind: Namespace
metadata: {name: gitops}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: source-controller, namespace: gitops}
spec: {template: {spec: {containers: [{name: manager, image: a}]}}}
`

const fluxKustomization = `namespace: gitops
resources: [gotk-components.yaml, gotk-sync.yaml, own.yaml]
patchesStrategicMerge: [gotk-patches.yaml]
patches:
- target: {kind: Deployment}
  patch: '[{"op": "add", "path": "/spec/replicas", "value": 1}]'
`

func dockerCluster(name, manager string) string {
	return `apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: ` + name + `, namespace: default}
spec:
  kubernetesVersion: 1.30
  managementCluster: {name: ` + manager + `}
  datacenterRef: {kind: DockerDatacenterConfig, name: ` + name + `}
  controlPlaneConfiguration: {count: 3}
  workerNodeGroupConfigurations: [{name: md-0, count: 1}]
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: DockerDatacenterConfig
metadata: {name: ` + name + `, namespace: default}
spec: {}
---
`
}

func ids(objects []*manifest.Object) (names []string) {
	for _, o := range objects {
		names = append(names, o.ID.String())
	}
	return names
}

func TestEKSAnywheresLayoutLoadsWithoutFlux(t *testing.T) {
	const root = "clusters/mgmt/"
	for sync, count := range map[string]int{
		"": 2, // As it is first committed.
		"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: gitops}\nspec: {prune: true}\n": 3,
	} {
		g, fsys := NewWithT(t), files(
			root+"gitops/kustomization.yaml", fluxKustomization,
			root+"gitops/gotk-components.yaml", fluxComponents,
			root+"gitops/gotk-sync.yaml", sync,
			root+"gitops/gotk-patches.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: source-controller, namespace: gitops}\nspec: {paused: false}\n",
			root+"gitops/own.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\n",
			root+"mgmt/eksa-system/kustomization.yaml", "resources: [eksa-cluster.yaml]",
			root+"mgmt/eksa-system/eksa-cluster.yaml", dockerCluster("mgmt", "mgmt"),
			root+"work/eksa-system/eksa-cluster.yaml", dockerCluster("work", "mgmt"))
		loader := newLoader(t)
		revision, err := loader.Load(t.Context(), fsys, "clusters/mgmt")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(ids(revision.Manifests.Objects)).To(ConsistOf("ConfigMap gitops/own",
			"Cluster default/mgmt", "Cluster default/work", "DockerDatacenterConfig default/mgmt", "DockerDatacenterConfig default/work"))
		g.Expect(revision.Manifests.Skipped).To(HaveLen(count))
		g.Expect(revision.Warnings).To(ConsistOf(WithTransform(render.Problem.String,
			HavePrefix(root+"gitops/gotk-components.yaml: Flux's own objects (%d) are neither applied nor pruned", count))))

		elsewhere, err := Elsewhere(t.Context(), loader.renderer, fsys, []string{"clusters/mgmt"})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(elsewhere).To(HaveLen(5 + count))
	}
}

func TestAHostInFluxsFileIsNotSkipped(t *testing.T) {
	o := firstObject(t, newLoader(t), files("gotk-sync.yaml", string(host("online: true").Data)))
	NewWithT(t).Expect(o.Host).NotTo(BeNil())
}

package cluster

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// installFork adds what external etcd needs of the fork's CRDs.
func installFork() {
	GinkgoHelper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	Expect(k8s.Get(ctx, client.ObjectKey{Name: "clusters.cluster.x-k8s.io"}, crd)).To(Succeed())
	before := crd.DeepCopy()
	at := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
	fields := crd.Spec.Versions[at].Schema.OpenAPIV3Schema.Properties["spec"].Properties
	fields["managedExternalEtcdRef"] = fields["controlPlaneRef"]
	Expect(k8s.Patch(ctx, crd, client.MergeFrom(before))).To(Succeed())
	install(etcdKind)
}

var _ = Describe("External etcd", func() {
	It("waits for the fork, and changes while the control plane is paused", func() {
		s := newSite().onDocker()
		s.cluster.Spec.ExternalEtcdConfiguration = &anywhere.ExternalEtcdConfiguration{Count: 3}
		Eventually(s.create().accepted).Should(failsWith(reasonForkNotInstalled, "external etcd"))
		Expect(s.object(clusterKind, "")).To(BeNil())
		installFork()
		merge(s.group(controlPlaneGroup).Unstructured, `spec: {kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: ["https://127.83.2.1:2379"]}}}}}`)
		for _, group := range []string{etcdGroup, controlPlaneGroup, "a"} {
			s.report(group)
		}
		Eventually(s.condition(anywhere.ControlPlaneReadyCondition)).Should(holds())

		s.edit(func(spec *anywhere.ClusterSpec) {
			spec.KubernetesVersion, spec.ExternalEtcdConfiguration.Count = "1.34", 5
		})
		annotations := func() map[string]string { return s.group(controlPlaneGroup).GetAnnotations() }
		Eventually(s.replicas(etcdGroup)).Should(Equal(5))
		s.settle()
		Expect(annotations()).To(HaveKey(clusterv1.PausedAnnotation))
		Expect(s.version(controlPlaneGroup)()).To(HavePrefix("v1.33"))
		s.report(etcdGroup)
		Eventually(annotations).ShouldNot(HaveKey(clusterv1.PausedAnnotation))
		Expect(s.version(controlPlaneGroup)()).To(HavePrefix("v1.34"))
		Expect(field(s.group(controlPlaneGroup).Unstructured, "spec.kubeadmConfigSpec.clusterConfiguration.etcd.external.endpoints")).To(ConsistOf("https://127.83.2.1:2379"))
	})
})

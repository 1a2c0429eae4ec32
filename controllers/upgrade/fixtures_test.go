package upgrade

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

const (
	coreAPI     = "cluster.x-k8s.io/v1beta2"
	infraAPI    = "infrastructure.cluster.x-k8s.io/v1beta1"
	infraKind   = "apiGroup: infrastructure.cluster.x-k8s.io, kind: TinkerbellMachine"
	configKind  = "apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig"
	stackedEtcd = "{local: {imageTag: v3.6.4}}"
	kubeVIP     = "/etc/kubernetes/manifests/kube-vip.yaml"
	joining     = "joinConfiguration: {discovery: {bootstrapToken: {token: abcdef.0123456789abcdef}}, controlPlane: {}}"
)

func object(apiVersion, kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name},
	}}
}

func add(o *unstructured.Unstructured, labels map[string]string, spec string, args ...any) {
	GinkgoHelper()
	var value map[string]any
	Expect(yaml.Unmarshal(fmt.Appendf(nil, spec, args...), &value)).To(Succeed())
	o.Object["spec"] = value
	o.SetLabels(labels)
	create(o)
}

func merge(o client.Object, patch string, args ...any) {
	GinkgoHelper()
	Expect(env.Client.Patch(ctx, o, asPatch(patch, args...))).To(Succeed())
}

func mergeStatus(o client.Object, patch string, args ...any) {
	GinkgoHelper()
	Expect(env.Client.Status().Patch(ctx, o, asPatch("status: "+patch, args...))).To(Succeed())
}

func asPatch(patch string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON(fmt.Appendf(nil, patch, args...))))
}

func kcp() *unstructured.Unstructured {
	return object("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", "lab")
}
func deployment() *unstructured.Unstructured { return object(coreAPI, "MachineDeployment", "lab-md") }
func machineSet() *unstructured.Unstructured { return object(coreAPI, "MachineSet", "lab-md-1") }
func kubeadmConfig(name string) *unstructured.Unstructured {
	return object("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfig", name)
}
func machine(name string) *clusterv1.Machine { return &clusterv1.Machine{ObjectMeta: named(name)} }
func healthCheck() *clusterv1.MachineHealthCheck {
	return &clusterv1.MachineHealthCheck{ObjectMeta: named("check")}
}
func cpUpgrade() *anywhere.ControlPlaneUpgrade {
	return &anywhere.ControlPlaneUpgrade{ObjectMeta: named("lab-cp-upgrade")}
}
func mdUpgrade() *anywhere.MachineDeploymentUpgrade {
	return &anywhere.MachineDeploymentUpgrade{ObjectMeta: named("lab-md-md-upgrade")}
}
func nodeUpgrade(machine string) *anywhere.NodeUpgrade {
	return &anywhere.NodeUpgrade{ObjectMeta: named(machine + "-node-upgrader")}
}
func node(machine string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: namespace + "-" + machine}}
}
func pod(machine string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "eksa-system", Name: node(machine).Name + "-node-upgrader"}}
}

func addMachine(name string, labels map[string]string) {
	GinkgoHelper()
	add(object(coreAPI, "Machine", name), labels,
		"{clusterName: lab, version: %s, forked: kept, bootstrap: {configRef: {%s, name: %s}}, infrastructureRef: {%s, name: %[3]s}}",
		oldVersion, configKind, name, infraKind)
	create(node(name))
	mergeStatus(node(name), "{nodeInfo: {kubeletVersion: v1.33.1-eks-0abc}}")
	mergeStatus(machine(name), "{nodeRef: {name: %s}}", node(name).Name)
}

func addControlPlane(etcd, file string, machines ...string) {
	GinkgoHelper()
	for i, name := range machines {
		addMachine(name, map[string]string{clusterv1.MachineControlPlaneLabel: "", clusterv1.MachineControlPlaneNameLabel: "lab"})
		add(object(infraAPI, "TinkerbellMachine", name), nil, "{}")
		add(kubeadmConfig(name), nil, "{preKubeadmCommands: [old], %s}", []string{"initConfiguration: {skipPhases: [old]}", joining}[min(i, 1)])
	}
	add(object(coreAPI, "MachineHealthCheck", "check"), nil, `{clusterName: lab, selector: {matchLabels: {%s: ""}}}`, clusterv1.MachineControlPlaneLabel)
	add(kcp(), nil, `{version: %s, machineTemplate: {spec: {infrastructureRef: {%sTemplate, name: lab-control-plane-2}}},
		kubeadmConfigSpec: {forked: new, clusterConfiguration: {etcd: %s}, files: [{path: %s, content: the manifest}],
		initConfiguration: {skipPhases: [init]}, joinConfiguration: {skipPhases: [join]}}}`, newVersion, infraKind, etcd, file)
}

func inDeployment() map[string]string {
	return map[string]string{clusterv1.MachineDeploymentNameLabel: "lab-md"}
}

func addWorkers(machines ...string) {
	GinkgoHelper()
	for _, name := range machines {
		addMachine(name, inDeployment())
	}
	add(object(coreAPI, "MachineHealthCheck", "check"), nil, "{clusterName: lab, selector: {matchLabels: {%s: lab-md}}}", clusterv1.MachineDeploymentNameLabel)
	for version, o := range map[string]*unstructured.Unstructured{newVersion: deployment(), oldVersion: machineSet()} {
		o.SetAnnotations(map[string]string{clusterv1.RevisionAnnotation: "1"})
		add(o, inDeployment(), `{clusterName: lab, selector: {}, template: {spec: {clusterName: lab, version: %s,
			bootstrap: {dataSecretName: data}, infrastructureRef: {%sTemplate, name: for-%[1]s}}}}`, version, infraKind)
	}
}

// ask does what the fork of Cluster API does.
func ask(group *unstructured.Unstructured) {
	GinkgoHelper()
	prefix := map[string]string{"KubeadmControlPlane": "controlplane", "MachineDeployment": "machinedeployment"}[group.GetKind()]
	merge(group, `metadata: {annotations: {%s.clusters.x-k8s.io/in-place-upgrade-needed: "true"}}`, prefix)
}

func want(version string) { merge(deployment(), "spec: {template: {spec: {version: %s}}}", version) }

func awaitPod(machine string) *corev1.Pod {
	GinkgoHelper()
	Eventually(live(pod(machine))).Should(HaveField("DeletionTimestamp", BeNil()))
	return must(live(pod(machine))())
}

// run plays the kubelet: the pod's first containers end with these codes.
func run(machine string, codes ...int32) {
	GinkgoHelper()
	p := awaitPod(machine)
	p.Status = corev1.PodStatus{Phase: corev1.PodPending}
	for i, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers)[:len(codes)] {
		status := corev1.ContainerStatus{Name: c.Name, State: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{ExitCode: codes[i], Message: "token=hunter2"},
		}}
		if i < len(p.Spec.InitContainers) {
			p.Status.InitContainerStatuses = append(p.Status.InitContainerStatuses, status)
		} else {
			p.Status.Phase, p.Status.ContainerStatuses = corev1.PodSucceeded, []corev1.ContainerStatus{status}
		}
	}
	Expect(env.Client.Status().Update(ctx, p)).To(Succeed())
}

func succeed(name, version string) {
	GinkgoHelper()
	run(name, 0, 0, 0, 0, 0, 0)
	mergeStatus(node(name), "{nodeInfo: {kubeletVersion: %s-eks-0abc}, conditions: [{type: Ready, status: 'True'}]}", version[:len("v1.34.2")])
	Eventually(live(machine(name))).Should(HaveField("Spec.Version", version))
}

func paused() OmegaMatcher { return HaveField("Annotations", HaveKey(clusterv1.PausedAnnotation)) }

func says(message string) OmegaMatcher { return HaveField("Status.Message", ContainSubstring(message)) }

func warnings() (notes []string) {
	var events corev1.EventList
	Expect(env.Client.List(ctx, &events, client.InNamespace(namespace))).To(Succeed())
	for _, e := range events.Items {
		notes = append(notes, e.Message)
	}
	return notes
}

package capitest

import (
	"strings"
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var host = &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Name: "node-1", UID: "1234"}}

func userData(kubeadm string) []byte {
	return []byte("## template: jinja\n#cloud-config\nwrite_files:\n- path: /run/kubeadm/kubeadm.yaml\n  content: |\n    " +
		strings.ReplaceAll(kubeadm, "\n", "\n    ") + "\n")
}

func TestOnlyTheControlPlaneIsTaintedByDefault(t *testing.T) {
	standard := []corev1.Taint{{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
	for kubeadm, want := range map[string][]corev1.Taint{
		"kind: ClusterConfiguration\n---\nkind: InitConfiguration": standard,
		"kind: JoinConfiguration\ncontrolPlane: {}":                standard,
		"kind: InitConfiguration\nnodeRegistration: {taints: []}":  {},
		"kind: JoinConfiguration":                                  nil,
	} {
		g := NewWithT(t)
		g.Expect(readUserData(userData(kubeadm), host)).To(WithTransform(func(r kubeadmRun) any { return r.node.Spec.Taints }, Equal(want)), kubeadm)
	}
}

func TestLabelsComeFromTheKubeletsFlagAndTheHost(t *testing.T) {
	g := NewWithT(t)
	run, err := readUserData(userData(`kind: JoinConfiguration
nodeRegistration: {kubeletExtraArgs: [{name: node-labels, value: "a=b,metal3.io/uuid={{ ds.meta_data.uuid }}"}]}`), host)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(run.node.Labels).To(And(HaveKeyWithValue("a", "b"), HaveKeyWithValue(hostLabel, "1234")))
}

func TestUserDataThatCouldNotBootIsRefused(t *testing.T) {
	for kubeadm, want := range map[string]string{
		"kind: JoinConfiguration\nnodeRegistration: {name: '{{ ds.meta_data.instance }}'}": "no value for {{ ds.meta_data.instance }}",
		"kind: KubeletConfiguration": "does not configure kubeadm",
	} {
		_, err := readUserData(userData(kubeadm), host)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

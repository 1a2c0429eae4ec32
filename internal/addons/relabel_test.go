package addons

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var _ = It("relabels a node, and leaves what others set, even meanwhile", func() {
	type labels = map[string]string
	node := func() *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}} }
	relabel := func(wanted labels, taints ...corev1.Taint) {
		GinkgoHelper()
		Expect(installer.Relabel(ctx, counted, []string{"gone", "a"}, wanted, taints)).To(Succeed())
	}
	gpu := corev1.Taint{Key: "gpu", Value: "old", Effect: corev1.TaintEffectNoSchedule}
	theirs := corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoExecute}
	create(node())
	change(node(), func(n *corev1.Node) {
		n.Labels, n.Spec.Taints = labels{"rack": "1", "theirs": "x"}, []corev1.Taint{gpu}
	})
	idle(func() { relabel(nil) })
	relabel(labels{"rack": "1"}, gpu)
	idle(func() { relabel(labels{"rack": "1"}, gpu) })

	beforeWrite = func() error {
		beforeWrite = nil
		change(node(), func(n *corev1.Node) { n.Spec.Taints = append(n.Spec.Taints, theirs) })
		return nil
	}
	gpu.Value = "new"
	relabel(labels{"zone": "b"}, gpu)
	Expect(get(node())).To(And(HaveField("Labels", labels{"zone": "b", "theirs": "x"}), HaveField("Spec.Taints", ConsistOf(gpu, theirs))))
	relabel(nil)
	Expect(get(node())).To(And(HaveField("Labels", labels{"theirs": "x"}), HaveField("Spec.Taints", ConsistOf(theirs)), HaveField("Annotations", BeEmpty())))
})

package addons

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// daemon returns a DaemonSet on the host's network that tolerates every taint, with its account and rights.
func daemon(name string, labels map[string]string, pod corev1.PodSpec, rules ...rbacv1.PolicyRule) []client.Object {
	global := metav1.ObjectMeta{Name: name}
	local := metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceSystem, Labels: labels}
	pod.ServiceAccountName, pod.HostNetwork, pod.PriorityClassName = name, true, "system-node-critical"
	pod.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: local},
		&rbacv1.ClusterRole{ObjectMeta: global, Rules: rules},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: global,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: local.Namespace, Name: name}},
		},
		&appsv1.DaemonSet{ObjectMeta: local, Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
		}},
	}
}

func allow(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// mountHost gives a pod's only container a path of the host.
func mountHost(pod *corev1.PodSpec, mount corev1.VolumeMount, path string, kind corev1.HostPathType) {
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, mount)
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{
		HostPath: &corev1.HostPathVolumeSource{Path: path, Type: &kind},
	}})
}

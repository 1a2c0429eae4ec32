package upgrade

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// The pod's containers.
const (
	copier             = "components-copier"
	containerdUpgrader = "containerd-upgrader"
	pluginsUpgrader    = "cni-plugins-upgrader"
	kubeadmUpgrader    = "kubeadm-upgrader"
	kubeletUpgrader    = "kubelet-kubectl-upgrader"
	cleaner            = "post-upgrade-status"
)

// The paths that EKS Anywhere's upgrader image expects. Its payload is copied to the host, and run there.
const (
	payload     = "/eksa-upgrades"
	hostFolder  = "/foo"
	program     = hostFolder + payload + "/tools/upgrader"
	kubeVIPFile = "kube-vip.yaml"
)

const (
	podNamespace = clusterspec.SystemNamespace
	// upgradeAnnotation holds the UID of a pod's NodeUpgrade, which is in another cluster and cannot own it.
	upgradeAnnotation = "metalsync.io/node-upgrade"
)

// upgrader is what a pod is made from.
type upgrader struct {
	upgrade      *anywhere.NodeUpgrade
	node, image  string
	controlPlane bool
}

func podKey(node string) client.ObjectKey {
	return client.ObjectKey{Namespace: podNamespace, Name: node + upgraderSuffix}
}

func (u upgrader) pod() *corev1.Pod {
	copying, volumes := u.copier()
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: podNamespace, Name: podKey(u.node).Name,
			Labels:      map[string]string{"eks-d-upgrader": "true"},
			Annotations: map[string]string{upgradeAnnotation: string(u.upgrade.UID)},
		},
		Spec: corev1.PodSpec{
			NodeName: u.node, HostPID: true, RestartPolicy: corev1.RestartPolicyOnFailure, Volumes: volumes,
			// A taint must not evict the pod halfway.
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			InitContainers: []corev1.Container{
				copying,
				u.onHost(containerdUpgrader, "containerd"),
				u.onHost(pluginsUpgrader, "cni-plugins"),
				u.onHost(kubeadmUpgrader, u.kubeadmArgs()...),
				u.onHost(kubeletUpgrader, "kubelet-kubectl"),
			},
			Containers: []corev1.Container{u.onHost(cleaner, "status")},
		},
	}
}

func (u upgrader) copier() (corev1.Container, []corev1.Volume) {
	const mounted = "/usr/host"
	mounts := []corev1.VolumeMount{{Name: "host-components", MountPath: mounted}}
	volumes := []corev1.Volume{{Name: "host-components", VolumeSource: corev1.VolumeSource{
		HostPath: &corev1.HostPathVolumeSource{Path: hostFolder, Type: new(corev1.HostPathDirectoryOrCreate)},
	}}}
	if u.controlPlane {
		mounts = append(mounts, corev1.VolumeMount{Name: "kube-vip", MountPath: payload + "/" + kubeVIPFile, SubPath: kubeVIPFile})
		volumes = append(volumes, corev1.Volume{Name: "kube-vip", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: kubeVIPConfigMap().Name}},
		}})
	}
	return corev1.Container{Name: copier, Image: u.image, Command: []string{"cp"}, Args: []string{"-r", payload, mounted}, VolumeMounts: mounts}, volumes
}

func (u upgrader) kubeadmArgs() []string {
	spec := u.upgrade.Spec
	switch {
	case !u.controlPlane:
		return []string{"node", "--type", "Worker", "--k8sVersion", spec.KubernetesVersion}
	case !spec.FirstNodeToBeUpgraded:
		return []string{"node", "--type", "RestCP", "--k8sVersion", spec.KubernetesVersion}
	}
	return []string{"node", "--type", "FirstCP", "--k8sVersion", spec.KubernetesVersion, "--etcdVersion", ptr.Deref(spec.EtcdVersion, "")}
}

// onHost runs the upgrader in the namespaces of the host's first process.
func (u upgrader) onHost(name string, args ...string) corev1.Container {
	return corev1.Container{
		Name: name, Image: u.image, Command: []string{"nsenter"},
		Args:            append([]string{"--target", "1", "--mount", "--uts", "--ipc", "--net", program, "upgrade"}, args...),
		SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
	}
}

func ensureNamespace(ctx context.Context, cluster client.Client) error {
	err := cluster.Get(ctx, client.ObjectKey{Name: podNamespace}, &corev1.Namespace{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: podNamespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"},
	}}))
}

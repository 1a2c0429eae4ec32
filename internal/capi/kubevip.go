package capi

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	netutils "k8s.io/utils/net"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/metalsync/metalsync/internal/capi/provider"
)

const (
	kubeVIPManifest = "/etc/kubernetes/manifests/kube-vip.yaml"
	adminConf       = "/etc/kubernetes/admin.conf"
)

func (b *builder) kubeVIP(config *bootstrapv1.KubeadmConfigSpec, m members) {
	endpoint := b.infra.Endpoint
	if endpoint == nil || endpoint.External {
		return
	}
	config.Files = append(config.Files, b.file(kubeVIPManifest, "0644", b.yaml(kubeVIPPod(endpoint, m))))
	join := &config.JoinConfiguration.NodeRegistration
	const manifestsExist = "DirAvailable--etc-kubernetes-manifests"
	join.IgnorePreflightErrors = appendNew(join.IgnorePreflightErrors, manifestsExist)
	// From 1.29 admin.conf has no rights until kubeadm init has reached the API server through
	// kube-vip: https://github.com/kube-vip/kube-vip/issues/684
	if b.minorAtLeast(29) && !m.bottlerocket() {
		config.PreKubeadmCommands = append(config.PreKubeadmCommands, remountAtInit("super-admin.conf"))
		config.PostKubeadmCommands = append(config.PostKubeadmCommands, remountAtInit("admin.conf"))
	}
}

// remountAtInit acts on the first machine alone. One that joins has no super-admin.conf,
// and Cluster API gives its kubeadm configuration another name.
func remountAtInit(kubeconfig string) string {
	return fmt.Sprintf(`test ! -e /run/kubeadm/kubeadm.yaml || sed -i '/^ *path:/s,[^/]*$,%s,' %s`, kubeconfig, kubeVIPManifest)
}

func (b *builder) minorAtLeast(minor uint) bool {
	v, err := version.ParseGeneric(b.spec.MinorOf(nil))
	b.check(err)
	return err == nil && v.AtLeast(version.MajorMinor(1, minor))
}

func kubeVIPPod(endpoint *provider.Endpoint, m members) *corev1.Pod {
	settings := flags{
		"address": endpoint.Host, "port": strconv.Itoa(int(endpoint.Port)), "vip_arp": "true", "vip_cidr": "32", "vip_ddns": "false",
		"cp_enable": "true", "cp_namespace": metav1.NamespaceSystem,
		"vip_leaderelection": "true", "vip_leaseduration": "15", "vip_renewdeadline": "10", "vip_retryperiod": "2",
	}
	settings.set("vip_interface", endpoint.Interface)
	if netutils.IsIPv6String(endpoint.Host) {
		settings["vip_cidr"] = "128"
	}
	if endpoint.Services {
		settings["svc_enable"], settings["svc_election"] = "true", "true"
	}
	container := corev1.Container{
		Name: "kube-vip", Image: m.Release.KubeVIPImage, ImagePullPolicy: corev1.PullIfNotPresent, Args: []string{"manager"},
		SecurityContext: &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN", "NET_RAW"}}},
		VolumeMounts:    []corev1.VolumeMount{{Name: "kubeconfig", MountPath: adminConf}},
	}
	for _, setting := range settings.list() {
		container.Env = append(container.Env, corev1.EnvVar{Name: setting.Name, Value: *setting.Value})
	}
	// With no type, a kubelet that came before the file would make a folder in its place.
	kubeconfig := &corev1.HostPathVolumeSource{Path: m.hostPath(adminConf), Type: new(corev1.HostPathFile)}
	return &corev1.Pod{
		TypeMeta:   typeMeta(corev1.SchemeGroupVersion, "Pod"),
		ObjectMeta: metav1.ObjectMeta{Name: "kube-vip", Namespace: metav1.NamespaceSystem},
		Spec: corev1.PodSpec{
			HostNetwork: true, Containers: []corev1.Container{container},
			// kube-vip holds its election through this name, so that it does not depend on the address that it serves.
			HostAliases: []corev1.HostAlias{{IP: "127.0.0.1", Hostnames: []string{"kubernetes"}}},
			Volumes:     []corev1.Volume{{Name: "kubeconfig", VolumeSource: corev1.VolumeSource{HostPath: kubeconfig}}},
		},
	}
}

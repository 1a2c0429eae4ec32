package addons

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func kindnet(ctx context.Context, t Target, l *ledger) (CNIState, error) {
	image := t.release().KindnetImage
	switch agent, err := findAgent(ctx, t.Cluster, "kindnet"); {
	case err != nil:
		return "", fmt.Errorf("looking for kindnetd: %w", err)
	case foreign(agent):
		return CNISkipped, nil
	case image == "":
		return "", errors.New("kindnetd has no image; set kindnetImage in a VersionCatalog")
	}
	if err := l.sync(ctx, typed(kindnetObjects(image, t.Spec.Cluster.Spec.ClusterNetwork.Pods.CIDRBlocks)...)); err != nil {
		return "", fmt.Errorf("installing kindnetd: %w", err)
	}
	return progress(ctx, l)
}

func kindnetObjects(image string, podCIDRs []string) []client.Object {
	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	pod := corev1.PodSpec{Containers: []corev1.Container{{
		Name: "kindnet-cni", Image: image,
		Env: []corev1.EnvVar{
			field("HOST_IP", "status.hostIP"), field("POD_IP", "status.podIP"),
			{Name: "POD_SUBNET", Value: strings.Join(podCIDRs, ",")},
		},
		SecurityContext: &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN", "NET_RAW"}}},
	}}}
	mount := func(m corev1.VolumeMount, kind corev1.HostPathType) { mountHost(&pod, m, m.MountPath, kind) }
	mount(corev1.VolumeMount{Name: "cni-cfg", MountPath: "/etc/cni/net.d"}, corev1.HostPathDirectoryOrCreate)
	mount(corev1.VolumeMount{Name: "xtables-lock", MountPath: "/run/xtables.lock"}, corev1.HostPathFileOrCreate)
	mount(corev1.VolumeMount{Name: "lib-modules", MountPath: "/lib/modules", ReadOnly: true}, corev1.HostPathUnset)
	return daemon("kindnet", map[string]string{"k8s-app": "kindnet"}, pod,
		allow("", "nodes", "list", "watch"), allow("", "pods", "list", "watch"), allow("", "namespaces", "list", "watch"),
		allow("networking.k8s.io", "networkpolicies", "list", "watch"))
}

package cloudcontroller

import (
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Namespace is where a cloud controller runs and finds its settings.
const Namespace = metav1.NamespaceSystem

const (
	account   = "cloud-controller-manager"
	role      = "system:" + account
	configDir = "/etc/cloud"
)

// controlPlaneKeys are the label, and the taint, of a control plane's nodes. Old releases use the second.
var controlPlaneKeys = []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}

func kind(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Namespace, Name: name}
}

// ConfigMap returns a ConfigMap of the new cluster that holds one file.
func ConfigMap(name, file, content string) *corev1.ConfigMap {
	return &corev1.ConfigMap{TypeMeta: kind("v1", "ConfigMap"), ObjectMeta: named(name), Data: map[string]string{file: content}}
}

// Secret returns a Secret of the new cluster.
func Secret(name string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{TypeMeta: kind("v1", "Secret"), ObjectMeta: named(name), Type: corev1.SecretTypeOpaque, Data: data}
}

// ServiceAccount returns the account that the controller runs as.
func ServiceAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{TypeMeta: kind("v1", "ServiceAccount"), ObjectMeta: named(account)}
}

// Allow returns a rule for resources of the core API group.
func Allow(verbs []string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: resources, Verbs: verbs}
}

// Access returns the roles and bindings that every cloud controller needs, with a provider's own rules.
func Access(own ...rbacv1.PolicyRule) []runtime.Object {
	rbac := rbacv1.SchemeGroupVersion.String()
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: Namespace, Name: account}}
	return []runtime.Object{
		&rbacv1.ClusterRole{TypeMeta: kind(rbac, "ClusterRole"), ObjectMeta: metav1.ObjectMeta{Name: role}, Rules: append([]rbacv1.PolicyRule{
			Allow([]string{"*"}, "nodes"),
			Allow([]string{"patch"}, "nodes/status"),
			Allow([]string{"create", "patch", "update"}, "events"),
			Allow([]string{"get", "list", "watch"}, "secrets", "services"),
			Allow([]string{"create"}, "serviceaccounts"),
			Allow([]string{"create", "get", "list", "update", "watch"}, "endpoints"),
			{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"create", "delete", "get", "list", "patch", "update", "watch"}},
		}, own...)},
		&rbacv1.ClusterRoleBinding{
			TypeMeta: kind(rbac, "ClusterRoleBinding"), ObjectMeta: metav1.ObjectMeta{Name: role}, Subjects: subjects,
			RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		},
		&rbacv1.RoleBinding{
			TypeMeta: kind(rbac, "RoleBinding"), ObjectMeta: named(account + ":apiserver-authentication-reader"), Subjects: subjects,
			RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: "extension-apiserver-authentication-reader"},
		},
	}
}

// Program is a cloud controller. It runs on the control plane's nodes.
type Program struct {
	Name, Image string
	Args        []string
	// ConfigMap has its settings in File.
	ConfigMap, File string
	// Taints are those that the user gave the control plane.
	Taints []corev1.Taint
}

// DaemonSet runs the program on each node of the control plane.
func (p Program) DaemonSet() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{TypeMeta: kind("apps/v1", "DaemonSet"), ObjectMeta: named(p.Name), Spec: appsv1.DaemonSetSpec{
		Selector:       &metav1.LabelSelector{MatchLabels: p.labels()},
		Template:       p.pod(),
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.RollingUpdateDaemonSetStrategyType},
	}}
}

// Deployment runs the program once.
func (p Program) Deployment() *appsv1.Deployment {
	return &appsv1.Deployment{TypeMeta: kind("apps/v1", "Deployment"), ObjectMeta: named(p.Name), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(1)),
		Selector: &metav1.LabelSelector{MatchLabels: p.labels()},
		Template: p.pod(),
		// Two copies on one node would want the same port.
		Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
	}}
}

func (p Program) labels() map[string]string {
	return map[string]string{"k8s-app": p.Name}
}

// pod needs neither the CNI nor the cluster's DNS, since those wait for the nodes that it initialises.
func (p Program) pod() corev1.PodTemplateSpec {
	var nodes corev1.NodeSelector
	for _, key := range controlPlaneKeys {
		nodes.NodeSelectorTerms = append(nodes.NodeSelectorTerms, corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpExists}},
		})
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: p.labels()}, Spec: corev1.PodSpec{
		ServiceAccountName: account,
		HostNetwork:        true,
		DNSPolicy:          corev1.DNSDefault,
		PriorityClassName:  "system-cluster-critical",
		Affinity:           &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &nodes}},
		Tolerations:        p.tolerations(),
		Containers: []corev1.Container{{
			Name:  p.Name,
			Image: p.Image,
			Args:  append([]string{"--cloud-config=" + path.Join(configDir, p.File)}, p.Args...),
			Env: []corev1.EnvVar{{
				Name: "POD_NAMESPACE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}},
			}},
			Resources:    corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}},
			VolumeMounts: []corev1.VolumeMount{{Name: "config", MountPath: configDir, ReadOnly: true}},
		}},
		Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: p.ConfigMap}},
		}}},
	}}
}

// tolerations names each taint: a pod that tolerated all would return to a node that is being drained.
func (p Program) tolerations() (all []corev1.Toleration) {
	add := func(key string, effect corev1.TaintEffect) {
		if t := (corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}); !slices.Contains(all, t) {
			all = append(all, t)
		}
	}
	for _, key := range append([]string{"node.cloudprovider.kubernetes.io/uninitialized", corev1.TaintNodeNotReady}, controlPlaneKeys...) {
		add(key, corev1.TaintEffectNoSchedule)
	}
	for _, taint := range p.Taints {
		add(taint.Key, taint.Effect)
	}
	return all
}

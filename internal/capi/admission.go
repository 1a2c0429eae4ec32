package capi

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// exclusion names requests that EKS Distro's API server keeps from admission webhooks.
type exclusion struct {
	APIGroup   string   `json:"apiGroup"`
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Scope      string   `json:"scope"`
	Namespace  string   `json:"namespace,omitempty"`
	Names      []string `json:"name"`
	Username   string   `json:"username"`
}

// exclusions are the writes without which a cluster cannot recover from a webhook that is down.
func exclusions() (rules []exclusion) {
	add := func(user, namespace, group string, kinds []string, names ...string) {
		rule := exclusion{APIGroup: group, APIVersion: "v1", Scope: "Namespaced", Namespace: namespace, Names: names, Username: user}
		if namespace == "" {
			rule.Scope = "Cluster"
		}
		if group == flowcontrolv1.GroupName {
			rule.APIVersion = "*"
		}
		for _, rule.Kind = range kinds {
			rules = append(rules, rule)
		}
	}
	const anyone, server, system = "*", "system:apiserver", "kube-system"
	add(server, "", flowcontrolv1.GroupName, []string{"FlowSchema", "PriorityLevelConfiguration"}, "*")
	add(server, "", "apiregistration.k8s.io", []string{"APIService"}, "*")
	add(server, "", rbacv1.GroupName, []string{"ClusterRole", "ClusterRoleBinding"}, "*")
	for _, namespace := range []string{system, "kube-public"} {
		add(server, namespace, rbacv1.GroupName, []string{"Role", "RoleBinding"}, "*")
	}
	add("system:kube-controller-manager", system, "", []string{"ServiceAccount", "TokenRequest"}, "*")
	for _, controller := range []string{"daemon-set-controller", "replicaset-controller"} {
		add("system:serviceaccount:kube-system:"+controller, system, "", []string{"Pod"}, "*")
	}
	add(anyone, corev1.NamespaceNodeLease, "coordination.k8s.io", []string{"Lease"}, "*")
	add(anyone, system, "coordination.k8s.io", []string{"Lease"},
		"cert-manager-cainjector-leader-election", "cert-manager-controller", "cilium-operator-resource-lock", "kube-controller-manager", "kube-scheduler")
	add(anyone, system, "apps", []string{"DaemonSet"}, "cilium", "kube-proxy")
	add(anyone, system, "apps", []string{"Deployment"}, "cilium-operator", "coredns")
	return rules
}

func (s apiServer) admissionExclusions() {
	if !ptr.Deref(s.spec.Cluster.Spec.ControlPlaneConfiguration.SkipAdmissionForSystemResources, false) {
		return
	}
	if s.Release.ImageRepository == "" {
		s.warn("skipAdmissionForSystemResources has no effect on stock Kubernetes; name EKS Distro's imageRepository and version in a VersionCatalog")
	}
	const rules = "/etc/kubernetes/admission-plugin-exclusion-rules.json"
	content, err := json.MarshalIndent(exclusions(), "", "  ")
	s.check(err)
	s.write(s.file(rules, "0644", string(content)+"\n"))
	s.mount("admission-exclusion-rules", s.hostPath(rules), rules, corev1.HostPathFile)
	s.config.ClusterConfiguration.APIServer.ExtraEnvs = &[]bootstrapv1.EnvVar{
		{EnvVar: corev1.EnvVar{Name: "EKS_PATCH_EXCLUSION_RULES_FILE", Value: rules}},
	}
}

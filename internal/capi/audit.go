package capi

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

func (s apiServer) audit() {
	const policy, logs = "/etc/kubernetes/audit-policy.yaml", "/var/log/kubernetes"
	content := s.spec.Cluster.Spec.ControlPlaneConfiguration.AuditPolicyContent
	if strings.TrimSpace(content) == "" {
		content = s.yaml(auditPolicy())
	}
	s.write(s.file(policy, "0644", content))
	s.mount("audit-policy", s.hostPath(policy), policy, corev1.HostPathFile)
	s.mount("audit-log-dir", logs, logs, corev1.HostPathDirectoryOrCreate)
	maps.Copy(s.args, flags{
		"audit-policy-file": policy, "audit-log-path": logs + "/api-audit.log",
		"audit-log-maxage": "30", "audit-log-maxbackup": "10", "audit-log-maxsize": "512",
	})
}

// auditPolicy records who did what, and the bodies of changes to Kubernetes' own kinds
// unless they can hold a credential. The first rule that matches counts.
func auditPolicy() auditv1.Policy {
	core := func(resources ...string) []auditv1.GroupResources {
		return []auditv1.GroupResources{{Resources: resources}}
	}
	reads, writes := []string{"get", "list", "watch"}, []string{"create", "update", "patch", "delete"}
	var builtIn []auditv1.GroupResources
	for _, group := range []string{
		"", "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "apps", "autoscaling", "batch",
		"certificates.k8s.io", "networking.k8s.io", "policy", "rbac.authorization.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
	} {
		builtIn = append(builtIn, auditv1.GroupResources{Group: group})
	}
	components := []string{"system:apiserver", "system:kube-controller-manager", "system:kube-proxy", "system:kube-scheduler"}
	return auditv1.Policy{
		TypeMeta:   typeMeta(auditv1.SchemeGroupVersion, "Policy"),
		OmitStages: []auditv1.Stage{auditv1.StageRequestReceived},
		Rules: []auditv1.PolicyRule{
			{Level: auditv1.LevelRequestResponse, Verbs: writes, Namespaces: []string{"kube-system"},
				Resources: []auditv1.GroupResources{{Resources: []string{"configmaps"}, ResourceNames: []string{"aws-auth"}}}},
			{Level: auditv1.LevelMetadata, Resources: core("secrets", "configmaps", "serviceaccounts/token")},
			{Level: auditv1.LevelNone, NonResourceURLs: []string{"/healthz*", "/livez*", "/readyz*", "/version"}},
			{Level: auditv1.LevelNone, Resources: append(core("events"), auditv1.GroupResources{Group: "events.k8s.io"})},
			{Level: auditv1.LevelNone, Users: components, Verbs: reads},
			{Level: auditv1.LevelNone, UserGroups: []string{"system:nodes"}, Verbs: reads, Resources: core("nodes", "nodes/status")},
			{Level: auditv1.LevelRequest, Verbs: writes, Resources: core("nodes/status", "pods/status")},
			{Level: auditv1.LevelRequestResponse, Verbs: writes, Resources: builtIn},
			{Level: auditv1.LevelMetadata},
		},
	}
}

package capi

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// exclusion names requests that EKS Distro's API server keeps from admission webhooks.
type exclusion struct {
	APIGroup   string   `json:"apiGroup"`
	APIVersion string   `json:"apiVersion"`
	Resources  []string `json:"resources"`
}

func exclusions() []exclusion {
	return []exclusion{{APIGroup: "flowcontrol.apiserver.k8s.io", APIVersion: "*", Resources: []string{"flowschemas", "prioritylevelconfigurations"}}}
}

func (s apiServer) admissionExclusions() {
	if !ptr.Deref(s.spec.Cluster.Spec.ControlPlaneConfiguration.SkipAdmissionForSystemResources, false) {
		return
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

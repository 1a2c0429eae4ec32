package clusterspec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// longestFlag is Cluster API's limit on the value of a flag.
const longestFlag = 1024

// templateMark opens an expression, a statement or a comment. Cluster API pastes
// kubeadm's configuration into a document that cloud-init first runs through Jinja.
var templateMark = regexp.MustCompile(`\{[{%#]`)

// unfitForFlags judges the free text that reaches a machine in kubeadm's configuration.
func unfitForFlags(s *Spec, f *findings) {
	judge := func(o Object, path, text string, onTemplate func(Object, string, string)) {
		if len(text) > longestFlag {
			f.refuse(o, path, fmt.Sprintf("is longer than Cluster API allows; keep to %d characters", longestFlag))
		} else if mark := templateMark.FindString(text); mark != "" {
			onTemplate(o, path, "has "+mark+", which cloud-init reads as a template; write it without")
		}
	}
	c := s.Cluster
	args := c.Spec.ControlPlaneConfiguration.APIServerExtraArgs
	for _, flag := range slices.Sorted(maps.Keys(args)) {
		// Here a template may be meant, to give each machine its own address.
		judge(c, controlPlanePath+".apiServerExtraArgs["+flag+"]", args[flag], f.warn)
	}
	if iam := c.Spec.PodIAMConfig; iam != nil {
		judge(c, "spec.podIamConfig.serviceAccountIssuer", iam.ServiceAccountIssuer, f.refuse)
	}
	if file := c.Spec.ClusterNetwork.DNS.ResolvConf; file != nil {
		judge(c, "spec.clusterNetwork.dns.resolvConf.path", file.Path, f.refuse)
	}
	if oidc := One[*anywhere.OIDCConfig](s); oidc != nil {
		texts := map[string]string{
			"issuerUrl": oidc.Spec.IssuerURL, "clientId": oidc.Spec.ClientID,
			"usernameClaim": oidc.Spec.UsernameClaim, "usernamePrefix": oidc.Spec.UsernamePrefix,
			"groupsClaim": oidc.Spec.GroupsClaim, "groupsPrefix": oidc.Spec.GroupsPrefix,
		}
		for i, required := range oidc.Spec.RequiredClaims {
			texts[fmt.Sprintf("requiredClaims[%d]", i)] = required.Claim + "=" + required.Value
		}
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			judge(oidc, "spec."+name, texts[name], f.refuse)
		}
	}
}

package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/manifest"
)

// mostMissing keeps a fleet whose Secrets all live outside Git from getting a warning per host.
const mostMissing = 5

var (
	sealedSecretKind   = schema.GroupKind{Group: "bitnami.com", Kind: "SealedSecret"}
	externalSecretKind = schema.GroupKind{Group: "external-secrets.io", Kind: "ExternalSecret"}
	bmcKeys            = []string{"username", "password"}
)

// need is a field that names a Secret.
type need struct {
	secret types.NamespacedName
	field  string
	line   int
	// keys must all have a value.
	keys []string
}

// providedSecret is a Secret that the commit holds, or has another controller create.
type providedSecret struct {
	// written is its name before kustomize changed it.
	name, written types.NamespacedName
	// filled says which keys have a value. It is empty if they come from outside Git.
	filled map[string]bool
}

func secretProvidedBy(s *subject) *providedSecret {
	name := types.NamespacedName{Namespace: cmp.Or(s.ID.Namespace, corev1.NamespaceDefault), Name: s.ID.Name}
	written := types.NamespacedName{Namespace: name.Namespace, Name: s.writtenName}
	switch s.ID.GroupKind {
	case manifest.SecretKind:
		secret := &providedSecret{name: name, written: written, filled: map[string]bool{}}
		for key, d := range s.data() {
			value, _ := valueAt(s.fields, d.at) // One of the wrong type has its own finding.
			secret.filled[key] = value != nil && value != ""
		}
		return secret
	case externalSecretKind:
		name.Name = cmp.Or(s.texts("spec", "target")["name"], name.Name)
		return &providedSecret{name: name, written: name}
	case sealedSecretKind:
		return &providedSecret{name: name, written: written}
	}
	return nil
}

func (s *subject) needs(namespace, name string, at fieldPath, keys ...string) []need {
	if name == "" {
		return nil
	}
	return []need{{types.NamespacedName{Namespace: namespace, Name: name}, at.String(), s.line(at), keys}}
}

func hostNeeds(s *subject, host *metal3.BareMetalHost) []need {
	needs := slices.Concat(
		s.needs(host.Namespace, host.Spec.BMC.CredentialsName, spec("bmc", "credentialsName"), bmcKeys...),
		s.needs(host.Namespace, host.Spec.PreprovisioningNetworkDataName, spec("preprovisioningNetworkDataName")))
	refs := dataReferences(host)
	for _, field := range slices.Sorted(maps.Keys(refs)) {
		needs = append(needs, s.needs(cmp.Or(refs[field].Namespace, host.Namespace), refs[field].Name, spec(field, "name"))...)
	}
	if image := host.Spec.Image; image != nil && image.OCIAuthSecretName != nil {
		needs = append(needs, s.needs(host.Namespace, *image.OCIAuthSecretName, spec("image", "ociAuthSecretName"))...)
	}
	return needs
}

func setNeeds(s *subject, set *baremetal.OpenStackBaremetalSet) []need {
	needs := s.needs(set.Namespace, set.Spec.DeploymentSSHSecret, spec("deploymentSSHSecret"), "authorized_keys")
	add := func(ref *corev1.SecretReference, namespace string, at fieldPath, keys ...string) {
		if ref != nil {
			needs = append(needs, s.needs(cmp.Or(ref.Namespace, namespace), ref.Name, at.child("name"), keys...)...)
		}
	}
	add(set.Spec.PasswordSecret, set.Namespace, spec("passwordSecret"), "NodeRootPassword")
	add(set.Spec.UserData, set.HostNamespace(), spec("userData"))
	add(set.Spec.NetworkData, set.HostNamespace(), spec("networkData"))
	for _, hostname := range slices.Sorted(maps.Keys(set.Spec.BaremetalHosts)) {
		entry := set.Spec.BaremetalHosts[hostname]
		add(entry.UserData, set.HostNamespace(), spec("baremetalHosts", hostname, "userData"))
		add(entry.NetworkData, set.HostNamespace(), spec("baremetalHosts", hostname, "networkData"))
	}
	return needs
}

// unusableSecret takes those who name one Secret, who provide it, and who would but for kustomize.
func unusableSecret(needers []mention[need], providers, renamed []mention[*providedSecret]) []Finding {
	var findings []Finding
	for _, n := range needers {
		if len(providers) > 0 {
			findings = append(findings, incompleteSecret(n.verdict, n.item, providers[0].verdict)...)
		} else if len(renamed) > 0 {
			findings = append(findings, renamedSecret(n.verdict, n.item, renamed[0].verdict))
		}
	}
	return findings
}

func incompleteSecret(v *verdict, n need, provider *verdict) []Finding {
	var lacking []string
	for _, key := range n.keys {
		if filled := provider.secret.filled; len(filled) > 0 && !filled[key] {
			lacking = append(lacking, key)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return []Finding{v.conflict(ruleIncompleteSecret, n.line, n.field+" needs a value for "+strings.Join(lacking, " and ")+" in",
		provider, provider.object.Source.Line, "add it to the Secret")}
}

func renamedSecret(v *verdict, n need, provider *verdict) Finding {
	return v.finding(Error, ruleRenamedSecret, n.line,
		fmt.Sprintf("%s names Secret %s, which kustomize renames to %s", n.field, n.secret.Name, provider.secret.name.Name),
		"write the name with its prefix and suffix, set disableNameSuffixHash on a generator, or add a nameReference for this field")
}

// missingSecrets reports the first few in file order, and counts the rest.
func missingSecrets(missing map[types.NamespacedName]mention[need]) []Finding {
	order := func(a, b mention[need]) int {
		if c := a.compare(b); c != 0 {
			return c
		}
		return cmp.Compare(a.item.field, b.item.field)
	}
	var first []mention[need]
	for _, n := range missing {
		if len(first) < mostMissing || order(n, first[mostMissing-1]) < 0 {
			first = append(first, n)
			slices.SortFunc(first, order)
			first = first[:min(len(first), mostMissing)]
		}
	}
	findings := make([]Finding, len(first))
	for i, n := range first {
		findings[i] = n.finding(Warning, RuleMissingSecret, n.line,
			fmt.Sprintf("%s names Secret %s, which is not in these files", n.item.field, n.item.secret), "add it, unless it is created outside Git")
	}
	if more := len(missing) - len(first); more > 0 {
		findings[len(first)-1].Message += fmt.Sprintf(", nor are %d more that are named elsewhere", more)
	}
	return findings
}

package adopt

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/redact"
)

// ipmiOption is the one query that Metal3 reads from a BMC's address.
var ipmiOption = regexp.MustCompile(`\?privilegelevel=[A-Za-z]+$`)

// withoutCredentials drops the remarks that may hold a secret, and reports whether the rest is free of them.
func (im *importer) withoutCredentials(o object, doc *document) bool {
	const found = " holds a URL with credentials or a query"
	for key, value := range doc.Metadata.Annotations {
		if revealing(value) {
			delete(doc.Metadata.Annotations, key)
			im.note(o, "the annotation "+key+found+", and is left out; add it by hand if it is no secret")
		}
	}
	if revealing(doc.Spec["description"]) {
		delete(doc.Spec, "description")
		im.note(o, "spec.description"+found+", and is left out; add it by hand if it is no secret")
	}
	for _, field := range slices.Sorted(maps.Keys(doc.Spec)) {
		revealed, remedy := revealing(doc.Spec[field]), "use a URL without them, and import again"
		switch {
		case o.host != nil && field == "bmc":
			address := ipmiOption.ReplaceAllString(o.host.Spec.BMC.Address, "")
			revealed = redact.Address(address) != address
			remedy = "detach the host, take them out of the address, attach it, and import again"
		case o.host != nil && field == "image":
			remedy = "a new image URL wipes the machine, so import it after its next install from a plain URL"
		}
		if revealed {
			im.note(o, "left out, as spec."+field+found+"; "+remedy)
			return false
		}
	}
	return true
}

func revealing(value any) bool {
	switch value := value.(type) {
	case string:
		return redact.URLs(value) != value
	case []any:
		return slices.ContainsFunc(value, revealing)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), revealing)
	default:
		return false
	}
}

// secretsOf returns the Secrets that an object's manifest names.
func secretsOf(o object) (secrets []types.NamespacedName) {
	add := func(refs ...*corev1.SecretReference) {
		for _, ref := range refs {
			if ref != nil && ref.Name != "" {
				secrets = append(secrets, types.NamespacedName{Namespace: cmp.Or(ref.Namespace, o.id.Namespace), Name: ref.Name})
			}
		}
	}
	switch {
	case o.host != nil:
		spec := o.host.Spec
		if spec.ConsumerRef != nil && !fleet.WasDeclared(o.host, "consumerRef") {
			spec.Image, spec.UserData, spec.NetworkData, spec.MetaData = nil, nil, nil, nil
		}
		for _, name := range fleet.SecretsOf(&spec) {
			add(&corev1.SecretReference{Name: name})
		}
	case o.set != nil:
		spec := o.set.EffectiveSpec()
		add(&corev1.SecretReference{Name: spec.DeploymentSSHSecret}, spec.PasswordSecret, spec.UserData, spec.NetworkData)
		for hostname := range spec.BaremetalHosts {
			entry := o.set.EffectiveEntry(hostname)
			add(entry.UserData, entry.NetworkData)
		}
	}
	return secrets
}

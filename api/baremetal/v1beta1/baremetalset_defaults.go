package v1beta1

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// HostNamespace returns the namespace in which the set claims hosts.
func (s *OpenStackBaremetalSet) HostNamespace() string {
	return cmp.Or(s.Spec.BmhNamespace, "openshift-machine-api")
}

// EffectiveSpec returns the spec with defaults in place of empty values, and each
// bond option under its full name. It shares its other maps and lists with the set.
// The provision server's fields stay empty, because the server has its own defaults.
func (s *OpenStackBaremetalSet) EffectiveSpec() OpenStackBaremetalSetSpec {
	spec := s.Spec
	spec.BmhNamespace = s.HostNamespace()
	spec.OSImageDeploymentType = cmp.Or(spec.OSImageDeploymentType, SelfExtracting)
	spec.AutomatedCleaningMode = cmp.Or(spec.AutomatedCleaningMode, "metadata")
	spec.CloudUserName = cmp.Or(spec.CloudUserName, "cloud-admin")
	spec.PasswordSecret = firstSecretRef(s.Namespace, spec.PasswordSecret)
	spec.UserData = firstSecretRef(spec.BmhNamespace, spec.UserData)
	spec.NetworkData = firstSecretRef(spec.BmhNamespace, spec.NetworkData)
	if hexDigest.MatchString(spec.OSImageChecksum) {
		// Ironic's agent compares digests as text.
		spec.OSImageChecksum = strings.ToLower(spec.OSImageChecksum)
	}
	if bond := spec.CtlplaneBond; bond != nil {
		spec.CtlplaneBond = &BondConfig{
			BondInterfaces: bond.BondInterfaces,
			BondMode:       cmp.Or(bond.BondMode, "active-backup"),
			BondOptions:    make(map[string]string, len(bond.BondOptions)),
		}
		for name, value := range bond.BondOptions {
			spec.CtlplaneBond.BondOptions[fullBondOption(name)] = value
		}
	}
	return spec
}

// EffectiveEntry returns an entry with the set's interface, gateway, VLAN and
// data references in place of those that it leaves empty.
func (s *OpenStackBaremetalSet) EffectiveEntry(hostname string) InstanceSpec {
	entry := s.Spec.BaremetalHosts[hostname]
	entry.CtlplaneInterface = cmp.Or(entry.CtlplaneInterface, s.Spec.CtlplaneInterface)
	entry.CtlplaneGateway = cmp.Or(entry.CtlplaneGateway, s.Spec.CtlplaneGateway)
	entry.CtlplaneVlan = cmp.Or(entry.CtlplaneVlan, s.Spec.CtlplaneVlan)
	entry.UserData = firstSecretRef(s.HostNamespace(), entry.UserData, s.Spec.UserData)
	entry.NetworkData = firstSecretRef(s.HostNamespace(), entry.NetworkData, s.Spec.NetworkData)
	return entry
}

// firstSecretRef returns the first reference that has a name, or nil.
func firstSecretRef(defaultNamespace string, refs ...*corev1.SecretReference) *corev1.SecretReference {
	for _, ref := range refs {
		if ref != nil && ref.Name != "" {
			return &corev1.SecretReference{Name: ref.Name, Namespace: cmp.Or(ref.Namespace, defaultNamespace)}
		}
	}
	return nil
}

// fullBondOption adds the prefix without which cloud-init drops an option.
func fullBondOption(name string) string {
	return "bond_" + strings.TrimPrefix(strings.ReplaceAll(name, "-", "_"), "bond_")
}

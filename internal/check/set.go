package check

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

// invalidFields turns a kind's own faults, whose details are remedies, into ours.
func invalidFields(s *subject, errs field.ErrorList) []fault {
	var faults []fault
	for _, err := range errs {
		f := refuse(ruleInvalidField, parsePath(err.Field, s.fields), "is not valid", err.Detail)
		switch {
		case err.Type == field.ErrorTypeRequired:
			f.message = "is missing"
		case err.Type == field.ErrorTypeForbidden && err.Field == "spec.baremetalHosts":
			f.rule, f.message = ruleTooLarge, "is too large"
		case err.Type == field.ErrorTypeForbidden:
			f.message = "is not allowed here"
		case err.Field == "spec.passwordSecret.namespace":
			f.message = "is not the set's namespace"
			f = s.ifNamespaced(f)
		}
		faults = append(faults, f)
	}
	return faults
}

func invalidSet(s *subject, set *baremetal.OpenStackBaremetalSet) []fault {
	return invalidFields(s, set.Validate())
}

// gatewayOutsideSubnet passes the two forms that are meant so: a link-local gateway,
// and an address with no subnet around it. It reports a set's own gateway once.
func gatewayOutsideSubnet(set *baremetal.OpenStackBaremetalSet) []fault {
	var faults []fault
	for _, hostname := range slices.Sorted(maps.Keys(set.Spec.BaremetalHosts)) {
		address, gateway := set.Address(hostname)
		if !address.IsValid() || gateway.BitLen() != address.Addr().BitLen() || address.Contains(gateway) ||
			gateway.IsLinkLocalUnicast() || address.IsSingleIP() || set.EffectiveEntry(hostname).NetworkData != nil {
			continue
		}
		at := spec("ctlplaneGateway")
		if set.Spec.BaremetalHosts[hostname].CtlplaneGateway != "" {
			at = spec("baremetalHosts", hostname, "ctlplaneGateway")
		}
		faults = append(faults, refuse(ruleGateway, at, fmt.Sprintf("%s is outside %s, the subnet of %s", gateway, address.Masked(), hostname),
			"correct the gateway, or the entry's address or prefix length"))
	}
	return faults
}

func ignored(isSet bool, name, why string) []fault {
	return when(isSet, warn(ruleIgnoredField, spec(name), "has no effect: "+why, "remove it"))
}

func ignoredImages(agent, apache string) []fault {
	const why = "provision servers run metalsync's own image"
	return slices.Concat(ignored(agent != "", "agentImageUrl", why), ignored(apache != "", "apacheImageUrl", why))
}

func ignoredSetField(set *baremetal.OpenStackBaremetalSet) []fault {
	passThrough := set.Spec.OSImageDeploymentType == baremetal.PassThrough
	noServer, why := set.Spec.ProvisionServerName != "", "the set uses the server in provisionServerName"
	if passThrough {
		noServer, why = true, "PassThrough uses no provision server"
	}
	return slices.Concat(
		ignoredImages(set.Spec.AgentImageURL, set.Spec.ApacheImageURL),
		ignored(passThrough && set.Spec.OSImage != "", "osImage", why),
		ignored(passThrough && set.Spec.ProvisionServerName != "", "provisionServerName", why),
		ignored(noServer && set.Spec.ProvisioningInterface != "", "provisioningInterface", why),
		ignored(noServer && len(set.Spec.ProvisionServerNodeSelector) > 0, "provisionServerNodeSelector", why))
}

func serverFaults(s *subject) ([]fault, error) {
	server, err := decoded[baremetal.OpenStackProvisionServer](s, nil)
	return slices.Concat(
		invalidFields(s, server.Validate()),
		ignoredImages(server.Spec.AgentImageURL, server.Spec.ApacheImageURL),
		ignored(server.Spec.PreserveJobs, "preserveJobs", "the server runs no Job")), err
}

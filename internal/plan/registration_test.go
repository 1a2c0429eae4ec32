package plan

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
)

func TestRegistrationSaysWhenARunningMachineIsPoweredOff(t *testing.T) {
	g := NewWithT(t)
	added := &metal3.BareMetalHost{Spec: metal3.BareMetalHostSpec{ExternallyProvisioned: true}}
	g.Expect(registration(added)).To(HaveSuffix("powered off"))
	added.Spec.Online = true
	g.Expect(registration(added)).NotTo(ContainSubstring("powered off"))
}

package fleet

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCredentials(t *testing.T) {
	at := func(name, version string) metal3.CredentialsStatus {
		return metal3.CredentialsStatus{Reference: &corev1.SecretReference{Name: name}, Version: version}
	}
	type status = metal3.BareMetalHostStatus
	one, two := at("bmc", "1"), at("bmc", "2")
	fault := []metav1.Condition{{Type: metal3.ManageableCondition, Status: metav1.ConditionFalse, Reason: metal3.PowerFailureReason}}
	for name, c := range map[string]struct {
		status
		version, is string
	}{
		"never tried":                {status{}, "", CredentialsPending},
		"good":                       {status{TriedCredentials: one, GoodCredentials: one}, "1", CredentialsVerified},
		"good, version unknown":      {status{TriedCredentials: one, GoodCredentials: one}, "", CredentialsVerified},
		"edited since":               {status{TriedCredentials: one, GoodCredentials: one}, "2", CredentialsPending},
		"another Secret":             {status{TriedCredentials: at("old", "1"), GoodCredentials: at("old", "1")}, "", CredentialsPending},
		"being tried":                {status{TriedCredentials: two, GoodCredentials: one}, "", CredentialsPending},
		"refused at enrolment":       {status{TriedCredentials: one, ErrorType: metal3.RegistrationError}, "1", CredentialsRejected},
		"taken, and the power fails": {status{TriedCredentials: two, GoodCredentials: two, Conditions: fault}, "2", CredentialsRejected},
		"corrected since":            {status{TriedCredentials: one, GoodCredentials: one, ErrorType: metal3.PowerManagementError}, "2", CredentialsPending},
		"a failed deploy":            {status{TriedCredentials: one, GoodCredentials: one, ErrorType: metal3.ProvisioningError}, "1", CredentialsVerified},
	} {
		host := &metal3.BareMetalHost{Spec: metal3.BareMetalHostSpec{BMC: metal3.BMCDetails{CredentialsName: "bmc"}}, Status: c.status}
		NewWithT(t).Expect(Credentials(host, c.version)).To(Equal(c.is), name)
	}
}

package fleet

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// What Metal3 makes of a host's BMC credentials.
const (
	// CredentialsVerified means that Metal3 has taken them and reports no fault in reaching the BMC.
	CredentialsVerified = "verified"
	// CredentialsPending means that Metal3 has not tried them yet, or has no answer.
	CredentialsPending = "pending"
	// CredentialsRejected means that Metal3 cannot reach the BMC with them. It does
	// not tell a wrong password from a BMC that is down.
	CredentialsRejected = "rejected"
)

// Credentials returns the state of a host's BMC credentials, or "" if it names none.
// secretVersion is the resourceVersion of its Secret, or "" if the caller does not know it.
//
// Ironic checks credentials only as it enrols a machine. Later ones count as good
// at once, and a wrong one shows when Ironic next fails to read or switch the power.
func Credentials(h *metal3.BareMetalHost, secretVersion string) string {
	status := &h.Status
	current := func(c metal3.CredentialsStatus) bool {
		return c.Reference != nil && c.Reference.Name == h.Spec.BMC.CredentialsName && (secretVersion == "" || c.Version == secretVersion)
	}
	switch {
	case h.Spec.BMC.CredentialsName == "":
		return ""
	case status.ErrorType == metal3.RegistrationError:
		// A Secret that is missing or incomplete fails before it is recorded as tried.
		return CredentialsRejected
	case !current(status.TriedCredentials):
		return CredentialsPending
	case status.ErrorType == metal3.PowerManagementError, powerFailure(h):
		return CredentialsRejected
	case current(status.GoodCredentials) && status.GoodCredentials.Version == status.TriedCredentials.Version:
		return CredentialsVerified
	default:
		return CredentialsPending
	}
}

func powerFailure(h *metal3.BareMetalHost) bool {
	c := meta.FindStatusCondition(h.Status.Conditions, metal3.ManageableCondition)
	return c != nil && c.Status == metav1.ConditionFalse && c.Reason == metal3.PowerFailureReason
}

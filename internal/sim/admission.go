package sim

import (
	"context"
	"fmt"
	"strings"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const policyName = "sim.metalsync.io"

var policyVariables = [][2]string{
	{"spec", `object.?spec.orValue({})`},
	{"old", `oldObject == null ? variables.spec : oldObject.?spec.orValue({})`},
	{"state", `object.?status.?provisioning.?state.orValue('')`},
	{"address", `variables.spec.?bmc.?address.orValue('')`},
	{"driver", `variables.address.contains('://') ? variables.address.split('://')[0].lowerAscii().split('+')[0] : 'ipmi'`},
	{"mac", `variables.spec.?bootMACAddress.orValue('').lowerAscii()`},
	{"external", `variables.spec.?externallyProvisioned.orValue(false)`},
	{"inspect", `object.metadata.?annotations[?'inspect.metal3.io'].orValue('')`},
	{"uninspected", `variables.inspect == 'disabled' || variables.spec.?inspectionMode.orValue('') == 'disabled'`},
}

// policyRules pair what must hold with the refusal.
var policyRules = [][2]string{
	{`!object.metadata.name.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')`, "a host's name cannot be a UUID"},
	{`variables.driver in ['` + strings.Join(drivers, `','`) + `']`, "unknown BMC type"},
	{`variables.mac != '' || variables.address == '' ||
	  !variables.uninspected && (variables.driver == 'ipmi' || variables.driver.endsWith('virtualmedia'))`,
		"bootMACAddress is required with this BMC type, or with inspection disabled"},
	{`variables.old.?bootMACAddress.orValue('').lowerAscii() in ['', string(variables.mac)]`, "bootMACAddress cannot change once it is set"},
	{`variables.old.?bmc.?address.orValue('') in ['', string(variables.address)] || variables.state == 'registering' ||
	  object.?status.?operationalStatus.orValue('') == 'detached'`,
		"the BMC address can change only while the host is registering or detached"},
	{`variables.old.?externallyProvisioned.orValue(false) == variables.external || variables.external && variables.state == 'available'`,
		"externallyProvisioned can be set only at creation or on an available host, and never cleared"},
	{`['userData', 'networkData', 'metaData'].all(k, !(k in variables.spec) ||
	  variables.spec[k].?namespace.orValue('') in ['', request.namespace])`,
		"userData, networkData and metaData must be in the host's namespace"},
	{`!has(variables.spec.image) || isURL(variables.spec.image.url)`, "the image URL is empty or malformed"},
	{`!has(variables.spec.image) || variables.spec.image.?checksum.orValue('') != '' ||
	  variables.spec.image.?format.orValue('') == 'live-iso' || variables.spec.image.url.lowerAscii().startsWith('oci://')`,
		"the image needs a checksum"},
	{`variables.spec.?online.orValue(false) || !variables.spec.?disablePowerOff.orValue(false)`, "a host with disablePowerOff must be online"},
	{`variables.inspect in ['', 'disabled']`, "inspect.metal3.io must be empty or disabled"},
	{`variables.inspect != 'disabled' || variables.spec.?inspectionMode.orValue('') != 'agent'`, "inspect.metal3.io contradicts inspectionMode"},
	{`variables.uninspected || object.metadata.?annotations[?'inspect.metal3.io/hardwaredetails'].orValue('') == ''`,
		"hardware details can be given only with inspection disabled"},
}

// InstallAdmission makes the API server refuse the hosts and edits that Metal3's
// webhook refuses, as far as a ValidatingAdmissionPolicy can tell. It returns
// once the policy is in force. The policy stays when the simulator stops.
func InstallAdmission(ctx context.Context, c client.Client) error {
	spec := admission.ValidatingAdmissionPolicySpec().WithMatchConstraints(admission.MatchResources().WithResourceRules(
		admission.NamedRuleWithOperations().WithOperations(admissionv1.Create, admissionv1.Update).
			WithAPIGroups(metal3.GroupVersion.Group).WithAPIVersions("*").WithResources("baremetalhosts")))
	for _, v := range policyVariables {
		spec.WithVariables(admission.Variable().WithName(v[0]).WithExpression(v[1]))
	}
	for _, rule := range policyRules {
		spec.WithValidations(admission.Validation().WithExpression(rule[0]).WithMessage(rule[1]).WithReason(metav1.StatusReasonForbidden))
	}
	c = client.WithFieldOwner(c, "metalsync-sim")
	if err := c.Apply(ctx, admission.ValidatingAdmissionPolicy(policyName).WithSpec(spec), client.ForceOwnership); err != nil {
		return fmt.Errorf("installing the admission policy: %w", err)
	}
	binding := admission.ValidatingAdmissionPolicyBinding(policyName).WithSpec(
		admission.ValidatingAdmissionPolicyBindingSpec().WithPolicyName(policyName).WithValidationActions(admissionv1.Deny))
	if err := c.Apply(ctx, binding, client.ForceOwnership); err != nil {
		return fmt.Errorf("binding the admission policy: %w", err)
	}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return admissionInForce(ctx, c), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the admission policy: %w", err)
	}
	return nil
}

// admissionInForce tries, as a dry run, a host that breaks the first rule.
func admissionInForce(ctx context.Context, c client.Client) bool {
	probe := &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "00000000-0000-0000-0000-000000000000"}}
	err := c.Create(ctx, probe, client.DryRunAll)
	return err != nil && strings.Contains(err.Error(), policyRules[0][1])
}

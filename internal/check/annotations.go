package check

import (
	"encoding/json"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/internal/fleet"
)

func annotation(key string) fieldPath {
	return fieldPath{"metadata", "annotations", key}
}

// decodeStrictly reads an annotation as Metal3's webhook does.
func decodeStrictly(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func malformedInspect(host *metal3.BareMetalHost) []fault {
	at := annotation(metal3.InspectAnnotationPrefix)
	switch host.Annotations[metal3.InspectAnnotationPrefix] {
	case "":
		return nil
	case metal3.InspectAnnotationValueDisabled: //nolint:staticcheck // Metal3 still obeys it.
		return when(host.Spec.InspectionMode == metal3.InspectionModeAgent, refuse(ruleWebhook, at, "contradicts spec.inspectionMode", "remove one of them"))
	}
	return []fault{refuse(ruleWebhook, at, "has an unknown value", `write disabled, or "" to ask for an inspection`)}
}

func malformedHardwareDetails(host *metal3.BareMetalHost) []fault {
	at, text := annotation(metal3.HardwareDetailsAnnotation), host.Annotations[metal3.HardwareDetailsAnnotation]
	if text == "" {
		return nil
	}
	if err := decodeStrictly(text, new(metal3.HardwareDetails)); err != nil {
		return []fault{refuse(ruleWebhook, at, "cannot be read: "+err.Error(), "write a host's status.hardware as JSON")}
	}
	return when(!host.InspectionDisabled(), refuse(ruleWebhook, at, "is refused while inspection is enabled", "set spec.inspectionMode to disabled"))
}

func malformedReboot(host *metal3.BareMetalHost) []fault {
	var faults []fault
	for key, text := range host.Annotations {
		if prefix, _, _ := strings.Cut(key, "/"); prefix != metal3.RebootAnnotationPrefix || text == "" {
			continue
		}
		var request metal3.RebootAnnotationArguments
		err := json.Unmarshal([]byte(text), &request)
		if err != nil || !slices.Contains([]metal3.RebootMode{"", metal3.RebootModeSoft, metal3.RebootModeHard}, request.Mode) {
			faults = append(faults, refuse(ruleWebhook, annotation(key), "is not a reboot request", `write "", '{"mode":"soft"}' or '{"mode":"hard"}'`))
		}
	}
	return faults
}

func savedStatus(host *metal3.BareMetalHost) (status metal3.BareMetalHostStatus, err error) {
	if text := host.Annotations[metal3.StatusAnnotation]; text != "" {
		err = decodeStrictly(text, &status)
	}
	return status, err
}

func malformedStatus(host *metal3.BareMetalHost) []fault {
	at := annotation(metal3.StatusAnnotation)
	switch status, err := savedStatus(host); {
	case err != nil:
		return []fault{refuse(ruleWebhook, at, "cannot be read: "+err.Error(), "write a host's status as JSON")}
	case !slices.Contains(metal3.OperationalStatusAllowed, string(status.OperationalStatus)):
		return []fault{refuse(ruleWebhook, at, "has an operationalStatus that Metal3 refuses", "write OK")}
	case !slices.Contains(metal3.ErrorTypeAllowed, string(status.ErrorType)):
		return []fault{refuse(ruleWebhook, at, "has an errorType that Metal3 refuses", "leave the error out")}
	}
	return nil
}

// statusWouldWipe finds a saved status from which Metal3 would go on to clean the disks.
func statusWouldWipe(host *metal3.BareMetalHost) []fault {
	status, err := savedStatus(host)
	if err != nil || host.Spec.ExternallyProvisioned {
		return nil
	}
	const consequence = ", so Metal3 would wipe the machine"
	at, saved := annotation(metal3.StatusAnnotation), status.Provisioning
	switch saved.State {
	case metal3.StateProvisioning, metal3.StateDeprovisioning:
		return []fault{refuse(ruleStatusWipes, at, "was saved while "+string(saved.State)+consequence, "save the status again once the host has settled")}
	case metal3.StateProvisioned:
		if saved.Image.URL != "" && saved.Image.URL != fleet.ImageURL(&host.Spec) {
			return []fault{refuse(ruleStatusWipes, at, "has an installed image that is not spec.image.url"+consequence,
				"set spec.image.url to the installed image's URL, byte for byte")}
		}
		if saved.CustomDeploy != nil && saved.CustomDeploy.Method != "" && saved.CustomDeploy.Method != fleet.DeployMethod(&host.Spec) {
			return []fault{refuse(ruleStatusWipes, at, "has a deploy method that is not spec.customDeploy.method"+consequence,
				"set spec.customDeploy.method to the one that was used")}
		}
		return when(!fleet.Deploys(&host.Spec), refuse(ruleStatusWipes, at, "says provisioned, but the spec has no image"+consequence,
			"add the installed image as spec.image"))
	}
	return nil
}

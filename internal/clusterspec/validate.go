package clusterspec

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

const (
	controlPlanePath = "spec.controlPlaneConfiguration"
	endpointPath     = controlPlanePath + ".endpoint.host"
)

func workerPath(i int) string {
	return fmt.Sprintf("spec.workerNodeGroupConfigurations[%d]", i)
}

// Validate returns every fault of a cluster whose references all resolved, or as many as can be told if some did not.
// A reference that leads nowhere is not among them: Resolve has reported it.
func (s *Spec) Validate() []Fault {
	var f findings
	for _, o := range s.objects() {
		if own, ok := o.(interface{ Validate() field.ErrorList }); ok {
			f.include(o, own.Validate())
		}
	}
	for _, rule := range []func(*Spec, *findings){
		endpointIsTinkerbell, proxyWithoutHookImages, mixedOSFamilies, unsupportedVersions, badOSImages, mixedStrategies, unfitForInPlace,
		badVSphereDomains, badNutanixDomains, workerSettingsOnControlPlane, unfitForFlags,
		unusualControlPlaneCount, virtualWithoutWorkers, endpointIsAName, emptyIAMMappings, providerlessAWS, stalledInPlace,
		overlappingNetworks, unverifiedVCenter, bottlerocketOnSnow, olderThanClusterAPI,
	} {
		rule(s, &f)
	}
	return f
}

// objects returns the Cluster and then its configs.
func (s *Spec) objects() []Object {
	return append([]Object{s.Cluster}, s.Configs...)
}

func (s *Spec) on(provider string) bool {
	return s.Cluster.Spec.DatacenterRef.Kind == provider+"DatacenterConfig"
}

func (s *Spec) endpoint() string {
	if endpoint := s.Cluster.Spec.ControlPlaneConfiguration.Endpoint; endpoint != nil {
		return endpoint.Host
	}
	return ""
}

// machineConfig returns the config that a machineGroupRef names, or nil.
func machineConfig[T Object](s *Spec, ref *anywhere.Ref) T {
	if ref == nil {
		var none T
		return none
	}
	return Named[T](s, ref.Name)
}

// controlPlaneConfigs returns the machine configs of the control plane and of external etcd.
func controlPlaneConfigs[T Object](s *Spec) []T {
	refs := []*anywhere.Ref{s.Cluster.Spec.ControlPlaneConfiguration.MachineGroupRef}
	if etcd := s.Cluster.Spec.ExternalEtcdConfiguration; etcd != nil {
		refs = append(refs, etcd.MachineGroupRef)
	}
	return slices.DeleteFunc(All[T](s), func(config T) bool {
		return !slices.ContainsFunc(refs, func(ref *anywhere.Ref) bool { return ref != nil && ref.Name == config.GetName() })
	})
}

// findings collects faults. A detail reads on from the field's name, and ends in a remedy.
type findings []Fault

func (f *findings) include(o Object, errs field.ErrorList) {
	for _, err := range errs {
		*f = append(*f, Fault{Object: o, Error: err, Reason: reasonFor(KindOf(o), err.Field)})
	}
}

func (f *findings) refuse(o Object, path, detail string) {
	f.include(o, field.ErrorList{{Type: field.ErrorTypeInvalid, Field: path, BadValue: field.OmitValueType{}, Detail: detail}})
}

func (f *findings) warn(o Object, path, detail string) {
	f.refuse(o, path, detail)
	(*f)[len(*f)-1].Warning = true
}

func reasonFor(kind, path string) anywhere.FailureReasonType {
	switch {
	case strings.Contains(path, ".failureDomains"):
		return anywhere.FailureDomainInvalidReason
	case strings.HasSuffix(kind, "DatacenterConfig"):
		return anywhere.DatacenterConfigInvalidReason
	case strings.HasSuffix(kind, "MachineConfig"), kind == "TinkerbellTemplateConfig", kind == "SnowIPPool":
		return anywhere.MachineConfigInvalidReason
	case path == "spec.eksaVersion":
		return anywhere.EksaVersionInvalidReason
	case path == "spec.managementCluster.name":
		return anywhere.ManagementClusterRefInvalidReason
	default:
		return anywhere.ClusterInvalidReason
	}
}

package clusterspec

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

// ValidateUpdate returns what may not change from the accepted spec, which is a Redacted one, or nil
// for a new cluster. A config is compared with the accepted one of the same kind and name.
func (s *Spec) ValidateUpdate(accepted *Spec) []Fault {
	if accepted == nil {
		return nil
	}
	var f findings
	own, earlier := s.objects(), accepted.objects()
	for i, now := range s.Redacted().objects() {
		j := slices.IndexFunc(earlier, func(was Object) bool { return KindOf(was) == KindOf(now) && was.GetName() == now.GetName() })
		if j >= 0 {
			f.include(own[i], updateFaults(earlier[j], now))
		}
	}
	movedNamespace(s, accepted, &f)
	resizedNutanixManagement(s, accepted, &f)
	return f
}

// frozenKinds has the ValidateUpdate of each kind that has one.
var frozenKinds = []func(was, now Object) field.ErrorList{
	updateOf[*anywhere.Cluster], updateOf[*anywhere.FluxConfig], updateOf[*anywhere.GitOpsConfig],
	updateOf[*anywhere.OIDCConfig], updateOf[*anywhere.AWSIamConfig],
	updateOf[*anywhere.TinkerbellDatacenterConfig], updateOf[*anywhere.TinkerbellMachineConfig],
	updateOf[*anywhere.VSphereDatacenterConfig], updateOf[*anywhere.VSphereMachineConfig],
	updateOf[*anywhere.CloudStackDatacenterConfig], updateOf[*anywhere.CloudStackMachineConfig],
	updateOf[*anywhere.NutanixDatacenterConfig], updateOf[*anywhere.NutanixMachineConfig],
	updateOf[*anywhere.SnowIPPool], updateOf[*metalsync.Metal3DatacenterConfig],
}

func updateOf[T interface{ ValidateUpdate(T) field.ErrorList }](was, now Object) field.ErrorList {
	if typed, ok := now.(T); ok {
		return typed.ValidateUpdate(was.(T))
	}
	return nil
}

func updateFaults(was, now Object) (errs field.ErrorList) {
	for _, validate := range frozenKinds {
		errs = append(errs, validate(was, now)...)
	}
	return errs
}

// movedNamespace closes the way round hostNamespace that a pause opens: naming another datacenter config.
func movedNamespace(s, accepted *Spec, f *findings) {
	unresolved := s.on("Metal3") && One[*metalsync.Metal3DatacenterConfig](s) == nil
	if accepted.Cluster.Paused() && !unresolved && s.Cluster.Spec.DatacenterRef != accepted.Cluster.Spec.DatacenterRef && s.Namespace() != accepted.Namespace() {
		f.refuse(s.Cluster, "spec.datacenterRef", "would leave the machines behind in namespace "+accepted.Namespace()+"; put back the earlier value")
	}
}

func resizedNutanixManagement(s, accepted *Spec, f *findings) {
	if !s.Cluster.SelfManaged() {
		return
	}
	for _, config := range controlPlaneConfigs[*anywhere.NutanixMachineConfig](s) {
		old := Named[*anywhere.NutanixMachineConfig](accepted, config.Name)
		if old == nil || old.Annotations[anywhere.PausedAnnotation] == "true" {
			continue
		}
		frozen := func(path string, was, now any) {
			if !equality.Semantic.DeepEqual(was, now) {
				f.refuse(config, path, "cannot be changed under a management cluster's control plane; "+
					"put the new value in a machine config of another name, and refer to that")
			}
		}
		was, now := &old.Spec, &Named[*anywhere.NutanixMachineConfig](s.Redacted(), config.Name).Spec
		frozen("spec.vcpuSockets", was.VCPUSockets, now.VCPUSockets)
		frozen("spec.vcpusPerSocket", was.VCPUsPerSocket, now.VCPUsPerSocket)
		frozen("spec.memorySize", was.MemorySize, now.MemorySize)
		frozen("spec.systemDiskSize", was.SystemDiskSize, now.SystemDiskSize)
		frozen("spec.users", was.Users, now.Users)
	}
}

package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/metalsync/metalsync/api/internal/faults"
)

// Validate returns every fault of a TinkerbellDatacenterConfig.
func (d *TinkerbellDatacenterConfig) Validate() field.ErrorList {
	var f faults.List
	f.IP("spec.tinkerbellIP", d.Spec.TinkerbellIP)
	f.Interface("spec.loadBalancerInterface", d.Spec.LoadBalancerInterface)
	f.OptionalURL("spec.osImageURL", d.Spec.OSImageURL)
	f.OptionalURL("spec.hookImagesURLPath", d.Spec.HookImagesURLPath)
	if iso := d.Spec.HookISOURL; iso != "" {
		f.If(!d.Spec.ISOBoot, "spec.hookIsoURL", "is only used with isoBoot; set that to true, or remove this")
		u := f.URL("spec.hookIsoURL", iso, "https", "http")
		f.If(u != nil && !strings.HasSuffix(u.Path, ".iso"), "spec.hookIsoURL", "does not end in .iso; give the URL of an ISO image")
	}
	return f.Errors()
}

// ValidateUpdate returns what may not change from old.
func (d *TinkerbellDatacenterConfig) ValidateUpdate(old *TinkerbellDatacenterConfig) field.ErrorList {
	var f faults.List
	f.Frozen("spec.tinkerbellIP", old.Spec.TinkerbellIP, d.Spec.TinkerbellIP)
	if _, unfrozen := d.Annotations[ManagedByCLIAnnotation]; !unfrozen {
		f.Frozen("spec.hookImagesURLPath", old.Spec.HookImagesURLPath, d.Spec.HookImagesURLPath)
		f.Frozen("spec.skipLoadBalancerDeployment", old.Spec.SkipLoadBalancerDeployment, d.Spec.SkipLoadBalancerDeployment)
	}
	return f.Errors()
}

// Validate returns every fault of a defaulted TinkerbellMachineConfig.
func (m *TinkerbellMachineConfig) Validate() field.ErrorList {
	var f faults.List
	badOSFamily(&f, m.Spec.OSFamily, Ubuntu, RedHat, Bottlerocket)
	f.OptionalURL("spec.osImageURL", m.Spec.OSImageURL)
	badUsers(&f, m.Spec.Users, true)
	badHostOS(&f, m.Spec.HostOSConfiguration, m.Spec.OSFamily)
	badHardwareChoice(&f, m.Spec.HardwareSelector, m.Spec.HardwareAffinity)
	if ref := m.Spec.TemplateRef; ref.Name != "" {
		f.OneOf("spec.templateRef.kind", ref.Kind, "", "TinkerbellTemplateConfig")
	}
	return f.Errors()
}

func badHardwareChoice(f *faults.List, selector HardwareSelector, affinity *HardwareAffinity) {
	if affinity == nil {
		f.If(len(selector) == 0, "spec.hardwareSelector", "is missing; give one label, or use hardwareAffinity")
		f.If(len(selector) > 1, "spec.hardwareSelector", "has several labels; give one, or use hardwareAffinity")
		f.Labels("spec.hardwareSelector", selector)
		return
	}
	const path = "spec.hardwareAffinity"
	f.If(len(selector) > 0, path, "is set as well as hardwareSelector; keep one of them")
	f.If(len(affinity.Required) == 0, path+".required", "is empty; give at least one term")
	for i, term := range affinity.Required {
		f.Selector(faults.Item(path+".required", i)+".labelSelector", term.LabelSelector)
	}
	for i, term := range affinity.Preferred {
		at := faults.Item(path+".preferred", i)
		f.Want(term.Weight >= 1 && term.Weight <= 100, at+".weight", term.Weight, "give 1 to 100")
		f.Selector(at+".hardwareAffinityTerm.labelSelector", term.HardwareAffinityTerm.LabelSelector)
	}
}

// ValidateUpdate returns what may not change from old.
func (m *TinkerbellMachineConfig) ValidateUpdate(old *TinkerbellMachineConfig) field.ErrorList {
	var f faults.List
	f.Frozen("spec.osFamily", old.Spec.OSFamily, m.Spec.OSFamily)
	was, now := old.Spec.Users, m.Spec.Users
	const remedy = "; put the new users in a machine config of another name, and refer to that"
	f.If(len(was) != len(now), "spec.users", "cannot gain or lose a user"+remedy)
	if len(was) > 0 && len(now) > 0 {
		keysWere, keys := was[0].SSHAuthorizedKeys, now[0].SSHAuthorizedKeys
		f.If(was[0].Name != now[0].Name, "spec.users[0].name", "cannot be changed"+remedy)
		f.If(len(keysWere) != len(keys) || len(keys) > 0 && keysWere[0] != keys[0], "spec.users[0].sshAuthorizedKeys", "cannot be changed"+remedy)
	}
	return f.Errors()
}

// Validate returns every fault of a TinkerbellTemplateConfig. Its expressions are left to Tinkerbell.
func (t *TinkerbellTemplateConfig) Validate() field.ErrorList {
	const path = "spec.template.tasks"
	var f faults.List
	f.If(len(t.Spec.Template.Tasks) == 0, path, "is empty; give the task that installs the machine")
	for i, task := range t.Spec.Template.Tasks {
		f.Need(faults.Item(path, i)+".name", task.Name, "name the task")
		for j, action := range task.Actions {
			at := faults.Item(faults.Item(path, i)+".actions", j)
			f.Need(at+".name", action.Name, "name the action")
			f.Need(at+".image", action.Image, "give the container image that does the action")
		}
	}
	return f.Errors()
}

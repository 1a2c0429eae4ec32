package clusterspec

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

func badVSphereDomains(s *Spec, f *findings) {
	datacenter := One[*anywhere.VSphereDatacenterConfig](s)
	if datacenter == nil {
		return
	}
	for i, group := range s.Cluster.Spec.WorkerNodeGroupConfigurations {
		at := workerPath(i) + ".failureDomains"
		named := func(domain anywhere.VSphereFailureDomain) bool { return domain.Name == group.FailureDomains[0] }
		switch {
		case len(group.FailureDomains) > 1:
			f.refuse(s.Cluster, at, "has several domains; give one, and make a worker group for each of the others")
		case len(group.FailureDomains) == 1 && !slices.ContainsFunc(datacenter.Spec.FailureDomains, named):
			f.refuse(s.Cluster, at+"[0]", "is not a failure domain of VSphereDatacenterConfig "+datacenter.Name+"; add it there, or correct the name")
		}
	}
}

func badNutanixDomains(s *Spec, f *findings) {
	datacenter := One[*anywhere.NutanixDatacenterConfig](s)
	if datacenter == nil {
		return
	}
	groups, uses := map[string]bool{}, map[string]int{}
	for _, group := range s.Cluster.Spec.WorkerNodeGroupConfigurations {
		groups[group.Name] = true
	}
	for _, group := range s.machineGroups() {
		uses[group.name]++
	}
	for i, domain := range datacenter.Spec.FailureDomains {
		for j, group := range domain.WorkerMachineGroups {
			at, name := fmt.Sprintf("spec.failureDomains[%d].workerMachineGroups[%d]", i, j), group+"-"+domain.Name
			switch {
			case !groups[group]:
				f.refuse(datacenter, at, "is not a worker group of Cluster "+s.Cluster.Name+"; add the group, or correct the name")
			case len(s.Cluster.Name+"-"+name) > validation.LabelValueMaxLength:
				f.refuse(datacenter, at, "makes the name CLUSTER-GROUP-DOMAIN longer than 63 characters; shorten the group's or the domain's name")
			case uses[name] > 1:
				f.refuse(datacenter, at, fmt.Sprintf("makes a second group of machines named %q; rename the group or the domain", name))
			}
		}
	}
}

// machineGroup is a name that, after the cluster's, begins those of Cluster API objects.
type machineGroup struct {
	name string
	// path is the field to change for another name.
	path string
}

func (s *Spec) machineGroups() []machineGroup {
	groups := []machineGroup{{"control-plane", "metadata.name"}}
	if s.Cluster.Spec.ExternalEtcdConfiguration != nil {
		groups = append(groups, machineGroup{"etcd", "metadata.name"})
	}
	var domains []anywhere.NutanixDatacenterFailureDomain
	if datacenter := One[*anywhere.NutanixDatacenterConfig](s); datacenter != nil {
		domains = datacenter.Spec.FailureDomains
	}
	for i, workers := range s.Cluster.Spec.WorkerNodeGroupConfigurations {
		at, before := workerPath(i)+".name", len(groups)
		for _, domain := range domains {
			if slices.Contains(domain.WorkerMachineGroups, workers.Name) {
				groups = append(groups, machineGroup{workers.Name + "-" + domain.Name, at})
			}
		}
		if len(groups) == before {
			groups = append(groups, machineGroup{workers.Name, at})
		}
	}
	return groups
}

func workerSettingsOnControlPlane(s *Spec, f *findings) {
	const detail = "is only for workers; give the control plane and etcd a machine config without it"
	for _, config := range controlPlaneConfigs[*anywhere.VSphereMachineConfig](s) {
		if len(config.Spec.Networks) > 0 {
			f.refuse(config, "spec.networks", detail)
		}
	}
	for _, config := range controlPlaneConfigs[*anywhere.NutanixMachineConfig](s) {
		if len(config.Spec.GPUs) > 0 {
			f.refuse(config, "spec.gpus", detail)
		}
	}
}

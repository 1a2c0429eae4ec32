// Package vsphere builds a cluster's objects for Cluster API Provider vSphere.
package vsphere

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/capi/provider/virtual"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// credentials is the user's Secret, which all vSphere clusters share.
const credentials = "vsphere-credentials"

// Provider is the provider of a VSphereDatacenterConfig.
type Provider struct{}

// Cluster returns the VSphereCluster, its credentials, its failure domains and its cloud controller.
func (Provider) Cluster(s *clusterspec.Spec) (provider.Cluster, error) {
	datacenter, err := virtual.Datacenter[anywhere.VSphereDatacenterConfig](s)
	if err != nil {
		return provider.Cluster{}, err
	}
	endpoint, err := virtual.Endpoint(s)
	if err != nil {
		return provider.Cluster{}, err
	}
	identity := virtual.Copy(s.Cluster.Name+"-vsphere-credentials",
		provider.SecretKey{Secret: credentials, Key: "username"}, provider.SecretKey{Secret: credentials, Key: "password"})
	cluster := provider.Cluster{
		Infrastructure: api.Resource("VSphereCluster", clusterSpec{
			ControlPlaneEndpoint: endpoint,
			IdentityRef:          virtual.Reference{Kind: "Secret", Name: identity.Name},
			Server:               datacenter.Spec.Server,
			Thumbprint:           datacenter.Spec.Thumbprint,
		}),
		Secrets:  []provider.Secret{identity},
		NoProxy:  []string{datacenter.Spec.Server},
		Endpoint: endpoint.VIP(),
	}
	for _, domain := range datacenter.Spec.FailureDomains {
		cluster.Others = append(cluster.Others, failureDomain(s, datacenter, domain)...)
	}
	err = addCloudController(&cluster, s, datacenter)
	return cluster, err
}

// Machines returns a pool's VSphereMachineTemplate, and the zone that a worker group is confined to.
func (Provider) Machines(s *clusterspec.Spec, pool provider.Pool) ([]provider.Machines, error) {
	datacenter, err := virtual.Datacenter[anywhere.VSphereDatacenterConfig](s)
	if err != nil {
		return nil, err
	}
	config, err := virtual.Config[anywhere.VSphereMachineConfig](s, pool.Config)
	if err != nil {
		return nil, err
	}
	if config.Spec.Template == "" {
		return nil, fmt.Errorf("VSphereMachineConfig %s has nothing to clone; set spec.template", config.Name)
	}
	machines := provider.Machines{
		Template: api.Template("VSphereMachineTemplate", machine(datacenter.Spec, config.Spec, pool.Role)),
		OSFamily: config.Spec.OSFamily,
		Users:    config.Spec.Users,
		HostOS:   config.Spec.HostOSConfiguration,
		Node:     virtual.Node(virtual.ExternalCloud()),
		Adjust: func(kubeadm *bootstrapv1.KubeadmConfigSpec) {
			virtual.UseExternalCloud(kubeadm, pool)
			if config.Spec.OSFamily != anywhere.Bottlerocket { // It has no shell.
				virtual.RunFirst(kubeadm, virtual.HostnameCommands()...)
			}
		},
	}
	if pool.Worker != nil && len(pool.Worker.FailureDomains) > 0 {
		name := pool.Worker.FailureDomains[0]
		if !slices.ContainsFunc(datacenter.Spec.FailureDomains, func(d anywhere.VSphereFailureDomain) bool { return d.Name == name }) {
			return nil, fmt.Errorf("VSphereDatacenterConfig %s has no failure domain %q; add it to spec.failureDomains", datacenter.Name, name)
		}
		machines.FailureDomain = zoneName(s, datacenter, name)
	}
	return []provider.Machines{machines}, nil
}

func machine(datacenter anywhere.VSphereDatacenterConfigSpec, config anywhere.VSphereMachineConfigSpec, role provider.Role) machineSpec {
	spec := machineSpec{
		Server:            datacenter.Server,
		Thumbprint:        datacenter.Thumbprint,
		Datacenter:        datacenter.Datacenter,
		Template:          config.Template,
		CloneMode:         string(config.CloneMode),
		Datastore:         config.Datastore,
		Folder:            config.Folder,
		ResourcePool:      config.ResourcePool,
		StoragePolicyName: config.StoragePolicyName,
		NumCPUs:           config.NumCPUs,
		MemoryMiB:         config.MemoryMiB,
		DiskGiB:           config.DiskGiB,
		TagIDs:            config.TagIDs,
	}
	// Left to itself the provider makes a linked clone if it can, and then ignores the size.
	if spec.CloneMode == "" && spec.DiskGiB > 0 {
		spec.CloneMode = "fullClone"
	}
	networks := []string{datacenter.Network}
	if role == provider.Worker && len(config.Networks) > 0 {
		networks = config.Networks
	}
	for _, name := range networks {
		spec.Network.Devices = append(spec.Network.Devices, device{NetworkName: name, DHCP4: true})
	}
	return spec
}

func zoneName(s *clusterspec.Spec, datacenter *anywhere.VSphereDatacenterConfig, domain string) string {
	return s.Cluster.Name + "-" + datacenter.Name + "-" + domain
}

// failureDomain returns where a domain is, and the zone through which machines are placed in it.
func failureDomain(s *clusterspec.Spec, datacenter *anywhere.VSphereDatacenterConfig, domain anywhere.VSphereFailureDomain) []metav1.Object {
	name := zoneName(s, datacenter, domain.Name)
	place := api.Resource("VSphereFailureDomain", failureDomainSpec{
		Region: tagged{Type: "Datacenter", Name: datacenter.Spec.Datacenter, TagCategory: "k8s-region", AutoConfigure: true},
		Zone:   tagged{Type: "ComputeCluster", Name: domain.ComputeCluster, TagCategory: "k8s-zone", AutoConfigure: true},
		Topology: topology{
			Datacenter:     datacenter.Spec.Datacenter,
			ComputeCluster: domain.ComputeCluster,
			Datastore:      domain.Datastore,
			Networks:       []string{domain.Network},
		},
	})
	zone := api.Resource("VSphereDeploymentZone", deploymentZoneSpec{
		Server:              datacenter.Spec.Server,
		FailureDomain:       name,
		PlacementConstraint: placement{ResourcePool: domain.ResourcePool, Folder: domain.Folder},
	})
	place.Name, place.ClusterScoped = name, true
	zone.Name, zone.ClusterScoped = name, true
	return []metav1.Object{&place, &zone}
}

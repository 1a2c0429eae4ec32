// Package cloudstack builds a cluster's objects for Cluster API Provider CloudStack.
package cloudstack

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/capi/provider/virtual"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// Provider is the provider of a CloudStackDatacenterConfig.
type Provider struct{}

// Cluster returns the CloudStackCluster, with a failure domain for each availability zone.
func (Provider) Cluster(s *clusterspec.Spec) (provider.Cluster, error) {
	datacenter, err := virtual.Datacenter[anywhere.CloudStackDatacenterConfig](s)
	if err != nil {
		return provider.Cluster{}, err
	}
	if len(datacenter.Spec.AvailabilityZones) == 0 {
		return provider.Cluster{}, fmt.Errorf("CloudStackDatacenterConfig %s has no zone; add one to spec.availabilityZones", datacenter.Name)
	}
	var spec clusterSpec
	if spec.ControlPlaneEndpoint, err = endpoint(s); err != nil {
		return provider.Cluster{}, err
	}
	var servers []string
	for _, az := range datacenter.Spec.AvailabilityZones {
		if len(validation.IsDNS1123Subdomain(az.Name)) > 0 {
			return provider.Cluster{}, fmt.Errorf("CloudStackDatacenterConfig %s: the provider refuses the zone name %q; use lower-case letters, digits, hyphens and dots", datacenter.Name, az.Name)
		}
		spec.FailureDomains = append(spec.FailureDomains, failureDomain{
			Name:        az.Name,
			Zone:        zone{ID: az.Zone.ID, Name: az.Zone.Name, Network: network(az.Zone.Network)},
			Domain:      az.Domain,
			Account:     az.Account,
			ACSEndpoint: virtual.Reference{Namespace: s.Namespace(), Name: az.CredentialsRef},
		})
		if u, err := url.Parse(az.ManagementAPIEndpoint); err == nil && u.Hostname() != "" && !slices.Contains(servers, u.Hostname()) {
			servers = append(servers, u.Hostname())
		}
	}
	return provider.Cluster{
		Infrastructure: api.Resource("CloudStackCluster", spec),
		NoProxy:        servers,
		Endpoint:       spec.ControlPlaneEndpoint.VIP(),
	}, nil
}

// endpoint lets the host carry a port.
func endpoint(s *clusterspec.Spec) (virtual.APIEndpoint, error) {
	endpoint, err := virtual.Endpoint(s)
	if host, digits, noPort := net.SplitHostPort(endpoint.Host); noPort == nil {
		port, err := strconv.ParseUint(digits, 10, 16)
		if err != nil || port == 0 {
			return endpoint, fmt.Errorf("the control plane's endpoint has the port %q; give one from 1 to 65535", digits)
		}
		endpoint = virtual.APIEndpoint{Host: host, Port: int32(port)}
	}
	return endpoint, err
}

// Machines returns a pool's CloudStackMachineTemplate, and has its machines prepare their data disk.
func (Provider) Machines(s *clusterspec.Spec, pool provider.Pool) ([]provider.Machines, error) {
	config, err := virtual.Config[anywhere.CloudStackMachineConfig](s, pool.Config)
	if err != nil {
		return nil, err
	}
	disks, err := storageOf(config.Spec)
	if err != nil {
		return nil, fmt.Errorf("CloudStackMachineConfig %s: %w", config.Name, err)
	}
	template := api.Template("CloudStackMachineTemplate", machineSpec{
		Offering:         identifier(config.Spec.ComputeOffering),
		Template:         identifier(config.Spec.Template),
		DiskOffering:     disks.disk,
		Details:          config.Spec.UserCustomDetails,
		Affinity:         config.Spec.Affinity,
		AffinityGroupIDs: config.Spec.AffinityGroupIDs,
	})
	template.Annotations = disks.annotations()
	return []provider.Machines{{
		Template: template,
		OSFamily: anywhere.RedHat,
		Users:    config.Spec.Users,
		Node:     virtual.Node(virtual.ProviderID("cloudstack:///")),
		Adjust: func(kubeadm *bootstrapv1.KubeadmConfigSpec) {
			virtual.UseExternalCloud(kubeadm, pool)
			disks.prepare(kubeadm, pool.Role)
			virtual.RunFirst(kubeadm, append([]string{"swapoff -a"}, virtual.HostnameCommands()...)...)
		},
	}}, nil
}

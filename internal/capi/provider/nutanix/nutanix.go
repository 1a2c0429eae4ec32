// Package nutanix builds a cluster's objects for Cluster API Provider Nutanix.
package nutanix

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/capi/provider/virtual"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// The keys under which the provider and the cloud controller look for a login and a trust bundle.
const (
	credentialsKey = "credentials"
	bundleKey      = "ca.crt"
)

// Provider is the provider of a NutanixDatacenterConfig.
type Provider struct{}

// Cluster returns the NutanixCluster, its credentials, its trust bundle and its cloud controller.
func (Provider) Cluster(s *clusterspec.Spec) (provider.Cluster, error) {
	datacenter, err := virtual.Datacenter[anywhere.NutanixDatacenterConfig](s)
	if err != nil {
		return provider.Cluster{}, err
	}
	endpoint, err := virtual.Endpoint(s)
	if err != nil {
		return provider.Cluster{}, err
	}
	ref, own := datacenter.Spec.CredentialRef, "capx-"+s.Cluster.Name
	if ref == nil || ref.Name == "" || ref.Name == own {
		return provider.Cluster{}, fmt.Errorf("NutanixDatacenterConfig %s: set spec.credentialRef to a Secret other than %s, which is deleted with the cluster", datacenter.Name, own)
	}
	login := provider.SecretKey{Secret: ref.Name, Key: credentialsKey}
	cluster := provider.Cluster{
		Secrets:  []provider.Secret{virtual.Copy(own, login)},
		NoProxy:  []string{datacenter.Spec.Endpoint},
		Endpoint: endpoint.VIP(),
	}
	spec := clusterSpec{ControlPlaneEndpoint: endpoint, PrismCentral: prism(datacenter.Spec, virtual.Reference{Kind: "Secret", Name: own})}
	if pem := datacenter.Spec.AdditionalTrustBundle; pem != "" {
		bundle := &corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Name: s.Cluster.Name + "-trust-bundle"},
			Data:       map[string]string{bundleKey: pem},
		}
		cluster.Others = append(cluster.Others, bundle)
		spec.PrismCentral.AdditionalTrustBundle = &virtual.Reference{Kind: bundle.Kind, Namespace: s.Namespace(), Name: bundle.Name}
	}
	for _, domain := range datacenter.Spec.FailureDomains {
		spec.FailureDomains = append(spec.FailureDomains, failureDomain{
			Name: domain.Name, Cluster: identify(domain.Cluster), Subnets: identifyAll(domain.Subnets...), ControlPlane: true,
		})
	}
	cluster.Infrastructure = api.Resource("NutanixCluster", spec)
	err = addCloudController(&cluster, s, datacenter.Spec, login)
	return cluster, err
}

func prism(datacenter anywhere.NutanixDatacenterConfigSpec, login virtual.Reference) prismCentral {
	return prismCentral{Address: datacenter.Endpoint, Port: datacenter.Port, Insecure: datacenter.Insecure, CredentialRef: login}
}

// Machines returns a pool's NutanixMachineTemplate, or one for each failure domain that lists the pool.
func (Provider) Machines(s *clusterspec.Spec, pool provider.Pool) ([]provider.Machines, error) {
	datacenter, err := virtual.Datacenter[anywhere.NutanixDatacenterConfig](s)
	if err != nil {
		return nil, err
	}
	config, err := virtual.Config[anywhere.NutanixMachineConfig](s, pool.Config)
	if err != nil {
		return nil, err
	}
	var domains []anywhere.NutanixDatacenterFailureDomain
	for _, domain := range datacenter.Spec.FailureDomains {
		if pool.Role == provider.Worker && slices.Contains(domain.WorkerMachineGroups, pool.Name) {
			domains = append(domains, domain)
		}
	}
	if len(domains) == 0 {
		domains = append(domains, anywhere.NutanixDatacenterFailureDomain{
			Cluster: config.Spec.Cluster, Subnets: []anywhere.NutanixResourceIdentifier{config.Spec.Subnet},
		})
	}
	var all []provider.Machines
	for _, domain := range domains {
		all = append(all, provider.Machines{
			Template:      api.Template("NutanixMachineTemplate", machine(config.Spec, domain)),
			Zone:          domain.Name,
			FailureDomain: domain.Name,
			OSFamily:      config.Spec.OSFamily,
			Users:         config.Spec.Users,
			Node:          virtual.Node(virtual.ExternalCloud()),
			Adjust: func(kubeadm *bootstrapv1.KubeadmConfigSpec) {
				virtual.UseExternalCloud(kubeadm, pool)
				virtual.RunFirst(kubeadm, virtual.HostnameCommands()...)
				if pool.Role == provider.ControlPlane {
					server := &kubeadm.ClusterConfiguration.APIServer
					server.CertSANs = withLoopback(server.CertSANs)
				}
			},
		})
	}
	return all, nil
}

// withLoopback adds the names under which a Nutanix control plane is reached from its own machines.
func withLoopback(names []string) []string {
	all := []string{"localhost", "127.0.0.1", "0.0.0.0"}
	for _, name := range names {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

func machine(config anywhere.NutanixMachineConfigSpec, place anywhere.NutanixDatacenterFailureDomain) machineSpec {
	spec := machineSpec{
		VCPUSockets:    config.VCPUSockets,
		VCPUsPerSocket: config.VCPUsPerSocket,
		MemorySize:     config.MemorySize.String(),
		SystemDiskSize: config.SystemDiskSize.String(),
		BootType:       config.BootType,
		Image:          identify(config.Image),
		Cluster:        identify(place.Cluster),
		Subnets:        identifyAll(place.Subnets...),
	}
	if config.Project != nil {
		spec.Project = new(identify(*config.Project))
	}
	for _, c := range config.AdditionalCategories {
		spec.AdditionalCategories = append(spec.AdditionalCategories, category(c))
	}
	for _, id := range config.GPUs {
		spec.GPUs = append(spec.GPUs, identifyGPU(id))
	}
	return spec
}

// Package snow builds a cluster's objects for the Cluster API provider of AWS Snow devices.
package snow

import (
	"fmt"
	"slices"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/capi/provider/virtual"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

const ipPoolKind = "AWSSnowIPPool"

// Provider is the provider of a SnowDatacenterConfig.
type Provider struct{}

// Cluster returns the AWSSnowCluster, its credentials and the IP pools that its machines use.
func (Provider) Cluster(s *clusterspec.Spec) (provider.Cluster, error) {
	datacenter, err := virtual.Datacenter[anywhere.SnowDatacenterConfig](s)
	if err != nil {
		return provider.Cluster{}, err
	}
	endpoint, err := virtual.Endpoint(s)
	if err != nil {
		return provider.Cluster{}, err
	}
	source, own := datacenter.Spec.IdentityRef.Name, s.Cluster.Name+"-snow-credentials"
	if source == "" {
		return provider.Cluster{}, fmt.Errorf("SnowDatacenterConfig %s has no credentials; set spec.identityRef to a Secret", datacenter.Name)
	}
	if source == own && s.Cluster.Namespace == s.Namespace() {
		return provider.Cluster{}, fmt.Errorf("SnowDatacenterConfig %s: set spec.identityRef to a Secret other than %s, which is deleted with the cluster", datacenter.Name, own)
	}
	cluster := provider.Cluster{
		Infrastructure: api.Resource("AWSSnowCluster", clusterSpec{
			Region: "snow", ControlPlaneEndpoint: endpoint, IdentityRef: virtual.Reference{Kind: "Secret", Name: own},
		}),
		Secrets: []provider.Secret{virtual.Copy(own,
			provider.SecretKey{Namespace: s.Cluster.Namespace, Secret: source, Key: "credentials"},
			provider.SecretKey{Namespace: s.Cluster.Namespace, Secret: source, Key: "ca-bundle"},
		)},
		Endpoint: endpoint.VIP(),
	}
	for _, pool := range clusterspec.All[*anywhere.SnowIPPool](s) {
		var spec ipPoolSpec
		for _, addresses := range pool.Spec.Pools {
			spec.Pools = append(spec.Pools, ipRange(addresses))
		}
		resource := api.Resource(ipPoolKind, spec)
		resource.Name = pool.Name
		cluster.Others = append(cluster.Others, &resource)
	}
	return cluster, nil
}

// Machines returns a pool's AWSSnowMachineTemplate.
func (Provider) Machines(s *clusterspec.Spec, pool provider.Pool) ([]provider.Machines, error) {
	config, err := virtual.Config[anywhere.SnowMachineConfig](s, pool.Config)
	if err != nil {
		return nil, err
	}
	spec := machine(config.Spec)
	if spec.Network, err = networkOf(s, config); err != nil {
		return nil, err
	}
	return []provider.Machines{{
		Template: api.Template("AWSSnowMachineTemplate", spec),
		OSFamily: config.Spec.OSFamily,
		HostOS:   config.Spec.HostOSConfiguration,
		Node:     bootstrapv1.NodeRegistrationOptions{KubeletExtraArgs: []bootstrapv1.Arg{virtual.ProviderID("aws-snow:////")}},
		Adjust: func(kubeadm *bootstrapv1.KubeadmConfigSpec) {
			if config.Spec.OSFamily != anywhere.Bottlerocket {
				virtual.RunFirst(kubeadm, "/etc/eks/bootstrap.sh") // The image's own script, which sets up the network.
			}
			if pool.Role == provider.ControlPlane {
				adjustControlPlane(kubeadm, s.Cluster.Spec.ExternalEtcdConfiguration == nil)
			}
		},
	}}, nil
}

func adjustControlPlane(kubeadm *bootstrapv1.KubeadmConfigSpec, stackedEtcd bool) {
	// kube-vip's manifest is in that folder before kubeadm runs.
	const manifestsExist = "DirAvailable--etc-kubernetes-manifests"
	if join := &kubeadm.JoinConfiguration.NodeRegistration; !slices.Contains(join.IgnorePreflightErrors, manifestsExist) {
		join.IgnorePreflightErrors = append(join.IgnorePreflightErrors, manifestsExist)
	}
	if stackedEtcd {
		// An instance has an interface inside its device as well as the direct ones.
		etcd := &kubeadm.ClusterConfiguration.Etcd.Local
		etcd.ExtraArgs = virtual.WithArgs(etcd.ExtraArgs,
			bootstrapv1.Arg{Name: "listen-client-urls", Value: new("https://0.0.0.0:2379")},
			bootstrapv1.Arg{Name: "listen-peer-urls", Value: new("https://0.0.0.0:2380")})
	}
}

func machine(config anywhere.SnowMachineConfigSpec) machineSpec {
	spec := machineSpec{
		AMI:                image{ID: config.AMIID},
		OSFamily:           string(config.OSFamily),
		InstanceType:       config.InstanceType,
		IAMInstanceProfile: "control-plane.cluster-api-provider-aws.sigs.k8s.io",
		SSHKeyName:         config.SSHKeyName,
		// A device has no Secrets Manager.
		CloudInit:                    cloudInit{InsecureSkipSecretsManager: true},
		PhysicalNetworkConnectorType: string(config.PhysicalNetworkConnector),
		Devices:                      config.Devices,
		ContainersVolume:             (*volume)(config.ContainersVolume),
	}
	if config.OSFamily == anywhere.Bottlerocket {
		spec.ImageLookupBaseOS = string(anywhere.Bottlerocket)
	}
	for _, v := range config.NonRootVolumes {
		spec.NonRootVolumes = append(spec.NonRootVolumes, volume(v))
	}
	return spec
}

func networkOf(s *clusterspec.Spec, config *anywhere.SnowMachineConfig) (n network, _ error) {
	if len(config.Spec.Network.DirectNetworkInterfaces) == 0 {
		return n, fmt.Errorf("SnowMachineConfig %s has no interface; add one to spec.network.directNetworkInterfaces", config.Name)
	}
	for _, nic := range config.Spec.Network.DirectNetworkInterfaces {
		direct := networkInterface{Index: nic.Index, VlanID: nic.VlanID, DHCP: nic.DHCP, Primary: nic.Primary}
		if nic.IPPoolRef != nil {
			pool, err := virtual.Config[anywhere.SnowIPPool](s, nic.IPPoolRef.Name)
			if err != nil {
				return n, err
			}
			direct.IPPool = &virtual.Reference{Kind: ipPoolKind, Name: pool.Name}
		}
		n.DirectNetworkInterfaces = append(n.DirectNetworkInterfaces, direct)
	}
	return n, nil
}

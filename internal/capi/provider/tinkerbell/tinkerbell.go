// Package tinkerbell builds clusters on Tinkerbell's Hardware, through cluster-api-provider-tinkerbell.
package tinkerbell

import (
	"fmt"
	"net"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

const apiVersion = "infrastructure.cluster.x-k8s.io/v1beta1"

// optionalLearnerMode has the versions in which kubeadm's EtcdLearnerMode is on, and can be turned off.
var optionalLearnerMode = []string{"1.29", "1.30", "1.31", "1.32"}

// Provider builds TinkerbellClusters and TinkerbellMachineTemplates.
type Provider struct{}

// clusterSpec is for finding an image, which a machine with a workflow of its own never does.
type clusterSpec struct {
	ImageLookupFormat       string `json:"imageLookupFormat"`
	ImageLookupBaseRegistry string `json:"imageLookupBaseRegistry"`
	ImageLookupOSDistro     string `json:"imageLookupOSDistro"`
}

type templateSpec struct {
	Template struct {
		Spec machineSpec `json:"spec"`
	} `json:"template"`
}

type machineSpec struct {
	HardwareAffinity anywhere.HardwareAffinity `json:"hardwareAffinity"`
	BootOptions      bootOptions               `json:"bootOptions"`
	TemplateOverride string                    `json:"templateOverride"`
}

type bootOptions struct {
	BootMode string `json:"bootMode"`
	ISOURL   string `json:"isoURL,omitempty"`
}

// Cluster implements provider.Provider.
func (Provider) Cluster(spec *clusterspec.Spec) (provider.Cluster, error) {
	datacenter := clusterspec.One[*anywhere.TinkerbellDatacenterConfig](spec)
	controlPlane := spec.Cluster.Spec.ControlPlaneConfiguration
	if datacenter == nil || controlPlane.Endpoint == nil {
		return provider.Cluster{}, fmt.Errorf("cluster %s needs a TinkerbellDatacenterConfig and an endpoint", spec.Cluster.Name)
	}
	return provider.Cluster{
		Infrastructure: provider.Resource{
			TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "TinkerbellCluster"},
			Spec:     clusterSpec{ImageLookupFormat: "unused", ImageLookupBaseRegistry: "/", ImageLookupOSDistro: "ubuntu"},
		},
		NoProxy: []string{datacenter.Spec.TinkerbellIP},
		Endpoint: &provider.Endpoint{
			Host: controlPlane.Endpoint.Host, Port: 6443, External: controlPlane.SkipLoadBalancerDeployment,
			Services: len(spec.Cluster.Spec.WorkerNodeGroupConfigurations) == 0 && !datacenter.Spec.SkipLoadBalancerDeployment,
		},
	}, nil
}

// Machines implements provider.Provider.
func (p Provider) Machines(spec *clusterspec.Spec, pool provider.Pool) ([]provider.Machines, error) {
	cluster, err := p.Cluster(spec)
	if err != nil {
		return nil, err
	}
	config := clusterspec.Named[*anywhere.TinkerbellMachineConfig](spec, pool.Config)
	if config == nil {
		return nil, fmt.Errorf("%s names no TinkerbellMachineConfig", pool.Name)
	}
	datacenter := clusterspec.One[*anywhere.TinkerbellDatacenterConfig](spec)
	install := installation{spec, cluster, datacenter.Spec, config, pool.Release}
	workflow, err := install.text()
	if err != nil {
		return nil, err
	}
	var template templateSpec
	template.Template.Spec = machineSpec{HardwareAffinity: affinityOf(config.Spec), BootOptions: bootOptionsOf(datacenter.Spec), TemplateOverride: workflow}
	machines := provider.Machines{
		Template: provider.Resource{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "TinkerbellMachineTemplate"}, Spec: template},
		OSFamily: config.Spec.OSFamily, Users: config.Spec.Users, HostOS: config.Spec.HostOSConfiguration,
		// The provider replaces this word in each machine's bootstrap data.
		Node:                       bootstrapv1.NodeRegistrationOptions{KubeletExtraArgs: []bootstrapv1.Arg{{Name: "provider-id", Value: new("PROVIDER_ID")}}},
		NodeDeletionTimeoutSeconds: new(int32(30)),
		Hardware:                   &provider.Hardware{Kind: "Hardware"},
		Warnings:                   install.warnings(),
	}
	for _, term := range template.Template.Spec.HardwareAffinity.Required {
		machines.Hardware.AnyOf = append(machines.Hardware.AnyOf, term.LabelSelector)
	}
	if pool.Role == provider.Worker {
		machines.Labels = map[string]string{"pool": pool.Name}
	} else if slices.Contains(optionalLearnerMode, spec.MinorOf(nil)) {
		machines.Adjust = func(config *bootstrapv1.KubeadmConfigSpec) {
			config.ClusterConfiguration.FeatureGates = map[string]bool{"EtcdLearnerMode": false}
		}
	}
	return []provider.Machines{machines}, nil
}

func affinityOf(config anywhere.TinkerbellMachineConfigSpec) anywhere.HardwareAffinity {
	if config.HardwareAffinity != nil {
		return *config.HardwareAffinity
	}
	return anywhere.HardwareAffinity{Required: []anywhere.HardwareAffinityTerm{{LabelSelector: metav1.LabelSelector{MatchLabels: config.HardwareSelector}}}}
}

func bootOptionsOf(datacenter anywhere.TinkerbellDatacenterConfigSpec) bootOptions {
	if datacenter.ISOBoot {
		return bootOptions{BootMode: "iso", ISOURL: "http://" + net.JoinHostPort(datacenter.TinkerbellIP, "7171") + "/iso/hook.iso"}
	}
	return bootOptions{BootMode: "netboot"}
}

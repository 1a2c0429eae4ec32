// Package metal3 builds clusters on BareMetalHosts, through cluster-api-provider-metal3.
package metal3

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/selection"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

const apiVersion = "infrastructure.cluster.x-k8s.io/v1beta2"

// Provider builds Metal3Clusters and Metal3MachineTemplates.
type Provider struct{}

type clusterSpec struct {
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint"`
	CloudProviderEnabled bool                  `json:"cloudProviderEnabled"`
}

type templateSpec struct {
	NodeReuse bool `json:"nodeReuse"`
	Template  struct {
		Spec machineSpec `json:"spec"`
	} `json:"template"`
}

type machineSpec struct {
	Image                 image     `json:"image"`
	HostSelector          selector  `json:"hostSelector"`
	DataTemplate          reference `json:"dataTemplate,omitzero"`
	AutomatedCleaningMode string    `json:"automatedCleaningMode,omitempty"`
}

type image struct {
	URL          string `json:"url"`
	Checksum     string `json:"checksum"`
	ChecksumType string `json:"checksumType,omitempty"`
	DiskFormat   string `json:"diskFormat,omitempty"`
}

type selector struct {
	MatchLabels      map[string]string `json:"matchLabels,omitempty"`
	MatchExpressions []requirement     `json:"matchExpressions,omitempty"`
}

type requirement struct {
	Key      string             `json:"key"`
	Operator selection.Operator `json:"operator"`
	Values   []string           `json:"values"`
}

type reference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Cluster implements provider.Provider.
func (Provider) Cluster(spec *clusterspec.Spec) (provider.Cluster, error) {
	datacenter := clusterspec.One[*metalsync.Metal3DatacenterConfig](spec)
	controlPlane := spec.Cluster.Spec.ControlPlaneConfiguration
	if datacenter == nil || controlPlane.Endpoint == nil {
		return provider.Cluster{}, fmt.Errorf("cluster %s needs a Metal3DatacenterConfig and an endpoint", spec.Cluster.Name)
	}
	endpoint := &provider.Endpoint{
		Host: controlPlane.Endpoint.Host, Port: 6443,
		Interface: datacenter.Spec.LoadBalancerInterface, External: controlPlane.SkipLoadBalancerDeployment,
	}
	return provider.Cluster{Endpoint: endpoint, Infrastructure: provider.Resource{
		TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "Metal3Cluster"},
		Spec:     clusterSpec{ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: endpoint.Host, Port: endpoint.Port}},
	}}, nil
}

// Machines implements provider.Provider.
func (Provider) Machines(spec *clusterspec.Spec, pool provider.Pool) ([]provider.Machines, error) {
	config := clusterspec.Named[*metalsync.Metal3MachineConfig](spec, pool.Config)
	if config == nil {
		return nil, fmt.Errorf("%s names no Metal3MachineConfig", pool.Name)
	}
	given := config.Spec
	var template templateSpec
	template.Template.Spec = machineSpec{
		Image:        image{URL: given.Image.URL, Checksum: given.Image.Checksum, ChecksumType: given.Image.ChecksumType, DiskFormat: given.Image.Format},
		HostSelector: selectorOf(given.HostSelector), AutomatedCleaningMode: given.AutomatedCleaningMode,
	}
	if given.DataTemplate != "" {
		template.Template.Spec.DataTemplate = reference{Name: given.DataTemplate, Namespace: spec.Namespace()}
	}
	return []provider.Machines{{
		Template: provider.Resource{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "Metal3MachineTemplate"}, Spec: template},
		Users:    given.Users, HostOS: given.HostOSConfiguration,
		// Metal3 gives every host its name and UID as metadata, with or without a data template.
		// The provider finds the node by this label, and then sets its providerID.
		Node: bootstrapv1.NodeRegistrationOptions{
			Name:             "{{ ds.meta_data.name }}",
			KubeletExtraArgs: []bootstrapv1.Arg{{Name: "node-labels", Value: new("metal3.io/uuid={{ ds.meta_data.uuid }}")}},
		},
		Hardware: &provider.Hardware{Kind: "BareMetalHost", AnyOf: []metav1.LabelSelector{given.HostSelector}},
	}}, nil
}

// selectorOf spells operators as a selector's text does, which is how the provider reads them.
func selectorOf(given metav1.LabelSelector) selector {
	operators := map[metav1.LabelSelectorOperator]selection.Operator{
		metav1.LabelSelectorOpIn: selection.In, metav1.LabelSelectorOpNotIn: selection.NotIn,
		metav1.LabelSelectorOpExists: selection.Exists, metav1.LabelSelectorOpDoesNotExist: selection.DoesNotExist,
	}
	s := selector{MatchLabels: given.MatchLabels}
	for _, r := range given.MatchExpressions {
		// The list is required even where it has to be empty.
		s.MatchExpressions = append(s.MatchExpressions, requirement{r.Key, operators[r.Operator], append([]string{}, r.Values...)})
	}
	return s
}

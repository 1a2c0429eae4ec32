package v1alpha1

import (
	"k8s.io/apimachinery/pkg/runtime"
)

type CNI string

type CNIConfig struct {
	Cilium   *CiliumConfig   `json:"cilium,omitempty"`
	Kindnetd *KindnetdConfig `json:"kindnetd,omitempty"`
}

type CiliumConfig struct {
	PolicyEnforcementMode      CiliumPolicyEnforcementMode `json:"policyEnforcementMode,omitempty"`
	EgressMasqueradeInterfaces string                      `json:"egressMasqueradeInterfaces,omitempty"`
	SkipUpgrade                *bool                       `json:"skipUpgrade,omitempty"`
	RoutingMode                CiliumRoutingMode           `json:"routingMode,omitempty"`
	IPv4NativeRoutingCIDR      string                      `json:"ipv4NativeRoutingCIDR,omitempty"`
	IPv6NativeRoutingCIDR      string                      `json:"ipv6NativeRoutingCIDR,omitempty"`
	CNIExclusive               *bool                       `json:"cniExclusive,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	HelmValues *runtime.RawExtension `json:"helmValues,omitempty"`
}

type CiliumPolicyEnforcementMode string

type CiliumRoutingMode string

type ClusterNetwork struct {
	Pods      Pods       `json:"pods,omitempty"`
	Services  Services   `json:"services,omitempty"`
	CNI       CNI        `json:"cni,omitempty"`
	CNIConfig *CNIConfig `json:"cniConfig,omitempty"`
	DNS       DNS        `json:"dns,omitempty"`
	Nodes     *Nodes     `json:"nodes,omitempty"`
}

type DNS struct {
	ResolvConf *ResolvConf `json:"resolvConf,omitempty"`
}

type KindnetdConfig struct {
}

type Nodes struct {
	CIDRMaskSize *int `json:"cidrMaskSize,omitempty"`
}

type Pods struct {
	CIDRBlocks []string `json:"cidrBlocks,omitempty"`
}

type ResolvConf struct {
	Path string `json:"path,omitempty"`
}

type Services struct {
	CIDRBlocks []string `json:"cidrBlocks,omitempty"`
}

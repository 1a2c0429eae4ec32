package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// ClusterNetwork describes the networks inside a cluster.
type ClusterNetwork struct {
	// Pods is the network of the pods. It is frozen.
	Pods Pods `json:"pods,omitempty"`
	// Services is the network of the Services. It is frozen.
	Services Services `json:"services,omitempty"`
	// CNI is the older way to write CNIConfig: cilium, cilium-enterprise or kindnetd.
	CNI CNI `json:"cni,omitempty"`
	// CNIConfig chooses the plugin. The choice is frozen, but not the plugin's settings.
	CNIConfig *CNIConfig `json:"cniConfig,omitempty"`
	// DNS says how pods resolve names outside the cluster. It is frozen.
	DNS DNS `json:"dns,omitempty"`
	// Nodes says how the pod network is shared among the nodes. It is frozen.
	Nodes *Nodes `json:"nodes,omitempty"`
}

// Pods is the network of the pods.
type Pods struct {
	// CIDRBlocks has exactly one network, such as 192.168.0.0/16.
	CIDRBlocks []string `json:"cidrBlocks,omitempty"`
}

// Services is the network of the Services.
type Services struct {
	// CIDRBlocks has exactly one network, such as 10.96.0.0/12.
	CIDRBlocks []string `json:"cidrBlocks,omitempty"`
}

// Nodes divides the pod network.
type Nodes struct {
	// CIDRMaskSize is the prefix length of each node's share, 1 to 16 bits longer than the pod network's.
	// Default: 24.
	CIDRMaskSize *int `json:"cidrMaskSize,omitempty"`
}

// DNS holds the kubelet's resolver settings.
type DNS struct {
	// ResolvConf replaces the kubelet's default file.
	ResolvConf *ResolvConf `json:"resolvConf,omitempty"`
}

// ResolvConf is a resolver's configuration file.
type ResolvConf struct {
	// Path is the file's place on each machine.
	Path string `json:"path,omitempty"`
}

// CNI is the name of a network plugin.
type CNI string

// CNIConfig has exactly one plugin.
type CNIConfig struct {
	// Cilium installs Cilium. An empty object gives its defaults.
	Cilium *CiliumConfig `json:"cilium,omitempty"`
	// Kindnetd installs kindnetd, on Docker only.
	Kindnetd *KindnetdConfig `json:"kindnetd,omitempty"`
}

// KindnetdConfig has no settings.
type KindnetdConfig struct{}

// CiliumConfig holds Cilium's settings. A change upgrades Cilium, and replaces no machine.
type CiliumConfig struct {
	// PolicyEnforcementMode is default, always or never. It excludes SkipUpgrade.
	PolicyEnforcementMode CiliumPolicyEnforcementMode `json:"policyEnforcementMode,omitempty"`
	// EgressMasqueradeInterfaces limits masquerading to these interfaces, such as eth+.
	EgressMasqueradeInterfaces string `json:"egressMasqueradeInterfaces,omitempty"`
	// SkipUpgrade installs Cilium once and then leaves it to you.
	SkipUpgrade *bool `json:"skipUpgrade,omitempty"`
	// RoutingMode is overlay or direct. Default: overlay, through a Geneve tunnel.
	RoutingMode CiliumRoutingMode `json:"routingMode,omitempty"`
	// IPv4NativeRoutingCIDR is the IPv4 network that is reached without masquerading. Direct routing needs it.
	IPv4NativeRoutingCIDR string `json:"ipv4NativeRoutingCIDR,omitempty"`
	// IPv6NativeRoutingCIDR is the IPv6 network that is reached without masquerading.
	IPv6NativeRoutingCIDR string `json:"ipv6NativeRoutingCIDR,omitempty"`
	// CNIExclusive makes Cilium disable other plugins' configuration files. Default: the chart's.
	CNIExclusive *bool `json:"cniExclusive,omitempty"`
	// HelmValues are the chart's values. They take the place of all others, those above included.
	// +kubebuilder:pruning:PreserveUnknownFields
	HelmValues *runtime.RawExtension `json:"helmValues,omitempty"`
}

// CiliumPolicyEnforcementMode says which pods Cilium's network policies apply to.
type CiliumPolicyEnforcementMode string

// CiliumRoutingMode says how packets travel between nodes.
type CiliumRoutingMode string

package v1alpha1

// ProxyConfiguration is the proxy of the machines' container runtime.
type ProxyConfiguration struct {
	// HTTPProxy is the proxy for plain HTTP, as host:port or as a URL with a port.
	HTTPProxy string `json:"httpProxy,omitempty"`
	// HTTPSProxy is the proxy for HTTPS, in the same form.
	HTTPSProxy string `json:"httpsProxy,omitempty"`
	// NoProxy lists what is reached directly, besides the cluster's own networks and endpoint.
	NoProxy []string `json:"noProxy,omitempty"`
}

// RegistryMirrorConfiguration is a registry from which machines pull the images of others.
type RegistryMirrorConfiguration struct {
	// Endpoint is the mirror's host name or IP address.
	Endpoint string `json:"endpoint,omitempty"`
	// Port is the mirror's port. Default: "443".
	Port string `json:"port,omitempty"`
	// OCINamespaces says where in the mirror each registry's images are.
	OCINamespaces []OCINamespace `json:"ociNamespaces,omitempty"`
	// CACertContent is the PEM certificate of the mirror's authority. Default: those that the machine trusts.
	CACertContent string `json:"caCertContent,omitempty"`
	// Authenticate logs in with the username and password of the Secret registry-credentials.
	Authenticate bool `json:"authenticate,omitempty"`
	// InsecureSkipVerify accepts any certificate from the mirror.
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// OCINamespace maps a registry into the mirror.
type OCINamespace struct {
	// Registry is the mirrored registry's host. It appears once in the list.
	Registry string `json:"registry"`
	// Namespace is the path in the mirror that holds its images. Default: the root.
	Namespace string `json:"namespace,omitempty"`
}

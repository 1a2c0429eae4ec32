package v1alpha1

// OSFamily is an operating system: ubuntu, redhat or bottlerocket.
type OSFamily string

// UserConfiguration is a user who may log in to a machine by SSH, with passwordless sudo.
type UserConfiguration struct {
	// Name is the login name. The first user's has a default on every provider but Metal3.
	Name string `json:"name,omitempty"`
	// SSHAuthorizedKeys are public keys, as in an authorized_keys file.
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty"`
}

// HostOSConfiguration holds settings of a machine's operating system. A change replaces the machines.
type HostOSConfiguration struct {
	// NTPConfiguration sets the time servers. Default: the image's.
	NTPConfiguration *NTPConfiguration `json:"ntpConfiguration,omitempty"`
	// BottlerocketConfiguration holds settings for Bottlerocket only.
	BottlerocketConfiguration *BottlerocketConfiguration `json:"bottlerocketConfiguration,omitempty"`
	// CertBundles are further authorities to trust, on Bottlerocket only.
	CertBundles []CertBundle `json:"certBundles,omitempty"`
}

// NTPConfiguration says where machines get the time.
type NTPConfiguration struct {
	// Servers has at least one host name or IP address.
	Servers []string `json:"servers"`
}

// CertBundle is a named set of certificates.
type CertBundle struct {
	// Name tells the bundle from the others.
	Name string `json:"name"`
	// Data is one or more PEM certificates.
	Data string `json:"data"`
}

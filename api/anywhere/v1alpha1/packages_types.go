package v1alpha1

// PackageConfiguration holds the settings of EKS Anywhere's curated packages. They are accepted and not
// acted on.
type PackageConfiguration struct {
	// Disable turns the packages off.
	Disable bool `json:"disable,omitempty"`
	// Controller holds the package controller's settings. A workload cluster may not have it.
	Controller *PackageControllerConfiguration `json:"controller,omitempty"`
	// CronJob holds the settings of the job that renews registry credentials. A workload cluster may not have
	// it.
	CronJob *PackageControllerCronJob `json:"cronjob,omitempty"`
}

// PackageControllerConfiguration describes the package controller.
type PackageControllerConfiguration struct {
	// Repository holds its image.
	Repository string `json:"repository,omitempty"`
	// Tag is its image's tag.
	Tag string `json:"tag,omitempty"`
	// Digest is its image's digest.
	Digest string `json:"digest,omitempty"`
	// DisableWebhooks turns its admission webhooks off.
	DisableWebhooks bool `json:"disableWebhooks,omitempty"`
	// Env is its environment, as NAME=value.
	Env []string `json:"env,omitempty"`
	// Resources are its container's requests and limits.
	Resources PackageControllerResources `json:"resources,omitempty"`
}

// PackageControllerCronJob describes the job that renews the packages' registry credentials.
type PackageControllerCronJob struct {
	// Repository holds its image.
	Repository string `json:"repository,omitempty"`
	// Tag is its image's tag.
	Tag string `json:"tag,omitempty"`
	// Digest is its image's digest.
	Digest string `json:"digest,omitempty"`
	// Disable turns the job off.
	Disable bool `json:"disable,omitempty"`
}

// PackageControllerResources are a container's requests and limits.
type PackageControllerResources struct {
	// Requests is what is reserved for it.
	Requests ImageResource `json:"requests,omitempty"`
	// Limits is the most that it may use.
	Limits ImageResource `json:"limits,omitempty"`
}

// ImageResource is an amount of processor time and memory.
type ImageResource struct {
	// CPU is a number of cores, such as 100m.
	CPU string `json:"cpu,omitempty"`
	// Memory is a size, such as 50Mi.
	Memory string `json:"memory,omitempty"`
}

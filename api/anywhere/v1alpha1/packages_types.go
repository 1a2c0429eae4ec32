package v1alpha1

type ImageResource struct {
	CPU    string `json:"cpu,omitempty"`
	Memory string `json:"memory,omitempty"`
}

type PackageConfiguration struct {
	Disable    bool                            `json:"disable,omitempty"`
	Controller *PackageControllerConfiguration `json:"controller,omitempty"`
	CronJob    *PackageControllerCronJob       `json:"cronjob,omitempty"`
}

type PackageControllerConfiguration struct {
	Repository      string                     `json:"repository,omitempty"`
	Tag             string                     `json:"tag,omitempty"`
	Digest          string                     `json:"digest,omitempty"`
	DisableWebhooks bool                       `json:"disableWebhooks,omitempty"`
	Env             []string                   `json:"env,omitempty"`
	Resources       PackageControllerResources `json:"resources,omitempty"`
}

type PackageControllerCronJob struct {
	Repository string `json:"repository,omitempty"`
	Tag        string `json:"tag,omitempty"`
	Digest     string `json:"digest,omitempty"`
	Disable    bool   `json:"disable,omitempty"`
}

type PackageControllerResources struct {
	Requests ImageResource `json:"requests,omitempty"`
	Limits   ImageResource `json:"limits,omitempty"`
}

package v1alpha1

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/api/internal/faults"
)

const (
	controlPlanePath = "spec.controlPlaneConfiguration"
	workersPath      = "spec.workerNodeGroupConfigurations"
	etcdPath         = "spec.externalEtcdConfiguration"
	networkPath      = "spec.clusterNetwork"
)

var (
	clusterName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,33}[a-z0-9]$`)
	flagName    = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,255}$`)
	providers   = []string{onTinkerbell, onMetal3, onVSphere, onCloudStack, onNutanix, onSnow, onDocker, onAWS}
	oidcFlags   = []string{
		"oidc-issuer-url", "oidc-client-id", "oidc-username-claim", "oidc-username-prefix",
		"oidc-groups-claim", "oidc-groups-prefix", "oidc-required-claim",
	}
)

// Validate returns every fault that shows in a defaulted Cluster alone. Here and in the
// other kinds, a fault's Detail reads on from the field's name and ends in a remedy.
func (c *Cluster) Validate() field.ErrorList {
	return faults.Of(c,
		badClusterName, badKubernetesVersion, badDatacenterRef, badEndpoint,
		badControlPlaneCount, badExternalEtcd, badMachineRefs, badControlPlaneStrategy,
		missingWorkers, badWorkerNames, badWorkerCounts, badWorkerStrategies, skewedWorkers, allWorkersTainted,
		badNodeSettings, badHealthChecks,
		badCIDRs, badResolvConf, badCNI, badCilium, badProxy, badMirror,
		badGitOpsRef, badIdentityRefs, missingIssuer, badCertSANs, badExtraArgs, badAuditPolicy, badEncryption,
		packagesOnWorkload, badRelease,
	)
}

func badClusterName(c *Cluster, f *faults.List) {
	f.Want(clusterName.MatchString(c.Name), "metadata.name", c.Name,
		"give 2 to 35 lower-case letters, digits and inner hyphens, starting with a letter")
}

func badKubernetesVersion(c *Cluster, f *faults.List) {
	f.MinorVersion("spec.kubernetesVersion", string(c.Spec.KubernetesVersion))
}

// badRef wants a reference that has a name and is of one of the kinds.
func badRef(f *faults.List, path string, ref Ref, kinds ...string) {
	if ref == (Ref{}) {
		f.Add(path, "is missing; give the kind and name of a "+strings.Join(kinds, " or "))
		return
	}
	f.OneOf(path+".kind", ref.Kind, kinds...)
	f.Need(path+".name", ref.Name, "give the object's name")
}

func badDatacenterRef(c *Cluster, f *faults.List) {
	var kinds []string
	for _, provider := range providers {
		kinds = append(kinds, provider+"DatacenterConfig")
	}
	badRef(f, "spec.datacenterRef", c.Spec.DatacenterRef, kinds...)
}

func badEndpoint(c *Cluster, f *faults.List) {
	const path = controlPlanePath + ".endpoint.host"
	host := c.endpointHost()
	switch {
	case c.on(onDocker):
		f.If(host != "", path, "is chosen by the provider on Docker; remove endpoint")
	case c.on(onAWS) && host == "":
	case c.onBareMetal() || c.on(onSnow):
		f.Want(faults.IsIP(host), path, host, "give an unused IP address for the API server")
	default:
		name := host
		if h, port, err := net.SplitHostPort(host); err == nil && c.on(onCloudStack) && faults.IsPort(port) {
			name = h
		}
		f.Want(faults.IsHost(name), path, host, "give an unused IP address for the API server")
	}
}

func (c *Cluster) endpointHost() string {
	if endpoint := c.Spec.ControlPlaneConfiguration.Endpoint; endpoint != nil {
		return endpoint.Host
	}
	return ""
}

func badGitOpsRef(c *Cluster, f *faults.List) {
	if ref := c.Spec.GitOpsRef; ref != nil {
		badRef(f, "spec.gitOpsRef", *ref, "FluxConfig", "GitOpsConfig")
	}
}

func badIdentityRefs(c *Cluster, f *faults.List) {
	for i, ref := range c.Spec.IdentityProviderRefs {
		at := faults.Item("spec.identityProviderRefs", i)
		badRef(f, at, ref, "OIDCConfig", "AWSIamConfig")
		f.If(c.identityProvider(ref.Kind) != ref.Name, at, "is the second of its kind, and the API server takes one; remove it")
	}
}

// identityProvider returns the name in the first reference of a kind.
func (c *Cluster) identityProvider(kind string) string {
	for _, ref := range c.Spec.IdentityProviderRefs {
		if ref.Kind == kind {
			return ref.Name
		}
	}
	return ""
}

func missingIssuer(c *Cluster, f *faults.List) {
	if iam := c.Spec.PodIAMConfig; iam != nil {
		f.Need("spec.podIamConfig.serviceAccountIssuer", iam.ServiceAccountIssuer, "give the issuer's URL, or remove podIamConfig")
	}
}

func badCertSANs(c *Cluster, f *faults.List) {
	for i, name := range c.Spec.ControlPlaneConfiguration.CertSANs {
		f.Want(faults.IsIP(name) || strings.Contains(name, ".") && faults.IsHost(strings.TrimPrefix(name, "*.")),
			faults.Item(controlPlanePath+".certSans", i), name, "give an IP address or a name with a dot, such as api.example.com")
	}
}

func badExtraArgs(c *Cluster, f *faults.List) {
	for _, flag := range slices.Sorted(maps.Keys(c.Spec.ControlPlaneConfiguration.APIServerExtraArgs)) {
		const path = controlPlanePath + ".apiServerExtraArgs"
		if !flagName.MatchString(flag) {
			// The key is not shown, since "--name=value" may hold a secret.
			f.Add(path, "has a key that is no flag's name; write each as name: value, with no leading dashes")
			return
		}
		f.If(c.identityProvider("OIDCConfig") != "" && slices.Contains(oidcFlags, flag), faults.Item(path, flag),
			"is also set by the OIDCConfig; remove it here")
	}
}

// badAuditPolicy refuses what the API server would not start with.
func badAuditPolicy(c *Cluster, f *faults.List) {
	const path = controlPlanePath + ".auditPolicyContent"
	content := c.Spec.ControlPlaneConfiguration.AuditPolicyContent
	if strings.TrimSpace(content) == "" {
		return
	}
	var policy struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Rules      []struct {
			Level string `json:"level"`
		} `json:"rules"`
	}
	if yaml.Unmarshal([]byte(content), &policy) != nil || policy.APIVersion != "audit.k8s.io/v1" || policy.Kind != "Policy" || len(policy.Rules) == 0 {
		f.Add(path, "is not an audit policy; give the YAML of an audit.k8s.io/v1 Policy with at least one rule")
		return
	}
	for i, rule := range policy.Rules {
		f.If(!slices.Contains([]string{"None", "Metadata", "Request", "RequestResponse"}, rule.Level), path,
			fmt.Sprintf("has no known level in rule %d; give None, Metadata, Request or RequestResponse", i+1))
	}
}

func badEncryption(c *Cluster, f *faults.List) {
	const path = "spec.etcdEncryption"
	f.If(len(c.Spec.EtcdEncryption) > 0 && !c.on(onVSphere, onCloudStack, onNutanix), path,
		"is only for vSphere, CloudStack and Nutanix; remove it")
	for i, entry := range c.Spec.EtcdEncryption {
		at := faults.Item(path, i)
		f.If(len(entry.Resources) == 0, at+".resources", "is empty; name what to encrypt, such as secrets")
		f.If(len(entry.Providers) == 0, at+".providers", "is empty; give a kms provider")
		for j, provider := range entry.Providers {
			badKMS(f, faults.Item(at+".providers", j)+".kms", provider.KMS)
		}
	}
}

func badKMS(f *faults.List, path string, kms *KMS) {
	if kms == nil {
		f.Add(path, "is missing; give the plugin's name and socketListenAddress")
		return
	}
	f.Need(path+".name", kms.Name, "give the plugin's name")
	socket, err := url.Parse(kms.SocketListenAddress)
	f.Want(err == nil && socket.Scheme == "unix" && socket.Path != "", path+".socketListenAddress", kms.SocketListenAddress,
		"give a socket, such as unix:///var/run/kmsplugin/socket.sock")
}

func packagesOnWorkload(c *Cluster, f *faults.List) {
	if packages := c.Spec.Packages; packages != nil && !c.SelfManaged() {
		const detail = "is only for a management cluster; remove it"
		f.If(packages.Controller != nil, "spec.packages.controller", detail)
		f.If(packages.CronJob != nil, "spec.packages.cronjob", detail)
	}
}

func badRelease(c *Cluster, f *faults.List) {
	if release := c.Spec.EksaVersion; release != nil {
		f.If(c.Spec.BundlesRef != nil, "spec.bundlesRef", "is set as well as eksaVersion; remove it")
		f.Want(c.release() != nil, "spec.eksaVersion", *release, "give a semantic version, such as v0.24.1")
	}
}

// release returns eksaVersion, or nil if that is absent or malformed.
func (c *Cluster) release() *version.Version {
	if c.Spec.EksaVersion == nil {
		return nil
	}
	parsed, _ := version.ParseSemantic(string(*c.Spec.EksaVersion))
	return parsed
}

func minorName(minor int) string {
	return fmt.Sprintf(`"1.%d"`, minor)
}

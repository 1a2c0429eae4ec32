package nutanix

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/capi/provider/cloudcontroller"
	"github.com/metalsync/metalsync/internal/capi/provider/virtual"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// The Secret and the ConfigMap that the cloud controller reads in the new cluster.
const (
	cloudCredentials = "nutanix-creds"
	cloudBundle      = "user-ca-bundle"
)

func addCloudController(cluster *provider.Cluster, s *clusterspec.Spec, datacenter anywhere.NutanixDatacenterConfigSpec, login provider.SecretKey) error {
	program := cloudcontroller.Program{
		Name:      "nutanix-cloud-controller-manager",
		Image:     s.Release(s.MinorOf(nil)).NutanixCloudControllerImage,
		Args:      []string{"--leader-elect=true"},
		ConfigMap: "nutanix-config",
		File:      "nutanix_config.json",
		Taints:    s.Cluster.Spec.ControlPlaneConfiguration.Taints,
	}
	if program.Image == "" {
		return errors.New("no cloud controller is known for Kubernetes " + s.MinorOf(nil) + "; set nutanixCloudControllerImage in a VersionCatalog")
	}
	objects := append(cloudcontroller.Access(cloudcontroller.Allow([]string{"get", "list", "watch"}, "configmaps")), cloudcontroller.ServiceAccount())
	config := cloudConfig{
		PrismCentral:      prism(datacenter, virtual.Reference{Kind: "secret", Namespace: cloudcontroller.Namespace, Name: cloudCredentials}),
		TopologyDiscovery: discovery{Type: "Prism"},
		// The endpoint moves between machines, so it must not become the address of one.
		IgnoredNodeIPs: []string{cluster.Endpoint.Host},
	}
	for _, addresses := range datacenter.CCMExcludeNodeIPs {
		// The controller reads ranges and CIDRs, but stops at a space in one.
		config.IgnoredNodeIPs = append(config.IgnoredNodeIPs, strings.Join(strings.Fields(addresses), ""))
	}
	if datacenter.AdditionalTrustBundle != "" {
		config.PrismCentral.AdditionalTrustBundle = &virtual.Reference{Kind: "ConfigMap", Namespace: cloudcontroller.Namespace, Name: cloudBundle}
		objects = append(objects, cloudcontroller.ConfigMap(cloudBundle, bundleKey, datacenter.AdditionalTrustBundle))
	}
	settings, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	name := s.Cluster.Name + "-nutanix-ccm"
	return cloudcontroller.Set{
		Name: name + "-crs", Cluster: s.Cluster.Name,
		ConfigMap: name, Key: "nutanix-ccm.yaml",
		Objects: append(objects, cloudcontroller.ConfigMap(program.ConfigMap, program.File, string(settings)), program.Deployment()),
		Secrets: []provider.Secret{cloudSecret(name+"-secret", login)},
	}.AddTo(cluster)
}

// cloudSecret gives the new cluster the login for Prism Central, and none of the others that the user's Secret may hold.
func cloudSecret(name string, login provider.SecretKey) provider.Secret {
	return cloudcontroller.Sealed(name, "nutanix-ccm-secret.yaml", []provider.SecretKey{login}, func(values cloudcontroller.Values) (runtime.Object, error) {
		var all []credential
		// A decoding error may quote the password, so it is not passed on.
		if json.Unmarshal(values[login], &all) != nil || len(all) == 0 || !all[0].usable() {
			return nil, fmt.Errorf(`key %s of Secret %s holds no login; write it as [{"type": "basic_auth", "data": {"prismCentral": {"username": "...", "password": "..."}}}]`, login.Key, login.Secret)
		}
		first, err := json.Marshal(all[:1])
		return cloudcontroller.Secret(cloudCredentials, map[string][]byte{credentialsKey: first}), err
	})
}

func (c credential) usable() bool {
	return c.Type == "basic_auth" && c.Data.PrismCentral.Username != "" && c.Data.PrismCentral.Password != ""
}

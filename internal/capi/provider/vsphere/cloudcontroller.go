package vsphere

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/capi/provider/cloudcontroller"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// cloudCredentials is the Secret that the cloud controller reads in the new cluster.
const cloudCredentials = "cloud-provider-vsphere-credentials"

func addCloudController(cluster *provider.Cluster, s *clusterspec.Spec, datacenter *anywhere.VSphereDatacenterConfig) error {
	program := cloudcontroller.Program{
		Name:      "vsphere-cloud-controller-manager",
		Image:     s.Release(s.MinorOf(nil)).VSphereCloudControllerImage,
		Args:      []string{"--cloud-provider=vsphere", "--v=2"},
		ConfigMap: "vsphere-cloud-config",
		File:      "vsphere.conf",
		Taints:    s.Cluster.Spec.ControlPlaneConfiguration.Taints,
	}
	if program.Image == "" {
		return errors.New("no cloud controller is known for Kubernetes " + s.MinorOf(nil) + "; set vsphereCloudControllerImage in a VersionCatalog")
	}
	host, port := splitServer(datacenter.Spec.Server)
	// The controller finds its login under keys that start with the host.
	if len(validation.IsConfigMapKey(host)) > 0 {
		return fmt.Errorf("VSphereDatacenterConfig %s: the cloud controller cannot use spec.server; give a host name or an IPv4 address, and perhaps a port", datacenter.Name)
	}
	login := connection{
		SecretName: cloudCredentials, SecretNamespace: cloudcontroller.Namespace,
		Port: port, Thumbprint: datacenter.Spec.Thumbprint, InsecureFlag: datacenter.Spec.Insecure,
	}
	settings, err := yaml.Marshal(cloudConfig{Global: login, VCenter: map[string]vCenter{
		host: {connection: login, Server: host, Datacenters: []string{datacenter.Spec.Datacenter}},
	}})
	if err != nil {
		return err
	}
	access := cloudcontroller.Access(
		cloudcontroller.Allow([]string{"get", "list", "update", "watch"}, "persistentvolumes", "serviceaccounts"),
		cloudcontroller.Allow([]string{"patch", "update"}, "services"),
	)
	return cloudcontroller.Set{
		Name: s.Cluster.Name + "-cpi", Cluster: s.Cluster.Name,
		ConfigMap: s.Cluster.Name + "-cpi-manifests", Key: "data",
		Objects: append(access, cloudcontroller.ConfigMap(program.ConfigMap, program.File, string(settings)), program.DaemonSet()),
		Secrets: cloudSecrets(s.Cluster.Name, host),
	}.AddTo(cluster)
}

// splitServer returns port 0 if the server has none.
func splitServer(server string) (string, uint16) {
	host, digits, _ := net.SplitHostPort(server)
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return server, 0
	}
	return host, uint16(port)
}

func cloudSecrets(cluster, host string) []provider.Secret {
	username := provider.SecretKey{Secret: credentials, Key: "usernameCP"}
	password := provider.SecretKey{Secret: credentials, Key: "passwordCP"}
	return []provider.Secret{
		cloudcontroller.Sealed(cluster+"-cloud-controller-manager", "data", nil, func(cloudcontroller.Values) (runtime.Object, error) {
			return cloudcontroller.ServiceAccount(), nil
		}),
		cloudcontroller.Sealed(cluster+"-"+cloudCredentials, "data", []provider.SecretKey{username, password}, func(values cloudcontroller.Values) (runtime.Object, error) {
			return cloudcontroller.Secret(cloudCredentials, map[string][]byte{
				host + ".username": values[username],
				host + ".password": values[password],
			}), nil
		}),
	}
}

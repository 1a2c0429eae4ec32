// Package docker builds clusters of containers, through Cluster API's provider for tests.
package docker

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

const (
	apiVersion = "infrastructure.cluster.x-k8s.io/v1beta2"
	socket     = "/var/run/docker.sock"
)

// Provider builds DockerClusters and DockerMachineTemplates.
type Provider struct{}

type templateSpec struct {
	Template struct {
		Spec machineSpec `json:"spec"`
	} `json:"template"`
}

type machineSpec struct {
	CustomImage string  `json:"customImage,omitempty"`
	ExtraMounts []mount `json:"extraMounts"`
}

type mount struct {
	ContainerPath string `json:"containerPath"`
	HostPath      string `json:"hostPath"`
}

// Cluster implements provider.Provider. The provider runs a load balancer of its own.
func (Provider) Cluster(*clusterspec.Spec) (provider.Cluster, error) {
	return provider.Cluster{Infrastructure: provider.Resource{
		TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "DockerCluster"}, Spec: struct{}{},
	}}, nil
}

// Machines implements provider.Provider.
func (Provider) Machines(spec *clusterspec.Spec, pool provider.Pool) ([]provider.Machines, error) {
	var template templateSpec
	template.Template.Spec = machineSpec{CustomImage: pool.Release.KindNodeImage, ExtraMounts: []mount{{socket, socket}}}
	machines := provider.Machines{
		Template: provider.Resource{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "DockerMachineTemplate"}, Spec: template},
		Node:     bootstrapv1.NodeRegistrationOptions{CRISocket: "unix:///var/run/containerd/containerd.sock"},
	}
	kubelet := spec.Cluster.Spec.ControlPlaneConfiguration.KubeletConfiguration
	if pool.Worker != nil {
		kubelet = pool.Worker.KubeletConfiguration
	}
	if kubelet == nil {
		// The nodes share a workstation's disk, which is often nearly full.
		machines.Node.KubeletExtraArgs = []bootstrapv1.Arg{{Name: "eviction-hard", Value: new("nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%")}}
	}
	if pool.Role == provider.ControlPlane {
		machines.Adjust = adjustControlPlane
	}
	return []provider.Machines{machines}, nil
}

func adjustControlPlane(config *bootstrapv1.KubeadmConfigSpec) {
	server, manager := &config.ClusterConfiguration.APIServer, &config.ClusterConfiguration.ControllerManager
	// Docker publishes the load balancer's port on the workstation.
	local := []string{"localhost", "127.0.0.1"}
	server.CertSANs = slices.Concat(local, slices.DeleteFunc(server.CertSANs, func(name string) bool { return slices.Contains(local, name) }))
	manager.ExtraArgs = append(manager.ExtraArgs, bootstrapv1.Arg{Name: "enable-hostpath-provisioner", Value: new("true")})
}

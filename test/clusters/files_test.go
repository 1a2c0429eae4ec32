package clusters_test

import (
	"fmt"
	"strings"

	"github.com/metalsync/metalsync/test/internal/rig"
)

const (
	hostNamespace = "metal"
	// setHost belongs to a set, and ownHost has its image from Git. The workers' selector matches both.
	setHost, ownHost = "compute", "pet"
)

func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("%s-%d", prefix, i))
	}
	return names
}

// Each group has a spare host, for a roll.
func controlPlaneHosts() []string { return numbered("control", *controlPlaneSize+1) }
func workerHosts() []string       { return numbered("worker", 3) }

func hostFiles() rig.Files {
	files := rig.Files{
		"fleet/base.yaml": rig.Base(hostNamespace),
		"fleet/set.yaml":  rig.Set(hostNamespace, "compute", map[string]string{"compute-0": setHost}),
		"fleet/pet.yaml":  rig.Host{Namespace: hostNamespace, Name: ownHost, Online: true, Image: rig.Image}.String(),
	}
	for _, name := range append(append(controlPlaneHosts(), workerHosts()...), setHost) {
		files["fleet/hosts/"+name+".yaml"] = rig.Host{Namespace: hostNamespace, Name: name}.String()
	}
	return files
}

const clusterPath = "fleet/cluster.yaml"

// clusterFile describes a Cluster on Metal3, with all that it names.
type clusterFile struct {
	endpoint, chart string
	minor           string
	workers         int
	// tier is the value of a label on the workers.
	tier string
	// annotations is the inside of a YAML flow mapping.
	annotations string
}

func (c clusterFile) image() string { return "oci://images.example/kubernetes:" + c.minor }

func (c clusterFile) files() rig.Files {
	return rig.Files{clusterPath: fmt.Sprintf(`apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: %s, namespace: %s, annotations: {%s}}
spec:
  kubernetesVersion: %s
  datacenterRef: {kind: Metal3DatacenterConfig, name: site}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [10.244.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneConfiguration:
    count: %d
    endpoint: {host: %s}
    machineGroupRef: {kind: Metal3MachineConfig, name: control}
  workerNodeGroupConfigurations:
    - name: workers
      count: %d
      labels: {tier: %s}
      taints: [{key: dedicated, value: %[8]s, effect: PreferNoSchedule}]
      machineGroupRef: {kind: Metal3MachineConfig, name: workers}
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3DatacenterConfig
metadata: {name: site, namespace: %[2]s}
spec: {hostNamespace: %[9]s}
---
apiVersion: metalsync.io/v1alpha1
kind: VersionCatalog
metadata: {name: default, namespace: %[2]s}
spec:
  releases: [{ciliumChart: %[10]q}]
`, clusterKey.Name, clusterKey.Namespace, c.annotations, c.minor, *controlPlaneSize, c.endpoint, c.workers, c.tier, hostNamespace, c.chart) +
		c.machineConfig("control", controlPlaneHosts()) + c.machineConfig("workers", append(workerHosts(), setHost, ownHost))}
}

func (c clusterFile) machineConfig(name string, hosts []string) string {
	return fmt.Sprintf(`---
apiVersion: metalsync.io/v1alpha1
kind: Metal3MachineConfig
metadata: {name: %s, namespace: %s}
spec:
  image: {url: %q}
  hostSelector:
    matchExpressions: [{key: machine, operator: In, values: [%s]}]
`, name, clusterKey.Namespace, c.image(), strings.Join(hosts, ", "))
}

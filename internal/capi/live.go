package capi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/metalsync/metalsync/internal/capi/provider"
)

// The annotations that say how much of its group's record an owner of machines has taken.
const (
	revisionAnnotation = "metalsync.io/revision"
	tokenAnnotation    = "metalsync.io/token"
)

// StoppedAnnotation says, on an owner of machines, why its upgrade in place was refused or has failed.
const StoppedAnnotation = "metalsync.io/upgrade-stopped"

// Live is an EtcdadmCluster, KubeadmControlPlane or MachineDeployment, as the API server has it.
type Live struct {
	*unstructured.Unstructured
	Role provider.Role
}

// livePaths says where a role's owner keeps what its machines are made from. A path that it lacks is nil.
type livePaths struct {
	version, machineRef, bootstrapRef, config, failureDomain []string
}

func livePathsOf(role provider.Role) livePaths {
	at := func(path string) []string { return strings.Split(path, ".") }
	switch role {
	case provider.Etcd:
		return livePaths{machineRef: at("spec.infrastructureTemplate"), config: at("spec.etcdadmConfigSpec")}
	case provider.ControlPlane:
		return livePaths{version: at("spec.version"), machineRef: at("spec.machineTemplate.spec.infrastructureRef"), config: at("spec.kubeadmConfigSpec")}
	default:
		return livePaths{
			version: at("spec.template.spec.version"), machineRef: at("spec.template.spec.infrastructureRef"),
			bootstrapRef: at("spec.template.spec.bootstrap.configRef"), failureDomain: at("spec.template.spec.failureDomain"),
		}
	}
}

func (p livePaths) all() [][]string {
	return slices.DeleteFunc([][]string{p.version, p.machineRef, p.bootstrapRef, p.config, p.failureDomain}, func(path []string) bool { return path == nil })
}

func liveField(o *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value
}

func liveText(o *unstructured.Unstructured, path ...string) string {
	text, _ := liveField(o, path...).(string)
	return text
}

// Version returns the Kubernetes version that is asked for. It is empty for etcd.
func (l Live) Version() string {
	return liveText(l.Unstructured, livePathsOf(l.Role).version...)
}

// Replicas returns the number of machines that is asked for.
func (l Live) Replicas() int32 {
	if n, ok := liveField(l.Unstructured, "spec", "replicas").(int64); ok {
		return int32(n)
	}
	return 1
}

// Size returns the bounds on the number of machines, which differ under an autoscaler.
func (l Live) Size() (least, most int32) {
	low, lowErr := strconv.ParseInt(l.GetAnnotations()[clusterv1.AutoscalerMinSizeAnnotation], 10, 32)
	high, highErr := strconv.ParseInt(l.GetAnnotations()[clusterv1.AutoscalerMaxSizeAnnotation], 10, 32)
	if lowErr != nil || highErr != nil {
		return l.Replicas(), l.Replicas()
	}
	return min(int32(low), l.Replicas()), max(int32(high), l.Replicas())
}

// Templates returns the names of the machine template and, for workers, the bootstrap template.
func (l Live) Templates() (machine, bootstrap string) {
	paths := livePathsOf(l.Role)
	name := func(ref []string) string { return liveText(l.Unstructured, slices.Concat(ref, []string{"name"})...) }
	if paths.bootstrapRef != nil {
		bootstrap = name(paths.bootstrapRef)
	}
	return name(paths.machineRef), bootstrap
}

// InPlace reports whether the machines are upgraded as they run.
func (l Live) InPlace() bool {
	return liveText(l.Unstructured, "spec", "rollout", "strategy", "type") == "InPlace"
}

// Reached returns the revision and token that the object has taken. The token is empty if it bears no marks.
func (l Live) Reached() (revision int, token string) {
	revision, err := strconv.Atoi(l.GetAnnotations()[revisionAnnotation])
	if err != nil {
		return 0, ""
	}
	return revision, l.GetAnnotations()[tokenAnnotation]
}

// Owns reports whether a Machine of the object's cluster is one of its own. It goes by
// labels, so it also finds Machines that an earlier object of the same name left behind.
func (l Live) Owns(machine *clusterv1.Machine) bool {
	switch l.Role {
	case provider.Etcd:
		return machine.Labels["cluster.x-k8s.io/etcd-cluster"] == l.GetName()
	case provider.ControlPlane:
		_, labelled := machine.Labels[clusterv1.MachineControlPlaneLabel]
		return labelled
	default:
		return machine.Labels[clusterv1.MachineDeploymentNameLabel] == l.GetName()
	}
}

// Progress is what Cluster API reports of a group.
type Progress struct {
	// Current is false while the report is about an earlier spec.
	Current                   bool
	Replicas, Ready, UpToDate int32
	// Version is the lowest that a machine runs.
	Version string
	// Initialized is true once a control plane's API server has answered.
	Initialized bool
	Conditions  []metav1.Condition
}

// Progress reads the object's status. etcd's readiness is given as an Available condition, like the others'.
func (l Live) Progress() Progress {
	var status struct {
		ObservedGeneration int64                     `json:"observedGeneration"`
		Replicas           int32                     `json:"replicas"`
		ReadyReplicas      int32                     `json:"readyReplicas"`
		UpToDateReplicas   int32                     `json:"upToDateReplicas"`
		Version            string                    `json:"version"`
		Versions           []clusterv1.StatusVersion `json:"versions"`
		Ready              bool                      `json:"ready"`
		Conditions         []metav1.Condition        `json:"conditions"`
	}
	fields, _ := l.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status) != nil {
		return Progress{}
	}
	p := Progress{
		Current:  status.ObservedGeneration == l.GetGeneration(),
		Replicas: status.Replicas, Ready: status.ReadyReplicas, UpToDate: status.UpToDateReplicas,
		Version: status.Version, Conditions: status.Conditions,
		Initialized: liveField(l.Unstructured, "status", "initialization", "controlPlaneInitialized") == true,
	}
	if len(status.Versions) > 0 {
		p.Version = cmp.Or(p.Version, status.Versions[0].Version)
	}
	if l.Role == provider.Etcd && status.Ready {
		p.Ready, p.UpToDate = p.Replicas, p.Replicas
		p.Conditions = []metav1.Condition{{Type: clusterv1.AvailableCondition, Status: metav1.ConditionTrue}}
	}
	return p
}

// Available reports whether the group serves.
func (p Progress) Available() bool {
	return slices.ContainsFunc(p.Conditions, func(c metav1.Condition) bool {
		return c.Type == clusterv1.AvailableCondition && c.Status == metav1.ConditionTrue
	})
}

// Settled reports whether a control plane or etcd is available at the version that it asks for.
func (l Live) Settled() bool {
	p := l.Progress()
	return p.Current && p.Available() && p.Version == l.Version()
}

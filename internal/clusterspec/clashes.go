package clusterspec

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// Clashes returns the faults that lie between clusters of one management cluster. Where two
// want one name or endpoint, the fault is the later one's, so put those that already run first.
func Clashes(specs []*Spec) []Fault {
	var f findings
	names, groups, endpoints := claims{}, claims{}, claims{}
	byName := map[string][]*Spec{}
	for _, s := range specs {
		byName[s.Cluster.Name] = append(byName[s.Cluster.Name], s)
	}
	for _, s := range specs {
		if !takenName(s, names, &f) {
			takenGroupNames(s, groups, &f)
		}
		takenEndpoint(s, endpoints, &f)
		if management := managementOf(s, byName, &f); management != nil {
			otherTinkerbell(s, management, &f)
			newerThanManagement(s, management, &f)
			otherRepository(s, management, &f)
		}
	}
	return f
}

// claims has the first cluster to want each key.
type claims map[string]*Spec

// rival claims a key, and returns the other cluster that has it, if there is one.
func (c claims) rival(key string, s *Spec) *Spec {
	if holder := c[key]; holder != nil && holder != s {
		return holder
	}
	c[key] = s
	return nil
}

func (s *Spec) title() string {
	return "Cluster " + s.Cluster.Namespace + "/" + s.Cluster.Name
}

func takenName(s *Spec, names claims, f *findings) bool {
	rival := names.rival(s.Namespace()+"/"+s.Cluster.Name, s)
	if rival != nil {
		f.refuse(s.Cluster, "metadata.name", fmt.Sprintf("is also that of %s, and both are built in namespace %s; rename one", rival.title(), s.Namespace()))
	}
	return rival != nil
}

func takenGroupNames(s *Spec, groups claims, f *findings) {
	for _, group := range s.machineGroups() {
		name := s.Cluster.Name + "-" + group.name
		if rival := groups.rival(s.Namespace()+"/"+name, s); rival != nil {
			f.refuse(s.Cluster, group.path, fmt.Sprintf("makes objects named %s in namespace %s, as %s does; choose another", name, s.Namespace(), rival.title()))
		}
	}
}

func takenEndpoint(s *Spec, endpoints claims, f *findings) {
	host, port, err := net.SplitHostPort(s.endpoint())
	if err != nil {
		host, port = s.endpoint(), "6443"
	}
	if host == "" {
		return
	}
	if address, err := netip.ParseAddr(host); err == nil {
		host = address.Unmap().String()
	}
	if rival := endpoints.rival(net.JoinHostPort(strings.ToLower(host), port), s); rival != nil {
		f.refuse(s.Cluster, endpointPath, "is also the endpoint of "+rival.title()+"; give each cluster its own address")
	}
}

// managementOf looks in the workload cluster's namespace and then in all. It returns nil
// for a self-managed cluster, and for one whose management cluster is described elsewhere.
func managementOf(s *Spec, byName map[string][]*Spec, f *findings) *Spec {
	const path = "spec.managementCluster.name"
	found := byName[s.Cluster.Spec.ManagementCluster.Name]
	if s.Cluster.SelfManaged() || len(found) == 0 {
		return nil
	}
	if i := slices.IndexFunc(found, func(m *Spec) bool { return m.Cluster.Namespace == s.Cluster.Namespace }); i >= 0 {
		found = found[i : i+1]
	}
	switch {
	case len(found) > 1:
		f.refuse(s.Cluster, path, fmt.Sprintf("could be %s or %s; move this cluster to the namespace of the right one", found[0].title(), found[1].title()))
	case !found[0].Cluster.SelfManaged():
		f.refuse(s.Cluster, path, "names "+found[0].title()+", which is itself a workload cluster; name the cluster that manages it")
	default:
		return found[0]
	}
	return nil
}

func otherTinkerbell(s, management *Spec, f *findings) {
	own, theirs := One[*anywhere.TinkerbellDatacenterConfig](s), One[*anywhere.TinkerbellDatacenterConfig](management)
	if own != nil && theirs != nil && own.Spec.TinkerbellIP != theirs.Spec.TinkerbellIP {
		f.refuse(own, "spec.tinkerbellIP", "differs from that of "+management.title()+", where Tinkerbell runs; give the same address")
	}
}

func newerThanManagement(s, management *Spec, f *findings) {
	own, _ := version.ParseSemantic(string(ptr.Deref(s.Cluster.Spec.EksaVersion, "")))
	theirs, _ := version.ParseSemantic(string(ptr.Deref(management.Cluster.Spec.EksaVersion, "")))
	if own != nil && theirs != nil && own.GreaterThan(theirs) {
		f.refuse(s.Cluster, "spec.eksaVersion", "is newer than that of "+management.title()+"; raise that one first")
	}
}

func otherRepository(s, management *Spec, f *findings) {
	own, theirs := s.syncSettings(), management.syncSettings()
	if own != nil && theirs != nil && !equality.Semantic.DeepEqual(own, theirs) {
		f.warn(s.Cluster, "spec.gitOpsRef", "names other settings than that of "+management.title()+"; make them equal, unless you want a second sync")
	}
}

func (s *Spec) syncSettings() *anywhere.FluxConfigSpec {
	flux := One[*anywhere.FluxConfig](s)
	if legacy := One[*anywhere.GitOpsConfig](s); legacy != nil {
		flux = legacy.AsFluxConfig()
	}
	if flux == nil {
		return nil
	}
	settings := flux.Spec
	settings.ClusterConfigPath = flux.PathFor(s.Cluster)
	return &settings
}

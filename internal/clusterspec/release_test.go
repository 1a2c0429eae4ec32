package clusterspec

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

func TestTheMoreSpecificCatalogEntryWins(t *testing.T) {
	g := NewWithT(t)
	s := fixture(g, "Docker", `eksaVersion=v0.22.0; VersionCatalog:releases=[`+
		`{kubernetesVersion: "1.28", eksaVersion: v0.22.0, etcdTag: release}, {kubernetesVersion: "1.28", etcdTag: minor, coreDNSTag: minor}, `+
		`{etcdTag: all, coreDNSTag: all, kubeVIPImage: all}, {kubernetesVersion: "1.29", kubeVIPImage: other}, {eksaVersion: v0.23.0, kubeVIPImage: other}]`)
	g.Expect(s.Release("1.28")).To(And(HaveField("EtcdTag", "release"), HaveField("CoreDNSTag", "minor"),
		HaveField("KubeVIPImage", "all"), HaveField("Version", builtIn("1.28").Version)))
}

func TestAClusterKeepsTheReleaseThatItStartedWith(t *testing.T) {
	g := NewWithT(t)
	previous := fixture(g, "Docker", "")
	previous.Base["1.28"] = metalsync.Release{Version: "v1.28.1"}
	s, _ := Resolve(previous.Cluster, func(schema.GroupKind, string) Object { return nil }, &Record{Spec: previous})
	g.Expect(s.Release("1.28").Version).To(Equal("v1.28.1"))
}

package inventory

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/rollout"
)

var clusterKey = types.NamespacedName{Namespace: "default", Name: "prod"}

func runningCluster(t *testing.T) *fleet.Cluster {
	g := NewWithT(t)
	object := &anywhere.Cluster{}
	g.Expect(yaml.UnmarshalStrict([]byte(`
metadata:
  namespace: default
  name: prod
  labels: {metalsync.io/sync-namespace: metalsync-system, metalsync.io/sync-name: fleet}
  annotations: {kubectl.kubernetes.io/last-applied-configuration: marker}
spec:
  kubernetesVersion: "1.30"
  licenseToken: marker
  datacenterRef: {kind: DockerDatacenterConfig, name: dc}
  controlPlaneConfiguration: {count: 3}
  workerNodeGroupConfigurations: [{name: md-0, count: 2}]
  clusterNetwork: {cniConfig: {cilium: {helmValues: {a: marker}}}, pods: {cidrBlocks: [10.244.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}
status:
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z", message: "from https://u:marker@h/"}]
  machineGroups: [{name: control-plane, version: v1.30.0, replicas: 3, ready: 3, upToDate: 3}]
`), object)).To(Succeed())
	spec, _ := clusterspec.Resolve(object, func(kind schema.GroupKind, _ string) clusterspec.Object {
		if kind.Kind != "DockerDatacenterConfig" {
			return nil
		}
		return &anywhere.DockerDatacenterConfig{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "dc"}}
	}, nil)
	record, err := rollout.Accept(nil, spec)
	g.Expect(err).NotTo(HaveOccurred())
	record.Guarded, record.Running = true, true
	return &fleet.Cluster{Key: clusterKey, Object: object, Built: &fleet.Built{NamespacedName: fleet.BuiltKey(spec), UID: "1", Record: record}}
}

func clusterFleet(c *fleet.Cluster) fleet.Fleet {
	if c == nil {
		return fleet.Fleet{}
	}
	return fleet.Fleet{Clusters: map[types.NamespacedName]*fleet.Cluster{clusterKey: c}}
}

// prepare takes in a fleet of at most one cluster.
func (b *branch) prepare(c *fleet.Cluster, ledger *fleet.ClusterLedger) Snapshot {
	all := clusterFleet(c)
	s := Snapshot{Status: Status{FormatVersion: FormatVersion}, Own: all.Of(syncKey), All: all, Departures: ledger.Departures(all, nil)}
	// These objects have no resource versions to tell them apart.
	b.writer.wanted = nil
	_, err := b.writer.Prepare(s)
	b.Expect(err).NotTo(HaveOccurred())
	return s
}

func (b *branch) writeCluster(c *fleet.Cluster, ledger *fleet.ClusterLedger) []string {
	edit, err := b.writer.Edit(b, b.prepare(c, ledger))
	b.Expect(err).NotTo(HaveOccurred())
	for _, name := range edit.Remove {
		delete(b.MapFS, name)
	}
	for name, data := range edit.Write {
		b.MapFS[name] = &fstest.MapFile{Data: data}
	}
	return slices.AppendSeq(edit.Remove, maps.Keys(edit.Write))
}

// The files under testdata/v1-clusters are what users have stored. They are never edited.
func TestVersion1ClustersReadWhole(t *testing.T) {
	g := NewWithT(t)
	stored := os.DirFS("testdata/v1-clusters")
	f, err := ReadFleet(stored)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.Hosts).To(BeEmpty())
	g.Expect(f.Clusters[clusterKey].Record().Spec.MinorOf(nil)).To(Equal("1.30"))
	g.Expect(f.AbsentClusters).To(ConsistOf(HaveField("Key.Name", "lost")))
	names, err := list(stored, syncKey, clustersDir, clusterTombstonesDir)
	g.Expect(names, err).To(HaveLen(2))
	for _, name := range names {
		record, err := decode[Cluster](stored, name)
		g.Expect(err).NotTo(HaveOccurred())
		original, err := fs.ReadFile(stored, name)
		g.Expect(yaml.Marshal(record)).To(MatchYAML(original), "%v", err)
	}
}

func TestAClustersFileHoldsNoSecretAndNoClock(t *testing.T) {
	b, c, ledger := newBranch(t), runningCluster(t), &fleet.ClusterLedger{}
	b.Expect(b.writeCluster(c, ledger)).To(ContainElement(recordPath(syncKey, clustersDir, clusterKey)))
	for name, file := range b.MapFS {
		b.Expect(string(file.Data)).NotTo(ContainSubstring("marker"), name)
	}
	b.Expect(string(b.MapFS[syncKey.String()+"/README.md"].Data)).To(ContainSubstring("(clusters/default/prod.yaml) | yes | `control-plane` | `v1.30.0` | 3 | 3 | 3 |"))
	c.Object.Status.Conditions.Get(condition.Ready).LastTransitionTime = metav1.Now()
	c.Object.Status.ClusterCertificateInfo = []anywhere.ClusterCertificateInfo{{Machine: "a", ExpiresInDays: 1}}
	b.Expect(b.writeCluster(c, ledger)).To(BeEmpty())
}

func TestClusterFates(t *testing.T) {
	running := runningCluster(t)
	with := func(object *anywhere.Cluster, built *fleet.Built) *fleet.Cluster {
		return &fleet.Cluster{Key: clusterKey, Object: object, Built: built}
	}
	deleted, going, young := running.Object.DeepCopy(), *running.Built, *running.Built
	deleted.DeletionTimestamp, going.Deleting = &metav1.Time{}, true
	young.Record = &clusterspec.Record{Spec: running.Record().Spec, Groups: running.Record().Groups}
	condemned := deleted.DeepCopy()
	condemned.Annotations[fleet.ConsentAnnotation] = rollout.Consent(condemned, rollout.Removal(running.Record(), ""), false)

	for name, tc := range map[string]struct {
		// recorded are written in turn, seen are known to the ledger alone, and now is the present.
		recorded, seen []*fleet.Cluster
		now            *fleet.Cluster
		fate           Fate
	}{
		"seen wiped":                      {[]*fleet.Cluster{running}, []*fleet.Cluster{with(condemned, &going)}, nil, Retired},
		"unseen, after its wipe began":    {[]*fleet.Cluster{running, with(condemned, &going)}, nil, nil, Retired},
		"its Cluster seen to go first":    {[]*fleet.Cluster{with(condemned, &going), with(nil, &going)}, nil, nil, Retired},
		"unseen, before its wipe began":   {[]*fleet.Cluster{with(condemned, running.Built)}, nil, nil, Missing},
		"deleted without consent":         {[]*fleet.Cluster{running}, []*fleet.Cluster{with(deleted, &going)}, nil, Missing},
		"unseen":                          {[]*fleet.Cluster{running}, nil, nil, Missing},
		"its Cluster stays":               {[]*fleet.Cluster{running}, nil, with(running.Object, nil), Missing},
		"its Cluster came and went again": {[]*fleet.Cluster{running, nil, with(running.Object, nil)}, nil, nil, Missing},
		"before it came up":               {[]*fleet.Cluster{with(running.Object, &young)}, nil, nil, Retired},
		"just after it came up":           {[]*fleet.Cluster{with(running.Object, &young)}, []*fleet.Cluster{running}, nil, Missing},
		"forgotten":                       {[]*fleet.Cluster{running}, nil, with(nil, running.Built), Forgotten},
		"forgotten, and then gone":        {[]*fleet.Cluster{running, with(nil, running.Built)}, nil, nil, Missing},
	} {
		t.Run(name, func(t *testing.T) {
			b, ledger, tombstone := newBranch(t), &fleet.ClusterLedger{}, recordPath(syncKey, clusterTombstonesDir, clusterKey)
			for _, c := range tc.recorded {
				b.writeCluster(c, ledger)
			}
			for _, c := range tc.seen {
				ledger.Observe(c.Object, false)
				ledger.ObserveBuilt(with(nil, c.Built))
			}
			b.writeCluster(tc.now, ledger)
			b.Expect(decode[Cluster](b, tombstone)).To(And(HaveField("Fate", tc.fate), HaveField("ClusterAPI.Record.Groups", running.Record().Groups)))
			absent, err := AbsentClusters(b, clusterFleet(tc.now))
			b.Expect(len(absent) == 1, err).To(Equal(tc.fate == Missing))

			files := maps.Clone(b.MapFS)
			clear(b.MapFS)
			b.writeCluster(tc.now, ledger)
			b.Expect(b.MapFS).To(Equal(files), "a deleted branch is written again")

			b.writer, ledger = Writer{Sync: syncKey}, &fleet.ClusterLedger{}
			b.Expect(b.writeCluster(tc.now, ledger)).To(BeEmpty(), "a restart changes nothing")
			b.Expect(b.writeCluster(running, ledger)).To(ContainElement(tombstone))
			b.Expect(b.MapFS).NotTo(HaveKey(tombstone), "the cluster is back")
		})
	}
}

func TestAClusterThatNeverReachedTheBranchLeavesATombstone(t *testing.T) {
	b, ledger := newBranch(t), &fleet.ClusterLedger{}
	b.prepare(runningCluster(t), ledger)
	b.writeCluster(nil, ledger)
	b.Expect(AbsentClusters(b, fleet.Fleet{})).To(HaveLen(1))
}

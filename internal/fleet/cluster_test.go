package fleet_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/rollout"
)

func TestLedgerOfClusters(t *testing.T) {
	object := metav1.ObjectMeta{Namespace: "default", Name: "prod", UID: "1"}
	built := func(token string, guarded, running bool) *fleet.Cluster {
		spec := &clusterspec.Spec{Cluster: &anywhere.Cluster{ObjectMeta: object}}
		return &fleet.Cluster{Key: fleet.KeyOf(&object), Built: &fleet.Built{NamespacedName: fleet.BuiltKey(spec), Record: &clusterspec.Record{
			Guarded: guarded, Running: running, Spec: spec, Groups: []clusterspec.GroupRecord{{Name: fleet.ControlPlane, Token: token, Max: 1}},
		}}}
	}
	deleted := func(token string) *anywhere.Cluster {
		cluster := &anywhere.Cluster{ObjectMeta: object}
		cluster.DeletionTimestamp = &metav1.Time{}
		if token != "" {
			cluster.Annotations = map[string]string{fleet.ConsentAnnotation: rollout.Consent(cluster, rollout.Removal(built(token, true, true).Record(), ""), false)}
		}
		return cluster
	}
	for name, tc := range map[string]struct {
		seen   *fleet.Cluster
		then   []*anywhere.Cluster
		absent bool
	}{
		"it vanishes":                {built("new", true, true), nil, true},
		"it never came up":           {built("new", true, false), nil, false},
		"deleted with consent":       {built("new", true, true), []*anywhere.Cluster{deleted("new")}, false},
		"deleted without":            {built("new", true, true), []*anywhere.Cluster{deleted("")}, true},
		"deleted with spent consent": {built("new", true, true), []*anywhere.Cluster{deleted("old")}, true},
		"consent is withdrawn":       {built("new", true, true), []*anywhere.Cluster{deleted("new"), deleted("")}, true},
		"deleted outside Git":        {built("new", false, true), []*anywhere.Cluster{deleted("")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var ledger fleet.ClusterLedger
			ledger.ObserveBuilt(tc.seen)
			for _, cluster := range tc.then {
				ledger.Observe(cluster, false)
			}
			lagging := []*fleet.Cluster{built("old", true, true)}
			g.Expect(ledger.Absent(fleet.Fleet{Clusters: map[types.NamespacedName]*fleet.Cluster{tc.seen.Key: tc.seen}}, lagging)).To(BeEmpty())
			if absent := ledger.Absent(fleet.Fleet{}, lagging); tc.absent {
				g.Expect(absent).To(ConsistOf(tc.seen))
			} else {
				g.Expect(absent).To(BeEmpty())
			}
		})
	}
}

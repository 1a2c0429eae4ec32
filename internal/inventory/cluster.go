package inventory

import (
	"cmp"
	"io/fs"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/redact"
)

// Cluster is a file under clusters/ or cluster-tombstones/.
type Cluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Fate      Fate   `json:"fate,omitempty"`

	Ready    bool `json:"ready"`
	Deleting bool `json:"deleting,omitempty"`
	// Failure is the Cluster's failure message.
	Failure    string      `json:"failure,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
	Groups     []Group     `json:"groups,omitempty"`

	ManagementCluster string            `json:"managementCluster,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	// ClusterAPI is nil until the cluster is built.
	ClusterAPI *ClusterAPI `json:"clusterAPI,omitempty"`
}

// Condition is a Cluster's condition without its time.
type Condition struct {
	Type    condition.Type         `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  condition.Reason       `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
}

// Group is how one group of machines is doing. Its token repeats the record's, for people.
type Group struct {
	Name     string `json:"name"`
	Token    string `json:"token,omitempty"`
	Version  string `json:"version,omitempty"`
	Replicas int32  `json:"replicas"`
	Ready    int32  `json:"ready"`
	UpToDate int32  `json:"upToDate"`
}

// ClusterAPI is a cluster's Cluster API Cluster.
type ClusterAPI struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	Deleting  bool      `json:"deleting,omitempty"`
	// Damage says why there is no record.
	Damage string              `json:"damage,omitempty"`
	Record *clusterspec.Record `json:"record,omitempty"`
}

// RecordCluster returns the record of a cluster.
func RecordCluster(c *fleet.Cluster) *Cluster {
	r := &Cluster{Namespace: c.Key.Namespace, Name: c.Key.Name, Deleting: c.Deleting()}
	if b := c.Built; b != nil {
		r.ClusterAPI = &ClusterAPI{Namespace: b.Namespace, Name: b.Name, UID: b.UID, Deleting: b.Deleting, Damage: redact.Message(b.Damage, maxMessage), Record: b.Record}
	}
	if c.Object == nil {
		return r
	}
	status := &c.Object.Status
	r.Ready, r.ManagementCluster = c.Ready(), cmp.Or(c.Object.Spec.ManagementCluster.Name, c.Key.Name)
	r.Labels, r.Annotations = c.Object.Labels, recordedAnnotations(c.Object)
	if status.FailureMessage != nil {
		r.Failure = redact.Message(*status.FailureMessage, maxMessage)
	}
	for _, c := range status.Conditions {
		r.Conditions = append(r.Conditions, Condition{c.Type, c.Status, c.Reason, redact.Message(c.Message, maxMessage)})
	}
	r.Groups = groupsOf(c.Record(), status.MachineGroups)
	return r
}

// groupsOf lists the groups that the status counts, and then those that only the record has.
func groupsOf(record *clusterspec.Record, statuses []anywhere.MachineGroupStatus) (groups []Group) {
	counted := map[string]bool{}
	for _, s := range statuses {
		group := Group{Name: s.Name, Version: s.Version, Replicas: s.Replicas, Ready: s.Ready, UpToDate: s.UpToDate}
		if recorded := record.Group(s.Name); recorded != nil {
			group.Token = recorded.Token
		}
		groups, counted[s.Name] = append(groups, group), true
	}
	if record != nil {
		for _, g := range record.Groups {
			if !counted[g.Name] && !g.Removed {
				groups = append(groups, Group{Name: g.Name, Token: g.Token, Version: g.Version})
			}
		}
	}
	return groups
}

// Object returns the cluster that a record describes. Of its Cluster's spec it has only the management cluster.
func (r *Cluster) Object() *fleet.Cluster {
	c := &fleet.Cluster{Key: types.NamespacedName{Namespace: r.Namespace, Name: r.Name}}
	if b := r.ClusterAPI; b != nil {
		c.Built = &fleet.Built{
			NamespacedName: types.NamespacedName{Namespace: b.Namespace, Name: b.Name},
			UID:            b.UID, Deleting: b.Deleting, Damage: b.Damage, Record: b.Record,
		}
		if b.Record != nil && b.Record.Spec == nil {
			c.Built.Record, c.Built.Damage = nil, "its record on the status branch has no spec; revert the commit that changed it"
		}
	}
	if r.Fate != "" {
		return c
	}
	c.Object = &anywhere.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name, Labels: r.Labels, Annotations: r.Annotations}}
	c.Object.Spec.ManagementCluster.Name = r.ManagementCluster
	if r.Deleting {
		c.Object.DeletionTimestamp = &metav1.Time{}
	}
	return c
}

// unobservedFate judges a cluster whose Cluster API Cluster is gone by its last record alone.
func (r *Cluster) unobservedFate() Fate {
	if c := r.Object(); r.Fate == Retired || !c.Running() || c.Condemned() && c.Built.Deleting {
		return Retired
	}
	return Missing
}

// readClusters adds the recorded clusters to a fleet, and the catalogues that they were built from.
func readClusters(branch fs.FS, f *fleet.Fleet) error {
	f.Clusters, f.Catalogs = map[types.NamespacedName]*fleet.Cluster{}, map[types.NamespacedName]*metalsync.VersionCatalog{}
	return each(branch, nil, func(r *Cluster) {
		c := r.Object()
		if r.Fate == Missing && c.Built != nil {
			f.AbsentClusters = append(f.AbsentClusters, c)
		}
		// A forgotten cluster's Cluster API objects are still there.
		if r.Fate == "" || r.Fate == Forgotten && c.Built != nil && f.Clusters[c.Key] == nil {
			f.Clusters[c.Key] = c
		}
		if r.Fate == "" && c.Record() != nil {
			if catalog := clusterspec.One[*metalsync.VersionCatalog](c.Record().Spec); catalog != nil {
				f.Catalogs[fleet.KeyOf(catalog)] = catalog
			}
		}
	}, clustersDir, clusterTombstonesDir)
}

// AbsentClusters returns the clusters that any sync has recorded as running and that the live fleet lacks.
func AbsentClusters(branch fs.FS, live fleet.Fleet) ([]*fleet.Cluster, error) {
	var absent []*fleet.Cluster
	isBuilt := func(name string) bool {
		c := live.Clusters[keyOf(name)]
		return c != nil && c.Built != nil
	}
	err := each(branch, isBuilt, func(r *Cluster) {
		if c := r.Object(); r.unobservedFate() != Retired && live.Standing(c) == nil {
			absent = append(absent, c)
		}
	}, clustersDir, clusterTombstonesDir)
	return absent, err
}

package clusterspec

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

// RecordAnnotation holds a cluster's Record, on its Cluster API Cluster. There it lives
// exactly as long as the machines do, and neither Git nor `kubectl replace` reaches it.
const RecordAnnotation = "metalsync.io/record"

const recordVersion = 1

// Record is what has been accepted for a cluster. The controller writes it before it
// touches a machine, and then only works towards it. It is a stored format, and holds no secret.
type Record struct {
	// Guarded is true once Git has managed the cluster. From then on destructive changes need consent.
	Guarded bool `json:"guarded,omitempty"`
	// Running is true once the control plane has come up.
	Running bool          `json:"running,omitempty"`
	Groups  []GroupRecord `json:"groups"`
	// Spec is a Redacted one. Inputs are kept rather than a digest of the output, so that
	// old and new are always built by one program, and upgrading it shows as no change.
	Spec *Spec `json:"spec"`
}

// GroupRecord is one group of like machines: the control plane, etcd, or a machine deployment.
type GroupRecord struct {
	Name string `json:"name"`
	// Token is what consent names. Each destructive change renews it.
	Token string `json:"token"`
	// Revision rises with each change that replaces or upgrades the machines.
	Revision int `json:"revision"`
	// Version is the full Kubernetes version.
	Version string `json:"version,omitempty"`
	// Min and Max bound the number of machines. They differ under an autoscaler.
	Min int32 `json:"min"`
	Max int32 `json:"max"`
	// Removed is true from when the group's removal is accepted until it is gone.
	Removed bool `json:"removed,omitempty"`
	// Found is true while the version and size are ones that were found live, and that no spec asked for.
	Found bool `json:"found,omitempty"`
	// Differs names the settings in which machines that were found are not what the spec gives. It holds until they roll.
	Differs []string `json:"differs,omitempty"`
	// Upgrading is true until an upgrade in place has reached every machine.
	Upgrading bool `json:"upgrading,omitempty"`
}

// Key returns the namespace and name of the Cluster that the record is about.
func (r *Record) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Spec.Cluster.Namespace, Name: r.Spec.Cluster.Name}
}

// Group returns the named group, or nil. A nil Record has none.
func (r *Record) Group(name string) *GroupRecord {
	if r == nil {
		return nil
	}
	for i := range r.Groups {
		if r.Groups[i].Name == name {
			return &r.Groups[i]
		}
	}
	return nil
}

type storedRecord struct {
	FormatVersion int `json:"formatVersion"`
	*Record
}

// Annotation returns the value of RecordAnnotation.
func (r *Record) Annotation() (string, error) {
	data, err := json.Marshal(storedRecord{recordVersion, r})
	return string(data), err
}

// RecordOf returns the record on a Cluster API Cluster, or nil if it has none.
func RecordOf(o metav1.Object) (*Record, error) {
	value, ok := o.GetAnnotations()[RecordAnnotation]
	if !ok {
		return nil, nil
	}
	stored := storedRecord{Record: &Record{}}
	err := json.Unmarshal([]byte(value), &stored)
	switch {
	case stored.FormatVersion > recordVersion:
		return nil, fmt.Errorf("annotation %s of Cluster API Cluster %s/%s has formatVersion %d, and this metalsync reads %d: upgrade metalsync",
			RecordAnnotation, o.GetNamespace(), o.GetName(), stored.FormatVersion, recordVersion)
	case err == nil && stored.Spec == nil:
		err = errors.New("it has no spec")
	}
	if err != nil {
		return nil, fmt.Errorf("annotation %s of Cluster API Cluster %s/%s is damaged: %w; remove it, and the cluster is adopted as it runs",
			RecordAnnotation, o.GetNamespace(), o.GetName(), err)
	}
	return stored.Record, nil
}

type storedSpec struct {
	Objects  []json.RawMessage            `json:"objects"`
	Releases map[string]metalsync.Release `json:"releases"`
}

// MarshalJSON writes the objects as a user would, the Cluster first.
func (s *Spec) MarshalJSON() ([]byte, error) {
	stored := storedSpec{Releases: s.Base}
	for _, o := range append([]Object{s.Cluster}, s.Configs...) {
		fields := fieldsOf(o)
		delete(fields, "status")
		data, err := json.Marshal(fields)
		if err != nil {
			return nil, err
		}
		stored.Objects = append(stored.Objects, data)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (s *Spec) UnmarshalJSON(data []byte) error {
	var stored storedSpec
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*s = Spec{Base: stored.Releases}
	for _, raw := range stored.Objects {
		var header metav1.TypeMeta
		if err := json.Unmarshal(raw, &header); err != nil {
			return err
		}
		o := New(header.Kind)
		if o == nil {
			return fmt.Errorf("kind %q does not describe a cluster", header.Kind)
		}
		if err := json.Unmarshal(raw, o); err != nil {
			return err
		}
		if cluster, ok := o.(*anywhere.Cluster); ok {
			s.Cluster = cluster
		} else {
			s.Configs = append(s.Configs, o)
		}
	}
	if s.Cluster == nil {
		return errors.New("there is no Cluster among the objects")
	}
	return nil
}

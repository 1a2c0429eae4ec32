package cluster

import (
	"context"
	"errors"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/metalsync/metalsync/internal/addons"
	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// advanceGroups makes, repairs, grows and rolls the groups. One that fails does not hold up its peers.
func (r *reconciler) advanceGroups(ctx context.Context, s *scope) error {
	if !s.target.writable {
		return nil
	}
	if s.target.spec != nil {
		if err := r.visits.installer.EnsureIAMCA(ctx, addons.Target{Spec: s.target.spec, Management: r.client, Owner: s.asOwner()}); err != nil {
			return err
		}
	}
	var errs []error
	for i := range s.target.Groups {
		group := &s.target.Groups[i]
		if record := s.record.Group(group.Name); record != nil && !record.Removed && !record.Found {
			errs = append(errs, r.advanceGroup(ctx, s, group, record))
		}
	}
	if err := errors.Join(errs...); err != nil || !s.settled(etcdGroup) {
		return err
	}
	return r.pauseForEtcd(ctx, s, false)
}

func (r *reconciler) advanceGroup(ctx context.Context, s *scope, group *capi.Group, record *clusterspec.GroupRecord) (err error) {
	live, exists := s.live[group.Name]
	switch {
	case exists && live.GetDeletionTimestamp() != nil:
		return nil
	case exists && reached(live, record):
		err = r.maintain(ctx, s, group, record)
	case !s.mayAdvance(group.Role):
		return nil
	case exists:
		err = r.roll(ctx, s, group, record)
	default:
		err = r.createGroup(ctx, s, group, record)
	}
	if err != nil || group.HealthCheck == nil {
		return err
	}
	return r.ensure(ctx, s, group.HealthCheck)
}

func reached(live capi.Live, record *clusterspec.GroupRecord) bool {
	revision, _ := live.Reached()
	return revision >= record.Revision
}

// settled reports whether etcd or the control plane serves at its recorded revision. A group that the cluster lacks does.
func (s *scope) settled(name string) bool {
	record := s.record.Group(name)
	live, exists := s.live[name]
	return record == nil || exists && reached(live, record) && live.Settled()
}

// mayAdvance keeps the order etcd, control plane, workers. A cluster that has never run is made all at once.
func (s *scope) mayAdvance(role provider.Role) bool {
	switch {
	case !s.record.Running || role == provider.Etcd:
		return true
	case role == provider.ControlPlane:
		return s.settled(etcdGroup)
	default:
		return s.settled(etcdGroup) && s.settled(controlPlaneGroup)
	}
}

// maintain repairs and grows a group that is at its revision. Nothing here replaces a machine.
func (r *reconciler) maintain(ctx context.Context, s *scope, group *capi.Group, record *clusterspec.GroupRecord) error {
	live := s.live[group.Name]
	if err := r.repairTemplates(ctx, s, group, live); err != nil {
		return err
	}
	if err := r.apply(ctx, live.Unstructured, live.Pinned(group)); err != nil {
		return err
	}
	if group.Role == provider.Etcd && live.Replicas() < record.Min {
		if err := r.pauseForEtcd(ctx, s, true); err != nil {
			return err
		}
	}
	return r.editOwner(ctx, live, func(l capi.Live) { l.Resize(max(l.Replicas(), record.Min), record, group.Autoscaled) })
}

// roll takes a group to its revision. The last write both starts the roll and says so, so that it happens once.
func (r *reconciler) roll(ctx context.Context, s *scope, group *capi.Group, record *clusterspec.GroupRecord) error {
	live := s.live[group.Name]
	machine, bootstrap, err := r.ensureTemplates(ctx, s, group, live)
	if err != nil {
		return err
	}
	// The strategy must be in place before the change that it governs.
	if err := r.apply(ctx, live.Unstructured, live.Pinned(group)); err != nil {
		return err
	}
	if group.Role == provider.Etcd {
		if err := r.pauseForEtcd(ctx, s, true); err != nil {
			return err
		}
	}
	return r.editOwner(ctx, live, func(l capi.Live) {
		l.Advance(group, machine, bootstrap)
		l.Resize(max(l.Replicas(), record.Min), record, group.Autoscaled)
		l.Mark(record.Revision, record.Token)
	})
}

func (r *reconciler) createGroup(ctx context.Context, s *scope, group *capi.Group, record *clusterspec.GroupRecord) error {
	owner := capi.Live{Unstructured: group.Owner.DeepCopy(), Role: group.Role}
	if why, err := r.obstacle(ctx, s, owner); err != nil || why != "" {
		s.obstacles[group.Name] = why
		return err
	}
	machine, bootstrap, err := r.ensureTemplates(ctx, s, group, owner)
	if err != nil {
		return err
	}
	owner.Advance(group, machine, bootstrap)
	owner.Resize(min(max(group.Count, record.Min), record.Max), record, group.Autoscaled)
	owner.Mark(record.Revision, record.Token)
	owner.Unstructured = owner.Pinned(group)
	if err := r.apply(ctx, nil, owner.Unstructured); err != nil {
		return err
	}
	s.live[group.Name] = owner
	return nil
}

// obstacle says why making an owner could cost a machine, or returns "".
func (r *reconciler) obstacle(ctx context.Context, s *scope, owner capi.Live) (string, error) {
	if live, err := r.getLike(ctx, owner.Unstructured); err != nil || live != nil {
		return describe(owner.Unstructured) + " exists and is not labelled as this cluster's; restore its label " + clusterv1.ClusterNameLabel, err
	}
	machines, err := s.listMachines(ctx, r.api)
	if slices.ContainsFunc(machines, func(m clusterv1.Machine) bool { return m.DeletionTimestamp == nil && owner.Owns(&m) }) {
		return describe(owner.Unstructured) + " is gone and has left Machines, which a new one might replace; restore it, or delete them", nil
	}
	return "", err
}

// pauseForEtcd keeps the control plane still while the addresses of external etcd change, so that it takes them all at once.
func (r *reconciler) pauseForEtcd(ctx context.Context, s *scope, pause bool) error {
	controlPlane, exists := s.live[controlPlaneGroup]
	if !exists {
		return nil
	}
	return r.editOwner(ctx, controlPlane, func(l capi.Live) { l.PauseForEtcd(pause) })
}

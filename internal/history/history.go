// Package history tells a machine's story from the commits of a status branch.
//
// It follows one file back from change to change, and decodes only that file's versions.
// Other records are read only where the machine takes another name.
package history

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
)

// Story is what is known of one machine.
type Story struct {
	// Events has the oldest first.
	Events []Event
	// Notes say what the story leaves out.
	Notes []string
}

// place is a record at one commit.
type place struct {
	commit *gitsync.Commit
	path   string
	record *inventory.Host
}

// version is a record as one commit wrote it.
type version struct {
	*inventory.Host
	time   time.Time
	commit string
	// approvals is the log of live approvals at that commit.
	approvals []v1alpha1.LiveApproval
}

// Tell returns the story of the machine that has the name, or had it last.
func Tell(ctx context.Context, tip *gitsync.Commit, name string) (*Story, error) {
	story := &Story{}
	at, err := locate(ctx, tip, name, story)
	var versions []version
	for err == nil && at != nil {
		var change *gitsync.FileChange
		if change, err = at.commit.LastChange(ctx, at.path, inventory.LeftAlone); err != nil {
			break
		}
		written := version{at.record, change.Time, change.Commit.Hash, liveApprovals(change.Commit)}
		if len(versions) == 0 {
			written.approvals = append(written.approvals, liveApprovals(tip)...)
		}
		versions = append(versions, written)
		if change.Shallow {
			story.Notes = append(story.Notes, "the clone is shallow, so the story may start earlier; run git fetch --unshallow")
		}
		at, err = previous(ctx, at, change)
	}
	if err != nil {
		return nil, err
	}
	slices.Reverse(versions)
	story.Events = events(versions)
	return story, nil
}

func liveApprovals(commit *gitsync.Commit) (all []v1alpha1.LiveApproval) {
	statuses, _ := inventory.Statuses(commit.Tree()) // One that was damaged for a while need not end the story.
	for _, status := range statuses {
		all = append(all, status.LiveApprovals...)
	}
	slices.SortFunc(all, func(a, b v1alpha1.LiveApproval) int { return a.Time.Compare(b.Time.Time) })
	return all
}

// previous returns the machine's record before a change, or nil if that was its first.
func previous(ctx context.Context, at *place, change *gitsync.FileChange) (*place, error) {
	if change.Parent == nil {
		return nil, nil
	}
	if same, err := firstOfMachine(change.Parent, at.record, at.path); same != nil || err != nil {
		return same, err
	}
	if _, err := inventory.ReadHost(change.Parent.Tree(), at.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return beforeDamage(ctx, at, change.Parent)
	}
	// It was renamed, moved or buried here, or came back from a tombstone.
	before, after, file := change.Parent.Tree(), change.Commit.Tree(), inventory.ParseFile(at.path)
	candidates := slices.DeleteFunc(inventory.HostFiles(before), func(path string) bool {
		was, _ := before.Hash(path)
		now, _ := after.Hash(path)
		other := inventory.ParseFile(path)
		return path == at.path || was == now && other.Name != file.Name && (!other.Tombstone || other.Sync == file.Sync)
	})
	if same, err := firstOfMachine(change.Parent, at.record, candidates...); same != nil || err != nil {
		return same, err
	}
	// Another sync may have dropped its record before this one wrote its own.
	statuses, _ := inventory.Statuses(before)
	var paths []string
	for sync := range statuses {
		if sync.String() != file.Sync {
			paths = append(paths, inventory.File{Sync: sync.String(), Namespace: file.Namespace, Name: file.Name}.HostPath())
		}
	}
	moved, err := lastRemoved(ctx, change.Parent, paths)
	if moved == nil || !sameMachine(moved.record, at.record) {
		return nil, err
	}
	return moved, nil
}

// beforeDamage passes over a version that does not decode.
func beforeDamage(ctx context.Context, at *place, damaged *gitsync.Commit) (*place, error) {
	change, err := damaged.LastChange(ctx, at.path, inventory.LeftAlone)
	if change == nil {
		return nil, err
	}
	return previous(ctx, at, change)
}

// firstOfMachine returns the first of the files that describes the machine. It passes over damaged ones.
func firstOfMachine(commit *gitsync.Commit, machine *inventory.Host, paths ...string) (*place, error) {
	for _, path := range paths {
		record, err := inventory.ReadHost(commit.Tree(), path)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err == nil && sameMachine(record, machine) {
			return &place{commit, path, record}, nil
		}
	}
	return nil, nil
}

func sameMachine(a, b *inventory.Host) bool {
	sameName := a.Namespace == b.Namespace && a.Name == b.Name
	unknown := len(fleet.Identities(&a.Spec)) == 0 || len(fleet.Identities(&b.Spec)) == 0
	return fleet.SameMachine(&a.Spec, &b.Spec) || sameName && (unknown || fleet.Succeeds(a.Object(), b.Object()) || fleet.Succeeds(b.Object(), a.Object()))
}

// lastRemoved returns the last version of whichever of the files was removed most recently, or nil.
func lastRemoved(ctx context.Context, from *gitsync.Commit, paths []string) (*place, error) {
	var last *place
	var when time.Time
	for _, path := range paths {
		change, err := from.LastChange(ctx, path, inventory.LeftAlone)
		if err != nil {
			return nil, err
		}
		if change == nil || change.Parent == nil || change.Time.Before(when) {
			continue
		}
		if record, err := inventory.ReadHost(change.Parent.Tree(), path); err == nil {
			last, when = &place{change.Parent, path, record}, change.Time
		}
	}
	return last, nil
}

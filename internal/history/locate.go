package history

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/redact"
)

// query is a name as a person gave it.
type query struct{ namespace, name string }

func (q query) in(namespaces ...string) bool {
	return q.namespace == "" || slices.Contains(namespaces, q.namespace)
}

// locate returns the newest record of the machine. A present name beats a past one.
func locate(ctx context.Context, tip *gitsync.Commit, name string, story *Story) (*place, error) {
	q := query{name: strings.ToLower(strings.TrimSpace(name))}
	if namespace, rest, qualified := strings.Cut(q.name, "/"); qualified {
		q = query{namespace, rest}
	}
	files := inventory.HostFiles(tip.Tree())
	live, buried := q.named(files)
	if len(live) == 0 || q.namespace == "" {
		for _, set := range inventory.SetFiles(tip.Tree()) {
			if host, ok := q.hostOfEntry(tip, set); ok {
				holders, _ := host.named(files)
				live = append(live, holders...)
			}
		}
	}
	slices.Sort(live)
	if live = slices.Compact(live); len(live) > 0 && len(buried) > 0 {
		story.Notes = append(story.Notes, "a machine that is gone had this name too; ask for "+strings.Join(handles(buried), " or "))
	} else if len(live) == 0 {
		live = buried
	}
	switch len(live) {
	case 0:
		return q.former(ctx, tip, files)
	case 1:
		record, err := inventory.ReadHost(tip.Tree(), live[0])
		return &place{tip, live[0], record}, err
	default:
		return nil, fmt.Errorf("%q could be %s; ask for one of those", name, redact.Sample(handles(live), 10, " or "))
	}
}

// handles returns a name for each record that fits no other: its path, without the ending.
func handles(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = strings.TrimSuffix(path, ".yaml")
	}
	return names
}

// named returns the records and the tombstones that have the name, or the record that it is the handle of.
func (q query) named(files []string) (live, buried []string) {
	for _, path := range files {
		switch file := inventory.ParseFile(path); {
		case path == q.namespace+"/"+q.name+".yaml":
			return []string{path}, nil
		case file.Name != q.name || !q.in(file.Namespace):
		case file.Tombstone:
			buried = append(buried, path)
		default:
			live = append(live, path)
		}
	}
	return live, buried
}

// hostOfEntry returns the host that a set's record gives the entry.
func (q query) hostOfEntry(commit *gitsync.Commit, path string) (query, bool) {
	if data, _ := commit.Tree().ReadFile(path); !bytes.Contains(bytes.ToLower(data), []byte(q.name)) {
		return query{}, false
	}
	set, err := inventory.ReadSet(commit.Tree(), path)
	if err != nil {
		return query{}, false
	}
	namespace := set.Object().HostNamespace()
	for hostname, status := range set.Hosts {
		if strings.EqualFold(hostname, q.name) && q.in(set.Namespace, namespace) && status.BmhRef != "" && status.BmhRef != "unassigned" {
			return query{namespace, status.BmhRef}, true
		}
	}
	return query{}, false
}

// former finds the machine that last had the name, and then that machine as it is now.
func (q query) former(ctx context.Context, tip *gitsync.Commit, files []string) (*place, error) {
	var paths []string
	for _, path := range files {
		if file := inventory.ParseFile(path); q.in(file.Namespace) {
			file.Name = q.name
			paths = append(paths, file.HostPath())
		}
	}
	slices.Sort(paths)
	was, err := lastRemoved(ctx, tip, slices.Compact(paths))
	if was == nil && err == nil {
		was, err = q.formerEntry(ctx, tip)
	}
	if was == nil && err == nil {
		was = q.claimedTombstone(tip, files)
	}
	if err != nil {
		return nil, err
	} else if was == nil {
		return nil, fmt.Errorf("the status branch knows no host or entry %q; run git fetch, or see `metalsync hosts --offline --gone`", q.name)
	}
	if now, err := firstOfMachine(tip, was.record, likely(tip, files, was.record)...); now != nil || err != nil {
		return now, err
	}
	return was, nil
}

// likely returns the files that have a machine's name or, failing that, mention its MAC or its BMC.
func likely(tip *gitsync.Commit, files []string, machine *inventory.Host) []string {
	live, buried := query{machine.Namespace, machine.Name}.named(files)
	if same, _ := firstOfMachine(tip, machine, append(live, buried...)...); same != nil {
		return []string{same.path}
	}
	return slices.DeleteFunc(slices.Clone(files), func(path string) bool {
		data, _ := tip.Tree().ReadFile(path)
		return !slices.ContainsFunc([]string{fleet.NormalMAC(machine.Spec.BootMACAddress), machine.Spec.BMC.Address}, func(id string) bool {
			return id != "" && bytes.Contains(bytes.ToLower(data), []byte(strings.ToLower(id)))
		})
	})
}

// formerEntry goes back through the sets' records until one gives the entry a host.
func (q query) formerEntry(ctx context.Context, tip *gitsync.Commit) (*place, error) {
	for _, path := range inventory.SetFiles(tip.Tree()) {
		for at := tip; at != nil; {
			if host, ok := q.hostOfEntry(at, path); ok {
				if live, _ := host.named(inventory.HostFiles(at.Tree())); len(live) > 0 {
					record, err := inventory.ReadHost(at.Tree(), live[0])
					return &place{at, live[0], record}, err
				}
			}
			change, err := at.LastChange(ctx, path, inventory.LeftAlone)
			if err != nil {
				return nil, err
			}
			if at = nil; change != nil {
				at = change.Parent
			}
		}
	}
	return nil, nil
}

// claimedTombstone finds a machine that left with its claim, and whose set has gone too.
func (q query) claimedTombstone(tip *gitsync.Commit, files []string) *place {
	for _, path := range files {
		if file := inventory.ParseFile(path); file.Tombstone && q.in(file.Namespace) {
			if record, err := inventory.ReadHost(tip.Tree(), path); err == nil && record.Claim != nil && strings.EqualFold(record.Claim.Hostname, q.name) {
				return &place{tip, path, record}
			}
		}
	}
	return nil
}

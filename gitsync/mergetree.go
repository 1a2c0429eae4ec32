package gitsync

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"
)

// version is one state of a file. The zero version is an absent file.
type version struct {
	mode filemode.FileMode
	hash plumbing.Hash
}

func (v version) exists() bool { return v != version{} }

// delta is what one side of a merge did to one file.
type delta struct{ from, to version }

// side has a delta for each file that differs from the merge base.
type side map[string]delta

// merger works out the files that a merge changes in the branch's tip.
type merger struct {
	builder
	ours, theirs side
	result       map[string]version
}

func mergeCommits(ctx context.Context, tip *Commit, head plumbing.Hash) (*Tree, error) {
	held := tip.tree.objects
	baseHash, err := held.mergeBase(ctx, plumbing.NewHash(tip.Hash), head)
	if err != nil {
		return nil, err
	}
	base, baseErr := held.commit(baseHash)
	theirs, theirErr := held.commit(head)
	if err := errors.Join(baseErr, theirErr); err != nil {
		return nil, err
	}
	m := merger{builder: builder{base: tip.tree, added: memory.NewStorage()}, ours: side{}, theirs: side{}, result: map[string]version{}}
	if err := errors.Join(m.diff(m.ours, "", base.TreeHash, tip.tree.root), m.diff(m.theirs, "", base.TreeHash, theirs.TreeHash)); err != nil {
		return nil, err
	}
	if err := m.combine(ctx); err != nil {
		return nil, err
	}
	root, err := m.build()
	if errors.Is(err, ErrInvalid) {
		return nil, errorf(ErrConflict, "the branches' files do not fit in one tree (%v)", err)
	} else if err != nil {
		return nil, err
	}
	return &Tree{objects: &objects{storage: m.added, below: held, maxFileSize: held.maxFileSize}, root: root}, nil
}

// diff adds to s the files that differ between two versions of the folder dir.
func (m *merger) diff(s side, dir string, from, to plumbing.Hash) error {
	if from == to {
		return nil
	}
	before, beforeErr := m.base.entries(from)
	after, afterErr := m.base.entries(to)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	added := slices.DeleteFunc(slices.Clone(after), func(e object.TreeEntry) bool { _, old := search(before, e.Name); return old })
	for _, e := range slices.Concat(before, added) {
		oldFile, oldFolder := fileOrFolder(before, e.Name)
		newFile, newFolder := fileOrFolder(after, e.Name)
		name := path.Join(dir, e.Name)
		if oldFile != newFile {
			s[name] = delta{oldFile, newFile}
		}
		if len(s) > maxEntries {
			return errorf(ErrTooLarge, "a branch changes more than %d files; split the change", maxEntries)
		}
		if err := m.diff(s, name, oldFolder, newFolder); err != nil {
			return err
		}
	}
	return nil
}

func fileOrFolder(entries []object.TreeEntry, name string) (version, plumbing.Hash) {
	e, _ := search(entries, name)
	if e.Mode == filemode.Dir {
		return version{}, e.Hash
	}
	return version{e.Mode, e.Hash}, plumbing.ZeroHash
}

// moves returns the new name of each file that s moved without changing it.
// Files with the same content cannot be told apart, and are left out.
func (s side) moves() map[string]string {
	gone, come := map[version][]string{}, map[version][]string{}
	for name, d := range s {
		if !d.to.exists() {
			gone[d.from] = append(gone[d.from], name)
		} else if !d.from.exists() {
			come[d.to] = append(come[d.to], name)
		}
	}
	moves := map[string]string{}
	for v, names := range gone {
		if len(names) == 1 && len(come[v]) == 1 && v.hash != emptyBlob {
			moves[names[0]] = come[v][0]
		}
	}
	return moves
}

var emptyBlob = plumbing.ComputeHash(plumbing.BlobObject, nil)

// combine fills the result.
func (m *merger) combine(ctx context.Context) error {
	for name, d := range m.theirs {
		m.result[name] = d.to
	}
	ourMoves, theirMoves := m.ours.moves(), m.theirs.moves()
	for _, name := range slices.Sorted(maps.Keys(m.theirs)) {
		ours, both := m.ours[name]
		theirs := m.theirs[name]
		var err error
		switch {
		case !both:
		case ourMoves[name] != theirMoves[name] && !ours.to.exists() && !theirs.to.exists():
			err = errorf(ErrConflict, "one branch moves %q and the other removes it or moves it elsewhere", name)
		case ours.to == theirs.to:
			delete(m.result, name)
		case ourMoves[name] != "" && !m.theirs[ourMoves[name]].to.exists():
			delete(m.result, name)
			m.result[ourMoves[name]] = theirs.to
		case theirMoves[name] != "" && !m.ours[theirMoves[name]].to.exists():
			m.result[theirMoves[name]] = ours.to
		default:
			m.result[name], err = m.mergeFile(name, ours.from, ours.to, theirs.to)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// build applies the result to the tip, and returns the new root.
func (m *merger) build() (plumbing.Hash, error) {
	root := &pathEdit{}
	// In reverse, the files of a folder go before a file takes the folder's name.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(m.result))) {
		edit, err := root.at(name)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		v := m.result[name]
		edit.stored, edit.write, edit.remove = v, v.exists(), !v.exists()
	}
	return m.tree(m.base.root, root)
}

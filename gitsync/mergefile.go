package gitsync

import (
	"bytes"
	"slices"
	"strings"

	"github.com/epiclabs-io/diff3"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// maxMergeLines bounds a line merge, whose time is quadratic at worst.
const maxMergeLines = 50_000

// mergeFile merges a file that both sides changed.
func (m *merger) mergeFile(name string, base, ours, theirs version) (version, error) {
	switch {
	case !base.exists():
		return base, errorf(ErrConflict, "both branches add %q", name)
	case !ours.exists() || !theirs.exists():
		return base, errorf(ErrConflict, "one branch changes %q and the other removes or moves it", name)
	}
	var lines [3][]string
	for i, v := range []version{ours, base, theirs} {
		if v.mode != filemode.Regular && v.mode != filemode.Executable {
			return base, errorf(ErrConflict, "both branches change %q, which is not a plain file", name)
		}
		content, err := m.base.objects.blob(v.hash)
		if err != nil {
			return base, err
		}
		if bytes.IndexByte(content, 0) >= 0 || bytes.Count(content, []byte("\n")) > maxMergeLines {
			return base, errorf(ErrConflict, "both branches change %q, which is binary or has more than %d lines", name, maxMergeLines)
		}
		lines[i] = slices.Collect(strings.Lines(string(content)))
	}
	merged, clean := mergeLines(lines[0], lines[1], lines[2])
	if !clean {
		return base, errorf(ErrConflict, "both branches change the same part of %q", name)
	}
	mode := ours.mode
	if mode == base.mode {
		mode = theirs.mode
	}
	entry, err := m.file(name, object.TreeEntry{Mode: mode}, []byte(strings.Join(merged, "")))
	return version{entry.Mode, entry.Hash}, err
}

// mergeLines merges changes that have a landmark between them: a line that no
// version repeats. A fleet's files repeat most lines, and a merge that matched
// those one by one could move an edit to the neighbouring host.
func mergeLines(ours, base, theirs []string) (merged []string, clean bool) {
	repeated := map[string]bool{}
	for _, lines := range [][]string{ours, base, theirs} {
		seen := map[string]bool{}
		for _, line := range lines {
			repeated[line], seen[line] = repeated[line] || seen[line], true
		}
	}
	options := diff3.MergeOptions{Algorithm: diff3.DiffAlgorithmMyers, ExcludeFalseConflicts: true}
	for _, block := range diff3.Diff3MergeWithOptions(pieces(ours, repeated), pieces(base, repeated), pieces(theirs, repeated), options) {
		if block.Conflict != nil {
			return nil, false
		}
		for _, p := range block.Ok {
			merged = append(merged, p.text)
		}
	}
	return merged, true
}

// piece is a landmark, or all the repeated lines that follow one. No two in a file are equal.
type piece struct{ after, text string }

func pieces(lines []string, repeated map[string]bool) []piece {
	var all []piece
	for landmark := ""; len(lines) > 0; {
		n := slices.IndexFunc(lines, func(line string) bool { return !repeated[line] })
		switch n {
		case 0:
			landmark, lines = lines[0], lines[1:]
			all = append(all, piece{text: landmark})
		case -1:
			return append(all, piece{landmark, strings.Join(lines, "")})
		default:
			all, lines = append(all, piece{landmark, strings.Join(lines[:n], "")}), lines[n:]
		}
	}
	return all
}

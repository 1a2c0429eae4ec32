package inventory

import (
	"maps"
	"slices"
	"strings"
)

const (
	listingTitle = "\n\nFiles changed:\n"
	// maxListed bounds a commit's message.
	maxListed = 100
)

// Describe adds the edit's paths to the first paragraphs of a commit message, unless they are many. A reader
// who follows one record can then pass over the commit without opening a folder as large as the fleet.
func (e Edit) Describe(message string) string {
	paths := slices.Concat(slices.Collect(maps.Keys(e.Write)), e.Remove)
	subject, body, _ := strings.Cut(message, "\n\n")
	if len(paths) == 0 || len(paths) > maxListed {
		return message
	}
	slices.Sort(paths)
	return subject + listingTitle + strings.Join(paths, "\n") + "\n\n" + body
}

// LeftAlone reports whether a commit's message shows that it did not change the file.
func LeftAlone(message, path string) bool {
	_, rest, listed := strings.Cut(message, listingTitle)
	listing, rest, _ := strings.Cut(rest, "\n\n")
	if !listed || strings.Contains(rest, listingTitle) {
		return false // Two listings come of a squash.
	}
	return !slices.ContainsFunc(strings.Split(listing, "\n"), func(changed string) bool {
		return changed == path || strings.HasPrefix(path, changed+"/")
	})
}

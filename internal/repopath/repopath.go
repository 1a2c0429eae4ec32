// Package repopath cleans and compares folders of a repository.
package repopath

import (
	"path"
	"strings"
)

// Clean turns a path as people write it ("./clusters/lab/", "/", "") into an fs.FS path.
func Clean(dir string) string {
	return path.Clean(strings.TrimLeft(dir, "/"))
}

// Holds reports whether a clean path is the folder dir, or is inside it.
func Holds(dir, name string) bool {
	return dir == "." || strings.HasPrefix(name+"/", dir+"/")
}

// Overlap reports whether one of two clean paths holds the other.
func Overlap(a, b string) bool {
	return Holds(a, b) || Holds(b, a)
}

// Package workdir opens a path from the command line as a tree that can be rendered.
package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Tree is the files that a path may refer to.
type Tree struct {
	// FS has the files under Root. A link that leaves Root, or is absolute, is an error.
	FS fs.FS
	// Root is the enclosing Git work tree or, outside Git, the root of the file system.
	Root string
	// Path is the opened file or folder in FS.
	Path string

	root *os.Root
}

// Open opens the tree around path, which must exist.
func Open(path string) (Tree, error) {
	resolved, err := resolve(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Tree{}, fmt.Errorf("%s does not exist; give a file or folder", path)
	} else if err != nil {
		return Tree{}, fmt.Errorf("opening %s: %w", path, err)
	}
	// A link in a work tree must not lead out of it, or the path would render here and not in a sync.
	dir := findRoot(resolved)
	if info, err := os.Lstat(filepath.Clean(path)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if parent, err := resolve(filepath.Dir(filepath.Clean(path))); err == nil && isWorkTree(findRoot(parent)) {
			dir = findRoot(parent)
		}
	}
	relative, err := filepath.Rel(dir, resolved)
	if err != nil || !filepath.IsLocal(relative) {
		return Tree{}, fmt.Errorf("%s is a link that leaves the repository %s; give its target instead", path, dir)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Tree{}, err
	}
	return Tree{FS: root.FS(), Root: dir, Path: filepath.ToSlash(relative), root: root}, nil
}

// resolve makes path absolute and free of links.
func resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		cwd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// Not filepath.Abs: it would apply ".." before following a link in the working directory.
		path = cwd + string(filepath.Separator) + path
	}
	return filepath.EvalSymlinks(path)
}

func findRoot(dir string) string {
	for !isWorkTree(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

func isWorkTree(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git")) // In a linked work tree it is a file.
	return err == nil
}

// Display turns a name in FS into a path that opens from the working directory.
func (t Tree) Display(name string) string {
	absolute := filepath.Join(t.Root, filepath.FromSlash(name))
	cwd, err := resolve(".")
	if err != nil {
		return absolute
	}
	if relative, err := filepath.Rel(cwd, absolute); err == nil && len(relative) < len(absolute) {
		return relative
	}
	return absolute
}

// Close releases the tree.
func (t Tree) Close() error {
	return t.root.Close()
}

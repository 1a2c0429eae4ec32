package adopt

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const kustomizationFile = "kustomization.yaml"

type kustomization struct {
	APIVersion string   `yaml:"apiVersion"`
	Kind       string   `yaml:"kind"`
	Namespace  string   `yaml:"namespace,omitempty"`
	Resources  []string `yaml:"resources"`
}

// pathOf returns an object's file. No object's name holds an underscore, so one settles each clash.
func (im *importer) pathOf(o object) string {
	file := o.GetName() + ".yaml"
	if strings.HasPrefix(file, "kustomization.") {
		file = "_" + file
	}
	switch {
	case o.set != nil:
		return path.Join(o.id.Namespace, "sets", file)
	case o.host == nil:
		return path.Join(o.id.Namespace, "servers", file)
	}
	// Some file systems ignore case.
	group := strings.ToLower(o.GetLabels()[im.GroupBy])
	if strings.HasSuffix(group, ".yaml") || strings.HasPrefix(group, "kustomization") {
		group += "_"
	}
	return path.Join(o.id.Namespace, "hosts", group, file)
}

// layOut writes the documents, and a kustomization for each folder above them.
func layOut(documents map[string]document) (map[string][]byte, error) {
	values, members := map[string]any{}, map[string]map[string]bool{}
	for name, doc := range documents {
		values[name] = doc
		for ; name != "."; name = path.Dir(name) {
			if members[path.Dir(name)] == nil {
				members[path.Dir(name)] = map[string]bool{}
			}
			members[path.Dir(name)][path.Base(name)] = true
		}
	}
	for folder, names := range members {
		k := kustomization{APIVersion: "kustomize.config.k8s.io/v1beta1", Kind: "Kustomization", Resources: slices.Sorted(maps.Keys(names))}
		if folder != "." && path.Dir(folder) == "." {
			k.Namespace = folder
		}
		values[path.Join(folder, kustomizationFile)] = k
	}
	files := make(map[string][]byte, len(values))
	for name, value := range values {
		var text bytes.Buffer
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(value), encoder.Close()); err != nil {
			return nil, fmt.Errorf("writing %s: %w", name, err)
		}
		files[name] = text.Bytes()
	}
	return files, nil
}

// Vacant fails unless dir is absent or an empty folder.
func Vacant(dir string) error {
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil || !info.IsDir() || len(entries) > 0 || filepath.Clean(dir) == "." {
		return fmt.Errorf("%s is in use, and nothing is overwritten; name a new folder", dir)
	}
	return nil
}

// Write creates dir with all of the files, or with none.
func (t *Tree) Write(dir string) error {
	dir = filepath.Clean(dir)
	if err := Vacant(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".import-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root := filepath.Join(scratch, "tree")
	for name, content := range t.Files {
		name = filepath.Join(root, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, content, 0o644); err != nil {
			return err
		}
	}
	if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(root, dir)
}

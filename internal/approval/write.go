package approval

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"go.yaml.in/yaml/v3"
)

// Encode returns the content of an approval file.
func Encode(entries []Entry) ([]byte, error) {
	return encode(document[Entry]{FormatVersion: formatVersion, Approvals: entries})
}

func encode(documents ...any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// Write puts one or more entries into a file of their own, atomically, and returns
// its name. The name depends only on the entries, so two changes never share one.
func Write(root *os.Root, syncPath string, entries []Entry) (string, error) {
	entries = slices.Compact(slices.SortedFunc(slices.Values(entries), Compare))
	data, err := Encode(entries)
	if err != nil {
		return "", err
	}
	if err := root.MkdirAll(Dir(syncPath), 0o777); err != nil {
		return "", err
	}
	sum := sha256.Sum256(data)
	name := path.Join(Dir(syncPath), fmt.Sprintf("%s-%x.yaml", title(entries), sum[:4]))
	return name, renameio.WriteFile(name, data, 0o666, renameio.WithRoot(root))
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9.-]+`)

func title(entries []Entry) string {
	var words []string
	for _, action := range actions {
		if slices.ContainsFunc(entries, func(e Entry) bool { return e.Action == action }) {
			words = append(words, string(action))
		}
	}
	machines := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Action == Prune })
	subject := fmt.Sprintf("%d-machines", len(machines))
	if len(machines) < 2 {
		subject = unsafeInName.ReplaceAllString(path.Base(append(machines, entries...)[0].Machine), "-")
	}
	return strings.Join(words, "-") + "-" + subject[:min(len(subject), 63)]
}

// Remove takes entries out of every file that has them, keeping comments, and deletes
// the files that are left with none. It returns the names of the files that it touched.
func Remove(root *os.Root, syncPath string, entries []Entry) ([]string, error) {
	unwanted := map[Entry]bool{}
	for _, entry := range entries {
		unwanted[entry] = true
	}
	names, err := files(root.FS(), syncPath)
	if err != nil {
		return nil, err
	}
	var touched []string
	for _, name := range names {
		held, problems := ReadFile(root.FS(), name)
		kept := slices.DeleteFunc(slices.Clone(held), func(e Entry) bool { return unwanted[e] })
		switch {
		case len(problems) > 0 || len(kept) == len(held):
			continue
		case len(kept) == 0:
			err = root.Remove(name)
		default:
			err = rewrite(root, name, unwanted)
		}
		if err != nil {
			return touched, fmt.Errorf("removing approvals from %s: %w", name, err)
		}
		touched = append(touched, name)
	}
	return touched, nil
}

func rewrite(root *os.Root, name string, unwanted map[Entry]bool) error {
	data, err := root.ReadFile(name)
	if err != nil {
		return err
	}
	var documents []any
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		// The only list in a document is that of its approvals.
		for _, list := range document.Content[0].Content {
			list.Content = slices.DeleteFunc(list.Content, func(node *yaml.Node) bool {
				entry, _ := decodeEntry(node)
				return unwanted[entry]
			})
		}
		documents = append(documents, document)
	}
	if data, err = encode(documents...); err != nil {
		return err
	}
	if _, problems := decode(name, data); len(problems) > 0 {
		return errors.New("other entries refer to them through YAML anchors; edit the file by hand")
	}
	return renameio.WriteFile(name, data, 0o666, renameio.WithRoot(root))
}

// Package cloudinit builds the two documents that a machine reads at its first boot.
package cloudinit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// Document is user data or network data, not yet written out.
type Document struct {
	header string
	body   any
}

// YAML returns the document as cloud-init reads it.
func (d Document) YAML() ([]byte, error) {
	body, err := yaml.Marshal(d.body)
	return append([]byte(d.header), body...), err
}

// Digest identifies the document's values, at a small part of the cost of YAML.
// It is as secret as the document. Digests are stored, so a new field in a
// document needs the JSON option omitempty.
func (d Document) Digest() string {
	values, _ := json.Marshal(d.body) // A body holds only strings, numbers and booleans.
	sum := sha256.Sum256(values)
	return hex.EncodeToString(sum[:16])
}

// text is a string that is always quoted. cloud-init reads YAML 1.1, in which
// plain words such as no, = and 1:30 are not strings.
type text string

func (t text) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(t)}, nil
}

func texts(list []string) []text {
	var out []text
	for _, s := range list {
		out = append(out, text(s))
	}
	return out
}

package capi

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/capi/provider"
)

const (
	// longestFile is Cluster API's limit on a file's content.
	longestFile = 10240
	contentKey  = "content"
)

// Cluster API pastes text into a YAML document, which cloud-init first runs through Jinja.
var (
	unsafeInBlock = regexp.MustCompile(`\{[{%#]|^\s|[^\t\n -~]`)
	plainScalar   = regexp.MustCompile(`^\w([\w +/=@.-]*[\w+/=])?$`)
)

// scalar returns text as it must be written for a machine to read it back unchanged.
func (m members) scalar(text string) string {
	var read any
	if m.bottlerocket() || plainScalar.MatchString(text) && yaml.Unmarshal([]byte(text), &read) == nil && read == text {
		return text
	}
	return strings.ReplaceAll(strconv.QuoteToASCII(text), "{", `\x7b`)
}

// file returns a file that reaches the machine as it is, whatever its content and length.
func (b *builder) file(path, permissions, content string) bootstrapv1.File {
	file := bootstrapv1.File{Path: path, Owner: "root:root", Permissions: permissions, Content: content}
	if unsafeInBlock.MatchString(content) {
		file.Encoding, file.Content = bootstrapv1.Base64, base64.StdEncoding.EncodeToString([]byte(content))
	}
	if long := file.Content; len(long) > longestFile {
		file.Content = ""
		file.ContentFrom = b.secret("file", long, nil, func(map[provider.SecretKey][]byte) (string, error) { return long, nil })
	}
	return file
}

// secret keeps a file's content in a Secret. Its name has a digest of public, which is all that the
// content is made from but passwords. So a change shows in the machines' configuration, and replaces them.
func (b *builder) secret(purpose, public string, from []provider.SecretKey, content func(map[provider.SecretKey][]byte) (string, error)) bootstrapv1.FileSource {
	name := fmt.Sprintf("%s-%s-%.5x", b.name, purpose, sha256.Sum256([]byte(public)))
	if !slices.ContainsFunc(b.out.Secrets, func(s provider.Secret) bool { return s.Name == name }) {
		b.out.Secrets = append(b.out.Secrets, provider.Secret{Name: name, From: from,
			Data: func(values map[provider.SecretKey][]byte) (map[string][]byte, error) {
				text, err := content(values)
				return map[string][]byte{contentKey: []byte(text)}, err
			},
		})
	}
	return bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: name, Key: contentKey}}
}

func secretFile(path, permissions string, source bootstrapv1.FileSource) bootstrapv1.File {
	return bootstrapv1.File{Path: path, Owner: "root:root", Permissions: permissions, ContentFrom: source}
}

func (b *builder) yaml(value any) string {
	fields := b.fields(value)
	delete(fields, "status")
	data, err := yaml.Marshal(fields)
	b.check(err)
	return string(data)
}

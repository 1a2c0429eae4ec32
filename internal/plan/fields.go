package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/metalsync/metalsync/internal/redact"
)

// differ collects the fields in which two decoded objects differ.
type differ struct {
	// secret is true for a Secret, and cluster for the kinds that describe clusters.
	secret, cluster bool
	fields          []Field
}

// compare descends to single values and lists of them. Null counts as absent.
func (d *differ) compare(path string, was, now any) {
	if reflect.DeepEqual(was, now) {
		return
	}
	wasParts, nowParts := parts(was), parts(now)
	if wasParts == nil && nowParts == nil {
		d.add(path, was, now)
		return
	}
	// A value that becomes a mapping, or the reverse, is one field going and others coming.
	if wasParts == nil && !isEmpty(was) {
		d.add(path, was, nil)
	}
	both := map[string]any{}
	maps.Copy(both, wasParts)
	maps.Copy(both, nowParts)
	for step := range both {
		d.compare(path+step, wasParts[step], nowParts[step])
	}
	if nowParts == nil && !isEmpty(now) {
		d.add(path, nil, now)
	}
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func pathStep(key string) string {
	if plainKey.MatchString(key) {
		return "." + key
	}
	return "[" + strconv.Quote(key) + "]"
}

// parts returns the members of a mapping, or of a list with mappings or lists in it, by their step in a path.
func parts(value any) map[string]any {
	members := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			members[pathStep(key)] = member
		}
	case []any:
		if slices.ContainsFunc(value, func(member any) bool { return length(member) > 0 }) {
			for i, member := range value {
				members[fmt.Sprintf("[%d]", i)] = member
			}
		}
	}
	if len(members) == 0 {
		return nil
	}
	return members
}

// length returns the size of a mapping or list, and -1 for anything else.
func length(value any) int {
	switch value := value.(type) {
	case map[string]any:
		return len(value)
	case []any:
		return len(value)
	default:
		return -1
	}
}

func isEmpty(value any) bool {
	return value == nil || length(value) == 0
}

// The fields of a cluster's objects that may hold a secret, and those that are addresses with or without a scheme.
var (
	clusterSecrets = regexp.MustCompile(`(?i)\.(licenseToken|helmValues|apiServerExtraArgs|environment|command|on-?failure|on-?timeout)($|[.[])|^spec\.packages.*\.env\b|last-applied-configuration`)
	addressFields  = regexp.MustCompile(`(?i)^spec\.(bmc\.address|proxyConfiguration\.https?Proxy)$`)
)

func (d *differ) add(path string, was, now any) {
	path = strings.TrimPrefix(path, ".")
	// Annotations can repeat a Secret's values, as kubectl's last-applied-configuration does.
	hidden := d.secret && path != "type" && path != "immutable" && !strings.HasPrefix(path, "metadata.labels")
	hidden = hidden || d.cluster && clusterSecrets.MatchString(path)
	show := func(value any) string {
		switch {
		case value == nil:
			return ""
		case hidden:
			return redact.Mask
		}
		if address, ok := value.(string); ok && addressFields.MatchString(path) {
			value = redact.Address(address)
		}
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(withoutCredentials(value)) // It was decoded from JSON.
		return strings.TrimSpace(text.String())
	}
	d.fields = append(d.fields, Field{Path: redact.URLs(path), Old: show(was), New: show(now)})
}

func withoutCredentials(value any) any {
	switch value := value.(type) {
	case string:
		return redact.URLs(value)
	case []any:
		clean := make([]any, len(value))
		for i, member := range value {
			clean[i] = withoutCredentials(member)
		}
		return clean
	default:
		return value
	}
}

package check

import (
	"slices"
	"strconv"
	"strings"
)

// fieldPath leads to a field through keys and list indexes.
type fieldPath []string

func spec(keys ...string) fieldPath {
	return append(fieldPath{"spec"}, keys...)
}

func (p fieldPath) child(keys ...string) fieldPath {
	return slices.Concat(p, keys)
}

func (p fieldPath) String() string {
	return strings.Join(p, ".")
}

// valueAt returns the value at p, and whether the field is present.
func valueAt(value any, p fieldPath) (any, bool) {
	for _, key := range p {
		var ok bool
		if value, ok = childOf(value, key); !ok {
			return nil, false
		}
	}
	return value, true
}

func childOf(value any, key string) (any, bool) {
	switch value := value.(type) {
	case map[string]any:
		child, ok := value[key]
		return child, ok
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(value) {
			return value[i], true
		}
	}
	return nil, false
}

var brackets = strings.NewReplacer(".[", ".", "[", ".", "]", "")

// parsePath reads a path as Kubernetes prints it. That form is ambiguous where a
// key has dots, as hostnames and labels do, so the value's own keys decide.
func parsePath(text string, value any) fieldPath {
	if text == "" || text == "<nil>" {
		return nil
	}
	var p fieldPath
	for parts := strings.Split(brackets.Replace(text), "."); len(parts) > 0; {
		n := len(parts)
		for ; n > 1; n-- {
			if _, ok := childOf(value, strings.Join(parts[:n], ".")); ok {
				break
			}
		}
		key := strings.Join(parts[:n], ".")
		value, _ = childOf(value, key)
		p, parts = append(p, key), parts[n:]
	}
	return p
}

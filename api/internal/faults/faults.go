// Package faults collects what is wrong with an object of the cluster kinds. Each detail
// reads on from the field's name, and then gives a remedy: "is 2; give an odd number".
package faults

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// List is the faults found so far. A field is named by its path, such as spec.users[0].name.
type List field.ErrorList

// Of runs every rule on an object.
func Of[T any](object T, rules ...func(T, *List)) field.ErrorList {
	var l List
	for _, rule := range rules {
		rule(object, &l)
	}
	return l.Errors()
}

// Errors returns the faults.
func (l *List) Errors() field.ErrorList {
	return field.ErrorList(*l)
}

// Item returns the path of an entry of a list or a map.
func Item[K int | string](path string, key K) string {
	return fmt.Sprintf("%s[%v]", path, key)
}

// Add records a fault. The field's value is not kept, since it may hold a secret.
func (l *List) Add(path, detail string) {
	*l = append(*l, &field.Error{Type: field.ErrorTypeInvalid, Field: path, BadValue: field.OmitValueType{}, Detail: detail})
}

// If records a fault if there is one.
func (l *List) If(wrong bool, path, detail string) {
	if wrong {
		l.Add(path, detail)
	}
}

// Want records a fault that quotes the value, unless ok. It returns ok.
func (l *List) Want(ok bool, path string, value any, remedy string) bool {
	if !ok {
		l.Add(path, "is "+describe(value, "not valid")+"; "+remedy)
	}
	return ok
}

// Need records a fault if the text is blank, and otherwise returns true.
func (l *List) Need(path, text, remedy string) bool {
	return l.Want(strings.TrimSpace(text) != "", path, text, remedy)
}

// OneOf records a fault unless the value is among those allowed, where "" stands for leaving it out.
func (l *List) OneOf(path string, value any, allowed ...string) bool {
	names := slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return name == "" })
	remedy := names[len(names)-1]
	if len(names) > 1 {
		remedy = strings.Join(names[:len(names)-1], ", ") + " or " + remedy
	}
	return l.Want(slices.Contains(allowed, fmt.Sprint(value)), path, value, "give "+remedy)
}

// Frozen records a fault if a value has changed.
func (l *List) Frozen(path string, was, now any) {
	if equality.Semantic.DeepEqual(was, now) {
		return
	}
	remedy := "put back the earlier value"
	if v := reflect.ValueOf(was); v.IsZero() {
		remedy = "leave it out, as before"
	} else if shown := describe(was, ""); shown != "" {
		remedy = "put back " + shown
	}
	l.Add(path, "cannot be changed; "+remedy)
}

// describe quotes a number or a short word. Anything that could be a URL with a secret in it is unfit to show.
func describe(value any, unfit string) string {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return fmt.Sprint(value)
	case v.Kind() != reflect.String || v.Len() > 80 || strings.ContainsAny(v.String(), "@?=") || strings.Contains(v.String(), "://"):
		return unfit
	case v.Len() == 0:
		return "missing"
	default:
		return fmt.Sprintf("%q", v.String())
	}
}

// Package shape knows, from their Go types, which fields the kinds that describe
// clusters have. It reads their files as leniently as EKS Anywhere's command line does.
package shape

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

// Shape is what a kind or a field holds. A nil Shape holds anything.
type Shape struct {
	// kind is String, Struct, Map or Slice, or Invalid for a value that is taken as it is.
	kind reflect.Kind
	// fields are those of a struct, by their names in lower case.
	fields map[string]field
	// element is that of a map or a slice.
	element *Shape
	// parser is set for a type that reads itself, such as a duration.
	parser reflect.Type
}

type field struct {
	name  string
	shape *Shape
}

// Kinds returns the kinds that describe clusters. Each shape is worked out when first asked for.
var Kinds = sync.OnceValue(func() map[schema.GroupVersionKind]func() *Shape {
	scheme := runtime.NewScheme()
	utilruntime.Must(anywhere.AddToScheme(scheme))
	utilruntime.Must(metalsync.AddToScheme(scheme))
	kinds := map[schema.GroupVersionKind]func() *Shape{}
	for kind, t := range scheme.AllKnownTypes() {
		if reflect.PointerTo(t).Implements(reflect.TypeFor[metav1.Object]()) && t != reflect.TypeFor[metalsync.GitSync]() {
			kinds[kind] = sync.OnceValue(func() *Shape { return of(t) })
		}
	}
	return kinds
})

// Of returns the shape of a kind that describes clusters, or nil for any other.
func Of(apiVersion, kind string) *Shape {
	if shape := Kinds()[schema.FromAPIVersionAndKind(apiVersion, kind)]; shape != nil {
		return shape()
	}
	return nil
}

func of(t reflect.Type) *Shape {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return of(t.Elem())
	case kind == reflect.String:
		return &Shape{kind: kind}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return &Shape{parser: t}
	case kind == reflect.Map, kind == reflect.Slice:
		return &Shape{kind: kind, element: of(t.Elem())}
	case kind == reflect.Struct:
		s := &Shape{kind: kind, fields: map[string]field{}}
		s.addFields(t)
		return s
	}
	return nil
}

func (s *Shape) addFields(t reflect.Type) {
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous:
			s.addFields(f.Type)
		case name != "-" && f.IsExported():
			name = cmp.Or(name, f.Name)
			s.fields[strings.ToLower(name)] = field{name, of(f.Type)}
		}
	}
}

// Child returns the shape under a key, in any letter case, or of a list's items.
func (s *Shape) Child(key string) *Shape {
	if s == nil {
		return nil
	}
	if s.kind == reflect.Struct {
		return s.fields[strings.ToLower(key)].shape
	}
	return s.element
}

// Name returns a key in the letter case of the field that it names, if it names one.
func (s *Shape) Name(key string) string {
	return cmp.Or(s.fields[strings.ToLower(key)].name, key)
}

// IsText reports whether the field holds a string.
func (s *Shape) IsText() bool {
	return s != nil && s.kind == reflect.String
}

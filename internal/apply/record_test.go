package apply

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

func TestRecordHoldsOnlyTheFieldsThatWeManage(t *testing.T) {
	g := NewWithT(t)
	o := &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal([]byte(`
apiVersion: v1
kind: Pod
metadata:
  name: p
  finalizers: [theirs, ours]
  managedFields:
    - {manager: metalsync, operation: Update, fieldsV1: {"f:status": {}}}
    - manager: metalsync
      operation: Apply
      fieldsV1:
        f:metadata: {f:finalizers: {'v:"ours"': {}}}
        f:spec:
          f:containers:
            'k:{"name":"a"}': {".": {}, f:name: {}, f:args: {}}
spec:
  nodeName: theirs
  containers: [{name: sidecar}, {name: a, args: [one, two], image: theirs}]
status: {phase: Running}
`), o)).To(Succeed())
	g.Expect(recordOf(o).fields).To(Equal(`{"metadata":{"finalizers":["ours"]},"spec":{"containers":[{"args":["one","two"],"name":"a"}]}}`))
}

func TestStoreOrdersWritesAndEvents(t *testing.T) {
	key := types.NamespacedName{Name: "a"}
	object := func(version string) *unstructured.Unstructured {
		o := &unstructured.Unstructured{}
		o.SetName(key.Name)
		o.SetResourceVersion(version)
		return o
	}
	wrote := func(s *store, version string) error {
		s.wrote(recordOf(object(version)))
		return nil
	}
	for name, tc := range map[string]struct {
		steps func(*store) []error
		want  string
	}{
		"an old event after a write": {func(s *store) []error { return []error{wrote(s, "10"), s.Update(object("9"))} }, "10"},
		"a late answer after the deletion": {func(s *store) []error {
			return []error{s.Add(object("10")), s.Delete(object("11")), wrote(s, "10")}
		}, ""},
		"a predecessor's deletion after a write": {func(s *store) []error { return []error{wrote(s, "10"), s.Delete(object("8"))} }, "10"},
		"a list from before a write":             {func(s *store) []error { return []error{wrote(s, "10"), s.Replace(nil, "9")} }, "10"},
		"a list from after a missed deletion":    {func(s *store) []error { return []error{wrote(s, "10"), s.Replace(nil, "12")} }, ""},
	} {
		g := NewWithT(t)
		s := &store{records: map[types.NamespacedName]*record{}, filled: make(chan struct{}), watched: "1"}
		g.Expect(tc.steps(s)).To(HaveEach(Succeed()))
		got := ""
		if r := s.get(key); r != nil {
			got = r.resourceVersion
		}
		g.Expect(got).To(Equal(tc.want), name)
	}
}

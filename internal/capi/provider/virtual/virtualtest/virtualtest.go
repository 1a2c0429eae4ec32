// Package virtualtest reads clusters from files, and looks into what a provider makes of them.
package virtualtest

import (
	"cmp"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// Full is each provider's cluster with every optional field in use.
const Full = "testdata/full.yaml"

var (
	separator   = regexp.MustCompile(`(?m)^---\s*$`)
	bareVersion = regexp.MustCompile(`(kubernetesVersion: )([\d.]+)`)
)

// Load resolves the Cluster in a file, without validating it. Edits are pairs of old and new text.
func Load(t testing.TB, path string, edits ...string) *clusterspec.Spec {
	t.Helper()
	g := NewWithT(t)
	data, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	text := string(data)
	for i := 0; i < len(edits); i += 2 {
		g.Expect(text).To(ContainSubstring(edits[i]))
		text = strings.ReplaceAll(text, edits[i], edits[i+1])
	}
	var cluster *anywhere.Cluster
	configs := map[string]clusterspec.Object{}
	for _, document := range separator.Split(bareVersion.ReplaceAllString(text, `$1"$2"`), -1) {
		var header metav1.TypeMeta
		g.Expect(yaml.Unmarshal([]byte(document), &header)).To(Succeed())
		if o := clusterspec.New(header.Kind); o != nil {
			g.Expect(yaml.Unmarshal([]byte(document), o)).To(Succeed())
			o.SetNamespace(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault))
			configs[header.Kind+"/"+o.GetName()] = o
			if c, ok := o.(*anywhere.Cluster); ok {
				cluster = c
			}
		}
	}
	g.Expect(cluster).NotTo(BeNil())
	spec, _ := clusterspec.Resolve(cluster, func(kind schema.GroupKind, name string) clusterspec.Object { return configs[kind.Kind+"/"+name] }, nil)
	return spec
}

// Pool returns the named pool of a cluster.
func Pool(s *clusterspec.Spec, name string) provider.Pool {
	spec := &s.Cluster.Spec
	for i := range spec.WorkerNodeGroupConfigurations {
		if group := &spec.WorkerNodeGroupConfigurations[i]; group.Name == name {
			return provider.Pool{Name: name, Role: provider.Worker, Config: group.MachineGroupRef.Name, Release: s.Release(s.MinorOf(group)), Worker: group}
		}
	}
	// Etcd borrows the control plane's config.
	return provider.Pool{Name: name, Role: provider.Role(name), Config: spec.ControlPlaneConfiguration.MachineGroupRef.Name, Release: s.Release(s.MinorOf(nil))}
}

// Cluster returns what a provider makes of a cluster as a whole.
func Cluster(t testing.TB, p provider.Provider, s *clusterspec.Spec) provider.Cluster {
	t.Helper()
	cluster, err := p.Cluster(s)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return cluster
}

// Machines returns what a provider makes of a pool that is not spread over zones.
func Machines(t testing.TB, p provider.Provider, s *clusterspec.Spec, pool string) provider.Machines {
	t.Helper()
	machines, err := p.Machines(s, Pool(s, pool))
	NewWithT(t).Expect(machines, err).To(HaveLen(1))
	return machines[0]
}

// Refusal returns the first error that a provider has for a cluster or one of its pools.
func Refusal(p provider.Provider, s *clusterspec.Spec) error {
	_, err := p.Cluster(s)
	pools := []string{string(provider.ControlPlane)}
	for _, group := range s.Cluster.Spec.WorkerNodeGroupConfigurations {
		pools = append(pools, group.Name)
	}
	for i := 0; i < len(pools) && err == nil; i++ {
		_, err = p.Machines(s, Pool(s, pools[i]))
	}
	return err
}

// Adjusted returns what a provider adds to an empty kubeadm configuration.
func Adjusted(m provider.Machines) (config bootstrapv1.KubeadmConfigSpec) {
	m.Adjust(&config)
	return config
}

// YAML returns the part of a value that is at a dotted path, or all of it for an empty path.
func YAML(t testing.TB, value any, path string) string {
	t.Helper()
	g := NewWithT(t)
	text, err := yaml.Marshal(value)
	g.Expect(err).NotTo(HaveOccurred())
	if path == "" {
		return string(text)
	}
	var fields map[string]any
	g.Expect(yaml.Unmarshal(text, &fields)).To(Succeed())
	part, _, err := unstructured.NestedFieldNoCopy(fields, strings.Split(path, ".")...)
	g.Expect(err).NotTo(HaveOccurred())
	return YAML(t, part, "")
}

// Documents decodes a stream of objects.
func Documents(t testing.TB, stream string) (all []*unstructured.Unstructured) {
	t.Helper()
	for _, document := range separator.Split(stream, -1) {
		o := &unstructured.Unstructured{}
		NewWithT(t).Expect(yaml.Unmarshal([]byte(document), &o.Object)).To(Succeed())
		if o.Object != nil {
			all = append(all, o)
		}
	}
	return all
}

// Find returns the first object of a kind, with the given name unless that is empty.
func Find[T metav1.Object](t testing.TB, objects []T, kind, name string) *unstructured.Unstructured {
	t.Helper()
	for _, object := range objects {
		if o := Documents(t, YAML(t, object, ""))[0]; o.GetKind() == kind && cmp.Or(name, o.GetName()) == o.GetName() {
			return o
		}
	}
	t.Fatalf("there is no %s %s", kind, name)
	return nil
}

// Entry returns one value of a ConfigMap.
func Entry(configMap *unstructured.Unstructured, key string) string {
	value, _, _ := unstructured.NestedString(configMap.Object, "data", key)
	return value
}

// Secret makes the named Secret from those of the given values that it asks for.
func Secret(t testing.TB, secrets []provider.Secret, name string, values map[provider.SecretKey]string) (map[string][]byte, error) {
	t.Helper()
	for _, secret := range secrets {
		if secret.Name == name {
			asked := map[provider.SecretKey][]byte{}
			for _, key := range secret.From {
				NewWithT(t).Expect(values).To(HaveKey(key))
				asked[key] = []byte(values[key])
			}
			return secret.Data(asked)
		}
	}
	t.Fatalf("there is no Secret %s", name)
	return nil, nil
}

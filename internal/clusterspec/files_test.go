package clusterspec

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/testenv"
)

var (
	documentStart   = regexp.MustCompile(`(?m)^---.*$`)
	unquotedVersion = regexp.MustCompile(`(kubernetesVersion: )([0-9.]+)`)
)

func documents(text string) []string {
	return documentStart.Split(unquotedVersion.ReplaceAllString(text, `$1"$2"`), -1)
}

// decode reads the objects that describe clusters, and passes over unknown fields and malformed documents.
func decode(text string) (objects []Object, malformed error) {
	for _, document := range documents(text) {
		var header metav1.TypeMeta
		if err := yaml.Unmarshal([]byte(document), &header); err != nil {
			return nil, err
		}
		o := New(header.Kind)
		if o == nil {
			continue
		}
		kind := o.GetObjectKind().GroupVersionKind()
		if err := yaml.Unmarshal([]byte(document), o); err != nil {
			malformed = errors.Join(malformed, err)
			continue
		}
		o.GetObjectKind().SetGroupVersionKind(kind)
		if o.GetNamespace() == "" {
			o.SetNamespace("default")
		}
		objects = append(objects, o)
	}
	return objects, malformed
}

// resolveFirst resolves the first Cluster among the objects, if there is one.
func resolveFirst(objects []Object) (*Spec, []Fault) {
	for _, o := range objects {
		if cluster, ok := o.(*anywhere.Cluster); ok {
			return Resolve(cluster, func(kind schema.GroupKind, name string) Object {
				for _, o := range objects {
					if KindOf(o) == kind.Kind && o.GetName() == name && o.GetNamespace() == cluster.Namespace {
						return o
					}
				}
				return nil
			}, nil)
		}
	}
	return nil, nil
}

// where lists the errors, or the warnings, as "Kind path" with no "spec." before the path.
func where(faults []Fault, warnings bool) []string {
	places := []string{}
	for _, fault := range faults {
		if fault.Warning == warnings {
			places = append(places, KindOf(fault.Object)+" "+strings.TrimPrefix(fault.Field, "spec."))
		}
	}
	return places
}

// publicFiles returns the text of the files in a folder of the public test data, by name.
func publicFiles(t *testing.T, folder, pattern string) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "..", "shared", "data", "clusters", folder, pattern))
	if len(paths) == 0 {
		t.Skip("EKS Anywhere's test files are not in ../shared/data/clusters")
	}
	files := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		files[filepath.Base(path)] = string(data)
	}
	return files
}

func TestPublicInvalidFilesAreRefusedForTheirField(t *testing.T) {
	files := publicFiles(t, "invalid", "*")
	for _, row := range strings.Split(strings.TrimSpace(files["expected.tsv"]), "\n")[1:] {
		columns := strings.Split(row, "\t")
		name, want := columns[0], strings.Replace(columns[1], "[]", "[0]", 1)
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			objects, err := decode(files[name])
			if name == "not_parseable_cluster.yaml" {
				g.Expect(err).To(MatchError(ContainSubstring("count")))
				return
			}
			s, missing := resolveFirst(objects)
			switch {
			case want == "kind":
				g.Expect(s).To(BeNil())
				return
			case strings.HasSuffix(want, "metadata.namespace"):
				want = "Cluster identityProviderRefs[0]"
			case !strings.Contains(want, " "):
				want = "Cluster " + want
			}
			g.Expect(where(append(missing, s.Validate()...), false)).To(ContainElement(want))
		})
	}
}

// publicGaps has the faults of the files that EKS Anywhere's tests take only part of the way.
var publicGaps = map[string][]string{
	"tinkerbell-without-worker-nodes.yaml":                  {"TinkerbellMachineConfig users"},
	"vsphere-different-machine-configs.yaml":                {"VSphereMachineConfig users[0].name"},
	"vsphere-valid-taints-multiple-worker-node-groups.yaml": {"VSphereMachineConfig users[0].name"},
	"vsphere-valid-taints-workload-cluster.yaml":            {"VSphereMachineConfig users[0].name"},
	"vsphere-gitops-1-21.yaml":                              fields("VSphereMachineConfig datastore resourcePool template"),
	"snow-1-21.yaml":                                        append(fields("SnowMachineConfig network.directNetworkInterfaces"), snowGaps...),
	"snow-with-ip-pool.yaml":                                append(fields("SnowIPPool pools[0].gateway pools[0].ipEnd pools[0].ipStart pools[0].subnet"), snowGaps...),

	"vsphere-failuredomain.yaml": fields(`VSphereDatacenterConfig
		failureDomains[0].computeCluster failureDomains[0].datastore failureDomains[0].folder failureDomains[0].network failureDomains[0].resourcePool
		failureDomains[1].computeCluster failureDomains[1].datastore failureDomains[1].folder failureDomains[1].network failureDomains[1].resourcePool`),
}

var snowGaps = fields("Cluster CP.endpoint.host SnowDatacenterConfig identityRef SnowMachineConfig devices osFamily")

func TestPublicValidFilesPass(t *testing.T) {
	for name, text := range publicFiles(t, "valid", "*.yaml") {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			objects, err := decode(text)
			g.Expect(err).NotTo(HaveOccurred())
			s, missing := resolveFirst(objects)
			found := slices.Compact(slices.Sorted(slices.Values(where(append(missing, s.Validate()...), false))))
			g.Expect(found).To(ConsistOf(publicGaps[name]))
			g.Expect(s.ValidateUpdate(s.Redacted())).To(BeEmpty())
		})
	}
}

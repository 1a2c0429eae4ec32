package capi_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/testenv"
	"github.com/metalsync/metalsync/render"
)

const (
	onMetal3     = "testdata/metal3.yaml"
	onTinkerbell = "testdata/tinkerbell.yaml"
)

func publicData(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(testenv.Root(), "..", "shared", "data", "clusters")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public test files are absent:", err)
	}
	return dir
}

func specIn(t *testing.T, path string) *clusterspec.Spec {
	t.Helper()
	g, renderer := NewWithT(t), render.New(render.Options{})
	defer renderer.Close()
	result, err := renderer.Render(t.Context(), os.DirFS(filepath.Dir(path)), filepath.Base(path))
	g.Expect(err).NotTo(HaveOccurred())
	manifests, _ := new(manifest.Decoder).Decode(result.Objects)
	g.Expect(manifests.Clusters).To(HaveLen(1))
	spec, _ := manifests.Resolve(manifests.Clusters[0], nil)
	return spec
}

// validSpecs returns our own clusters, and those of the public files that pass validation.
func validSpecs(t *testing.T) map[string]*clusterspec.Spec {
	t.Helper()
	public, _ := filepath.Glob(filepath.Join(testenv.Root(), "..", "shared", "data", "clusters", "valid", "*.yaml"))
	specs := map[string]*clusterspec.Spec{}
	for _, path := range append(public, onMetal3, onTinkerbell) {
		spec := specIn(t, path)
		specs[filepath.Base(path)] = spec
		for _, fault := range spec.Validate() {
			if !fault.Warning {
				NewWithT(t).Expect(public).To(ContainElement(path), fault.String())
				delete(specs, filepath.Base(path))
			}
		}
	}
	return specs
}

func built(t *testing.T, spec *clusterspec.Spec) *capi.Objects {
	t.Helper()
	objects, err := capi.Build(spec)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return objects
}

// applied returns what is sent to the API server, Secrets aside.
func applied(o *capi.Objects) []*unstructured.Unstructured {
	all := append([]*unstructured.Unstructured{o.Cluster, o.Infrastructure}, o.Others...)
	for _, g := range o.Groups {
		for _, object := range []*unstructured.Unstructured{g.Owner, g.MachineTemplate, g.BootstrapTemplate, g.HealthCheck} {
			if object != nil {
				all = append(all, object)
			}
		}
	}
	return all
}

func asYAML(value any) string {
	data, _ := yaml.Marshal(value)
	return string(data)
}

func at(o *unstructured.Unstructured, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, strings.Split(path, ".")...)
	return value
}

func kubeadmOf(t *testing.T, group capi.Group) (config bootstrapv1.KubeadmConfigSpec) {
	t.Helper()
	_, bootstrap := group.Shape()
	NewWithT(t).Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(bootstrap, &config)).To(Succeed())
	return config
}

func argsOf(list []bootstrapv1.Arg) map[string]string {
	args := map[string]string{}
	for _, arg := range list {
		args[arg.Name] = *arg.Value
	}
	return args
}

// filesOf returns the files as a machine gets them. Each value of a source Secret is the name of its key.
func filesOf(t *testing.T, o *capi.Objects, group int) map[string]string {
	t.Helper()
	g, files := NewWithT(t), map[string]string{}
	for _, file := range kubeadmOf(t, o.Groups[group]).Files {
		content := file.Content
		for _, secret := range o.Secrets {
			if secret.Name == file.ContentFrom.Secret.Name {
				values := map[provider.SecretKey][]byte{}
				for _, from := range secret.From {
					values[from] = []byte(from.Key)
				}
				data, err := secret.Data(values)
				g.Expect(err).NotTo(HaveOccurred())
				content = string(data[file.ContentFrom.Secret.Key])
			}
		}
		if file.Encoding == bootstrapv1.Base64 {
			decoded, err := base64.StdEncoding.DecodeString(content)
			g.Expect(err).NotTo(HaveOccurred())
			content = string(decoded)
		}
		g.Expect(files).NotTo(HaveKey(file.Path))
		files[file.Path] = content
	}
	return files
}

func isWorkers(g capi.Group) bool {
	return g.Role == provider.Worker
}

func TestMain(m *testing.M) {
	render.ServeWorker()
	os.Exit(m.Run())
}

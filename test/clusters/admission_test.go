package clusters_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/source"
	"github.com/metalsync/metalsync/render"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var _ = Describe("Cluster API's webhooks", func() {
	var loader *source.Loader

	BeforeEach(func() {
		renderer := render.New(render.Options{})
		DeferCleanup(renderer.Close)
		loader = source.NewLoader(renderer)
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: clusterspec.SystemNamespace}}
		Expect(client.IgnoreAlreadyExists(env.Client.Create(ctx, namespace))).To(Succeed())
	})

	DescribeTable("are on", func(object string) {
		o := &unstructured.Unstructured{}
		Expect(yaml.Unmarshal([]byte(object+"\nmetadata: {name: bad, namespace: default}"), o)).To(Succeed())
		Expect(dryRun(o)).To(MatchError(MatchRegexp("admission webhook .* denied the request")))
	},
		Entry("for the core", `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
spec: {clusterNetwork: {pods: {cidrBlocks: [nonsense]}}}`),
		Entry("for bootstrap", `
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
spec: {files: [{path: /twice, content: a}, {path: /twice, content: b}]}`),
		Entry("for the control plane", `
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
spec:
  replicas: 2
  version: v1.34.0
  machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: Template, name: a}}}`),
	)

	It("admit what is built from each public sample that needs no fork", func() {
		samples := os.DirFS(rig.Shared("data", "clusters", "valid"))
		outcomes := map[string][]string{}
		var errs []error
		for _, name := range must(fs.Glob(samples, "*.yaml")) {
			manifests := must(loader.Objects(ctx, samples, name))
			for _, c := range manifests.Clusters {
				outcome, err := submit(manifests.Resolve(c, nil))
				if outcomes[outcome] = append(outcomes[outcome], name); err != nil {
					errs = append(errs, fmt.Errorf("%s: %w", name, err))
				}
			}
		}
		for outcome, names := range outcomes {
			GinkgoWriter.Println(len(names), outcome, names)
		}
		Expect(errors.Join(errs...)).To(Succeed())
		Expect(outcomes).To(HaveKey("admitted"))
	})
})

// submit also tries the samples that break one of our own rules, but those may fail.
func submit(spec *clusterspec.Spec, faults []clusterspec.Fault) (outcome string, err error) {
	objects, err := capi.Build(spec)
	if err == nil && len(objects.Fork) > 0 {
		return "need the fork", nil
	}
	if err == nil {
		err = dryRun(stockObjects(objects)...)
	}
	switch {
	case err == nil:
		return "admitted", nil
	case slices.ContainsFunc(append(faults, spec.Validate()...), func(f clusterspec.Fault) bool { return !f.Warning }):
		return "refused, as by `metalsync check`: " + err.Error(), nil
	}
	return "refused", err
}

// stockObjects leaves out the kinds that belong to infrastructure providers.
func stockObjects(objects *capi.Objects) []*unstructured.Unstructured {
	all := append([]*unstructured.Unstructured{objects.Cluster}, objects.Others...)
	for _, group := range objects.Groups {
		all = append(all, group.Owner, group.BootstrapTemplate, group.HealthCheck)
	}
	return slices.DeleteFunc(all, func(o *unstructured.Unstructured) bool {
		return o == nil || strings.HasPrefix(o.GetAPIVersion(), "infrastructure.")
	})
}

// dryRun stores nothing, so no manager connects to an address that an object holds.
func dryRun(objects ...*unstructured.Unstructured) error {
	var errs []error
	for _, o := range objects {
		errs = append(errs, env.Client.Create(ctx, o, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)))
	}
	return errors.Join(errs...)
}

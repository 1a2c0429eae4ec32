package addons

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/capi"
)

// renderChart returns the objects that Helm would install in kube-system.
func renderChart(ctx context.Context, cluster client.Client, chart *chartv2.Chart, values map[string]any, kubernetes string) ([]client.Object, error) {
	if len(chart.Dependencies()) > 0 || len(chart.CRDObjects()) > 0 {
		return nil, errors.New("the chart has subcharts or a crds folder; use Cilium's own, which has neither")
	}
	served, err := capabilities(ctx, cluster, kubernetes)
	if err != nil {
		return nil, err
	}
	release := common.ReleaseOptions{Name: "cilium", Namespace: metav1.NamespaceSystem, Revision: 1, IsInstall: true}
	scope, err := chartutil.ToRenderValues(chart, values, release, served)
	if err != nil {
		return nil, err
	}
	files, err := engine.RenderWithClientProvider(chart, scope, lookup{ctx: ctx, cluster: cluster})
	if err != nil {
		return nil, err
	}
	var objects []client.Object
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if path.Base(file) == "NOTES.txt" {
			continue
		}
		found, err := decode(files[file])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		objects = append(objects, found...)
	}
	if !slices.ContainsFunc(objects, func(o client.Object) bool {
		return o.GetObjectKind().GroupVersionKind().Kind == "DaemonSet" && o.GetName() == "cilium"
	}) {
		return nil, errors.New("the chart gives no DaemonSet named cilium, which would leave the cluster without a network; check ciliumChart and helmValues")
	}
	return objects, nil
}

func capabilities(ctx context.Context, cluster client.Client, kubernetes string) (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(kubernetes)
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes version: %w", err)
	}
	var definitions apiextensionsv1.CustomResourceDefinitionList
	if err := cluster.List(ctx, &definitions); err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	served := common.DefaultCapabilities.Copy()
	served.KubeVersion, served.APIVersions = *version, slices.Clone(served.APIVersions)
	for _, crd := range definitions.Items {
		for _, v := range crd.Spec.Versions {
			if api := crd.Spec.Group + "/" + v.Name; v.Served {
				served.APIVersions = append(served.APIVersions, api, api+"/"+crd.Spec.Names.Kind)
			}
		}
	}
	return served, nil
}

// decode leaves out empty documents, and the hooks for tests, rollback and deletion.
func decode(text string) ([]client.Object, error) {
	var objects []client.Object
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		o := &unstructured.Unstructured{}
		if err := decoder.Decode(&o.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		// Charts leave keys without a value, which Helm reads as absent.
		capi.DropNulls(o.Object)
		hook := o.GetAnnotations()["helm.sh/hook"]
		if len(o.Object) > 0 && (hook == "" || strings.Contains(hook, "-install") || strings.Contains(hook, "-upgrade")) {
			objects = append(objects, o)
		}
	}
}

// lookup serves the template function of that name, through which Cilium's chart keeps its CA.
// Helm calls only Namespace, Get and List.
type lookup struct {
	dynamic.NamespaceableResourceInterface
	ctx       context.Context
	cluster   client.Client
	kind      schema.GroupVersionKind
	namespace string
}

func (l lookup) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	l.kind = schema.FromAPIVersionAndKind(apiVersion, kind)
	return l, true, nil // The client ignores a namespace where the kind has none.
}

func (l lookup) Namespace(namespace string) dynamic.ResourceInterface {
	l.namespace = namespace
	return l
}

func (l lookup) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(l.kind)
	return o, l.cluster.Get(l.ctx, client.ObjectKey{Namespace: l.namespace, Name: name}, o)
}

func (l lookup) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(l.kind)
	return list, l.cluster.List(l.ctx, list, client.InNamespace(l.namespace))
}

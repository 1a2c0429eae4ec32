package upgrade

import (
	"context"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/testenv"
)

const oldVersion, newVersion, nextVersion = "v1.33.1-eks-1-33-2", "v1.34.2-eks-1-34-5", "v1.35.0-eks-1-35-1"

var (
	ctx         = context.Background()
	env         *testenv.Env
	namespace   string
	stopManager func()
	// ahead is how far the controllers' clock runs ahead.
	ahead atomic.Int64
)

func TestUpgrade(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "In-place upgrades")
}

var _ = BeforeSuite(func() {
	log.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	SetDefaultConsistentlyDuration(300 * time.Millisecond)
	env = must(testenv.Start(testenv.Options{ClusterAPI: true}))
	DeferCleanup(env.Stop)
	installForkCRDs()
	create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: podNamespace}})
	create(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: podNamespace, Name: "in-place-upgrade"},
		Data:       map[string]string{newVersion: "registry.example/upgrader:34", nextVersion: "registry.example/upgrader:35"},
	})
})

// installForkCRDs adds a kind of infrastructure machine, and gives the kubeadm kinds a field that our types lack.
func installForkCRDs() {
	open := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	must(envtest.InstallCRDs(env.Config, envtest.CRDInstallOptions{MaxTime: time.Minute, CRDs: []*apiextensionsv1.CustomResourceDefinition{{
		ObjectMeta: metav1.ObjectMeta{Name: "tinkerbellmachines.infrastructure.cluster.x-k8s.io"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "infrastructure.cluster.x-k8s.io", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "TinkerbellMachine", Plural: "tinkerbellmachines"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1beta1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &open},
			}},
		},
	}}}))
	for _, name := range []string{"kubeadmcontrolplanes.controlplane", "kubeadmconfigs.bootstrap", "machines"} {
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name + ".cluster.x-k8s.io"}}
		change(crd, func() {
			for _, v := range crd.Spec.Versions {
				spec := v.Schema.OpenAPIV3Schema.Properties["spec"].Properties
				if nested, ok := spec["kubeadmConfigSpec"]; ok {
					spec = nested.Properties
				}
				spec["forked"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
			}
		})
	}
}

var _ = BeforeEach(func() {
	namespace = must(env.Namespace(ctx))
	ahead.Store(0)
	// The one API server is the workload cluster too.
	create(&corev1.Secret{ObjectMeta: named("lab-kubeconfig"), Data: map[string][]byte{"value": must(os.ReadFile(env.Kubeconfig))}})
	startManager()
	DeferCleanup(func() { stopManager() })
})

func startManager() {
	mgr := must(ctrl.NewManager(env.Config, ctrl.Options{
		Scheme: kube.NewScheme(), Logger: GinkgoLogr, Metrics: metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
	}))
	Expect(setup(mgr, func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }, 50*time.Millisecond)).To(Succeed())
	stopManager = testenv.Background(ctx, mgr.Start)
}

func restart() {
	stopManager()
	startManager()
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func create(o client.Object) {
	GinkgoHelper()
	Eventually(func() error { return env.Client.Create(ctx, o, client.FieldValidation("Strict")) }).Should(Succeed())
}

// live returns a function that reads an object afresh.
func live[T client.Object](o T) func() (T, error) {
	blank := o.DeepCopyObject()
	return func() (T, error) {
		fresh := blank.DeepCopyObject().(T)
		return fresh, env.Client.Get(ctx, client.ObjectKeyFromObject(fresh), fresh)
	}
}

func absent(o client.Object) func() bool {
	return func() bool {
		_, err := live(o)()
		return apierrors.IsNotFound(err)
	}
}

func change(o client.Object, edit func()) {
	GinkgoHelper()
	Expect(env.Client.Get(ctx, client.ObjectKeyFromObject(o), o)).To(Succeed())
	patch := client.MergeFrom(o.DeepCopyObject().(client.Object))
	edit()
	Expect(env.Client.Patch(ctx, o, patch)).To(Succeed())
}

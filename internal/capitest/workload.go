package capitest

import (
	"context"
	"errors"
	"net/http"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/testenv"
)

// workload is one cluster that Cluster API builds. Its API server is real, and
// starts early because that is slow. Nothing answers on the endpoint until initialize.
type workload struct {
	endpoint netip.AddrPort
	env      *testenv.Env
	// client reads from a cache, which runs until stopCache.
	client    client.Client
	stopCache context.CancelFunc

	front *http.Server
	etcd  *etcd
}

func startWorkload(ctx context.Context, endpoint netip.AddrPort) (*workload, error) {
	env, err := testenv.Start(testenv.Options{NoCRDs: true})
	if err != nil {
		return nil, err
	}
	cached, err := connect(env.Config)
	if err != nil {
		return nil, errors.Join(err, env.Stop())
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() { _ = cached.Start(ctx) }() // It fails only if it is started twice.
	return &workload{endpoint: endpoint, env: env, client: cached.GetClient(), stopCache: cancel}, nil
}

func (w *workload) stop() error {
	w.stopCache()
	if w.front != nil {
		_ = w.front.Close()
	}
	if w.etcd != nil {
		w.etcd.server.Stop()
	}
	return w.env.Stop()
}

// initialize is `kubeadm init`, with the certificate authorities that Cluster API made.
func (w *workload) initialize(ctx context.Context, management client.Reader, cluster types.NamespacedName, configuration string) error {
	if w.front != nil {
		return nil
	}
	err := w.client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"},
		Data:       map[string]string{"ClusterConfiguration": configuration},
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if w.etcd == nil {
		config, err := serverTLS(ctx, management, cluster.Namespace, cluster.Name+"-etcd", "etcd", w.endpoint.Addr())
		if err != nil {
			return err
		}
		if w.etcd, err = startEtcd(ctx, config); err != nil {
			return err
		}
	}
	config, err := serverTLS(ctx, management, cluster.Namespace, cluster.Name+"-ca", "kube-apiserver", w.endpoint.Addr())
	if err != nil {
		return err
	}
	return w.serve(ctx, config)
}

// join registers a node and, on the control plane, its static pods and its etcd member.
func (w *workload) join(ctx context.Context, run kubeadmRun) error {
	if w.front == nil {
		return errors.New("there is no control plane to join")
	}
	if run.controlPlane {
		w.etcd.add(run.node.Name)
		for _, component := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			if err := w.client.Create(ctx, staticPod(component, run.node.Name)); client.IgnoreAlreadyExists(err) != nil {
				return err
			}
		}
	}
	return client.IgnoreAlreadyExists(w.client.Create(ctx, &run.node))
}

func staticPod(component, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem, Name: component + "-" + node,
			Labels:      map[string]string{"tier": "control-plane", "component": component},
			Annotations: map[string]string{corev1.MirrorPodAnnotationKey: component},
		},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: component, Image: component}}},
	}
}

package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

const clusterConfigurationAnnotation = "controlplane.cluster.x-k8s.io/kubeadm-cluster-configuration"

func controlPlane() *role {
	return &role{
		kind:         controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"),
		trigger:      "controlplane.clusters.x-k8s.io/in-place-upgrade-needed",
		watched:      &controlplanev1.KubeadmControlPlane{},
		machineLabel: clusterv1.MachineControlPlaneNameLabel,
		specPath:     []string{"spec"},
		upgradeKind:  "ControlPlaneUpgrade",
		suffix:       "-cp-upgrade",
		hooks:        controlPlaneHooks{},
		blank: func() parent {
			o := &anywhere.ControlPlaneUpgrade{}
			return parent{
				object: o, groupRef: &o.Spec.ControlPlane, machines: &o.Spec.MachinesRequireUpgrade,
				version: &o.Spec.KubernetesVersion, specData: &o.Spec.ControlPlaneSpecData, etcdVersion: &o.Spec.EtcdVersion,
				timeout: &o.Spec.NodeTimeout, status: &o.Status,
			}
		},
	}
}

type controlPlaneHooks struct{}

func etcdOf(spec map[string]any) map[string]any {
	return table(spec, "kubeadmConfigSpec", "clusterConfiguration", "etcd")
}

// refuse finds what the upgrader would find only halfway through the first node.
func (controlPlaneHooks) refuse(g group) error {
	switch etcd := etcdOf(g.spec()); {
	case etcd["external"] != nil:
		return errors.New("etcd is external; use the RollingUpdate strategy")
	case text(etcd, "local", "imageTag") == "":
		return errors.New("the upgrader needs the tag of etcd's image; set etcdTag in a VersionCatalog")
	}
	_, err := kubeVIPManifest(g.spec())
	return err
}

func (controlPlaneHooks) reports(g group) bool {
	return text(g.Object, "status", "version") == g.version()
}

// before hands the upgrader the new kube-vip manifest.
func (controlPlaneHooks) before(ctx context.Context, s *shared, u *upgrade) error {
	manifest, err := kubeVIPManifest(u.spec)
	if err != nil {
		return err
	}
	cluster, err := s.clusters.For(ctx, s.client, u.group.cluster())
	if err != nil {
		return err
	}
	if err := ensureNamespace(ctx, cluster); err != nil {
		return err
	}
	config := kubeVIPConfigMap()
	_, err = controllerutil.CreateOrUpdate(ctx, cluster, config, func() error {
		config.Data = map[string]string{kubeVIPFile: manifest}
		return nil
	})
	return err
}

func kubeVIPManifest(spec map[string]any) (string, error) {
	files, _, _ := unstructured.NestedSlice(spec, "kubeadmConfigSpec", "files")
	for _, item := range files {
		file, _ := item.(map[string]any)
		if text(file, "path") == "/etc/kubernetes/manifests/"+kubeVIPFile && text(file, "content") != "" && text(file, "encoding") == "" {
			return text(file, "content"), nil
		}
	}
	return "", errors.New("the upgrader needs kube-vip's manifest as plain content in the control plane's files; use the RollingUpdate strategy")
}

func (controlPlaneHooks) conclude(ctx context.Context, s *shared, u *upgrade) error {
	cluster, err := s.clusters.For(ctx, s.client, u.group.cluster())
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(cluster.Delete(ctx, kubeVIPConfigMap()))
}

func kubeVIPConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: podNamespace, Name: "kube-vip-in-place-upgrade"}}
}

func (controlPlaneHooks) after(ctx context.Context, s *shared, u *upgrade, machine *clusterv1.Machine) error {
	if err := rewriteKubeadmConfig(ctx, s, u, machine); err != nil {
		return fmt.Errorf("updating its KubeadmConfig: %w", err)
	}
	if err := markCloned(ctx, s.client, machine, text(u.spec, "machineTemplate", "spec", "infrastructureRef", "name")); err != nil {
		return fmt.Errorf("updating its %s: %w", machine.Spec.InfrastructureRef.Kind, err)
	}
	configuration, err := json.Marshal(table(u.spec, "kubeadmConfigSpec", "clusterConfiguration"))
	if err != nil {
		return err
	}
	return s.patch(ctx, machine, func() {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, clusterConfigurationAnnotation, string(configuration))
	})
}

func rewriteKubeadmConfig(ctx context.Context, s *shared, u *upgrade, machine *clusterv1.Machine) error {
	config := &unstructured.Unstructured{}
	config.SetGroupVersionKind(bootstrapv1.GroupVersion.WithKind("KubeadmConfig"))
	if err := s.client.Get(ctx, beside(machine, machine.Spec.Bootstrap.ConfigRef.Name), config); err != nil {
		return err
	}
	spec, err := kubeadmSpec(u.spec, table(config.Object, "spec"), *u.version)
	if err != nil {
		return err
	}
	return s.patch(ctx, config, func() { config.Object["spec"] = spec })
}

// kubeadmSpec returns what Cluster API would give a new machine that came into the cluster as this one did.
func kubeadmSpec(controlPlane, live map[string]any, kubernetes string) (map[string]any, error) {
	spec := table(controlPlane, "kubeadmConfigSpec")
	if spec == nil {
		spec = map[string]any{}
	}
	for _, way := range []string{"initConfiguration", "joinConfiguration"} {
		if live[way] == nil {
			delete(spec, way)
		}
	}
	for _, own := range []string{"discovery", "controlPlane"} {
		if value := table(live, "joinConfiguration", own); value != nil && table(spec, "joinConfiguration", own) == nil {
			if err := unstructured.SetNestedMap(spec, value, "joinConfiguration", own); err != nil {
				return nil, err
			}
		}
	}
	v, err := version.ParseGeneric(kubernetes)
	if err != nil {
		return nil, err
	}
	// Cluster API adds this gate by itself for these versions, and holds a machine without it to be outdated.
	const gate = "ControlPlaneKubeletLocalMode"
	if v.Minor() >= 31 && v.Minor() < 36 && table(spec, "clusterConfiguration", "featureGates")[gate] == nil {
		err = unstructured.SetNestedField(spec, true, "clusterConfiguration", "featureGates", gate)
	}
	return spec, err
}

// markCloned says that a machine's infrastructure comes from the control plane's present template.
func markCloned(ctx context.Context, c client.Client, machine *clusterv1.Machine, template string) error {
	ref := machine.Spec.InfrastructureRef
	mapping, err := c.RESTMapper().RESTMapping(ref.GroupKind())
	if err != nil {
		return err
	}
	change, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{clusterv1.TemplateClonedFromNameAnnotation: template}},
	})
	if err != nil {
		return err
	}
	infrastructure := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: machine.Namespace, Name: ref.Name}}
	infrastructure.SetGroupVersionKind(mapping.GroupVersionKind)
	return c.Patch(ctx, infrastructure, client.RawPatch(types.MergePatchType, change))
}

// Package cloudcontroller installs a provider's cloud controller in a new cluster, through a ClusterResourceSet.
// Until that controller runs, the cluster's nodes have no provider ID and take no pods.
package cloudcontroller

import (
	"bytes"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/capi/provider"
)

// Set is what a ClusterResourceSet keeps applied to one cluster.
type Set struct {
	Name, Cluster string
	// Objects hold no secret. They are stored in ConfigMap, under Key.
	Objects        []runtime.Object
	ConfigMap, Key string
	// Secrets come from Sealed.
	Secrets []provider.Secret
}

// AddTo adds the ClusterResourceSet and its contents to a cluster, with the label that it selects.
func (s Set) AddTo(cluster *provider.Cluster) error {
	manifests, err := marshal(s.Objects...)
	if err != nil {
		return err
	}
	set := &addonsv1.ClusterResourceSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: addonsv1.GroupVersion.String(), Kind: "ClusterResourceSet"},
		ObjectMeta: metav1.ObjectMeta{Name: s.Name},
		Spec: addonsv1.ClusterResourceSetSpec{
			Strategy:        string(addonsv1.ClusterResourceSetStrategyReconcile),
			ClusterSelector: metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.ClusterNameLabel: s.Cluster}},
		},
	}
	for _, secret := range s.Secrets {
		set.Spec.Resources = append(set.Spec.Resources, addonsv1.ResourceRef{Kind: "Secret", Name: secret.Name})
	}
	set.Spec.Resources = append(set.Spec.Resources, addonsv1.ResourceRef{Kind: "ConfigMap", Name: s.ConfigMap})

	if cluster.Labels == nil {
		cluster.Labels = map[string]string{}
	}
	cluster.Labels[clusterv1.ClusterNameLabel] = s.Cluster
	cluster.Secrets = append(cluster.Secrets, s.Secrets...)
	cluster.Others = append(cluster.Others, set, &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: s.ConfigMap},
		Data:       map[string]string{s.Key: string(manifests)},
	})
	return nil
}

// Values are the values of the Secrets that an object is made from.
type Values = map[provider.SecretKey][]byte

// Sealed returns a Secret for a Set, which holds one object under the given key.
func Sealed(name, key string, from []provider.SecretKey, build func(Values) (runtime.Object, error)) provider.Secret {
	return provider.Secret{
		Name: name, Type: string(addonsv1.ClusterResourceSetSecretType), From: from,
		Data: func(values Values) (map[string][]byte, error) {
			object, err := build(values)
			if err != nil {
				return nil, err
			}
			manifest, err := marshal(object)
			return map[string][]byte{key: manifest}, err
		},
	}
}

func marshal(objects ...runtime.Object) ([]byte, error) {
	documents := make([][]byte, len(objects))
	for i, object := range objects {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		delete(fields, "status")
		if documents[i], err = yaml.Marshal(fields); err != nil {
			return nil, err
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

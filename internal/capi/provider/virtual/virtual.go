// Package virtual holds what the providers of virtual machines have in common.
package virtual

import (
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// Datacenter returns the datacenter config that the Cluster names.
func Datacenter[T any, P config[T]](s *clusterspec.Spec) (P, error) {
	return Config[T, P](s, s.Cluster.Spec.DatacenterRef.Name)
}

// Config returns the named config, or an error that says which is missing.
func Config[T any, P config[T]](s *clusterspec.Spec, name string) (P, error) {
	found := clusterspec.Named[P](s, name)
	if found == nil {
		return nil, fmt.Errorf("%s %q is not in namespace %s; add it there, or correct the name", reflect.TypeFor[T]().Name(), name, s.Cluster.Namespace)
	}
	return found, nil
}

type config[T any] interface {
	*T
	clusterspec.Object
}

// APIEndpoint is the controlPlaneEndpoint of a provider's cluster object.
type APIEndpoint struct {
	Host string `json:"host"`
	Port int32  `json:"port"`
}

// Endpoint returns the control plane's host, with the usual port.
func Endpoint(s *clusterspec.Spec) (APIEndpoint, error) {
	endpoint := s.Cluster.Spec.ControlPlaneConfiguration.Endpoint
	if endpoint == nil || endpoint.Host == "" {
		return APIEndpoint{}, errors.New("the Cluster has no address; set spec.controlPlaneConfiguration.endpoint.host")
	}
	return APIEndpoint{Host: endpoint.Host, Port: 6443}, nil
}

// VIP has kube-vip hold the endpoint.
func (e APIEndpoint) VIP() *provider.Endpoint {
	return &provider.Endpoint{Host: e.Host, Port: e.Port}
}

// Reference names an object that a provider reads.
type Reference struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Version is a version of Cluster API's infrastructure group.
type Version string

// Resource returns an unnamed object of that version.
func (v Version) Resource(kind string, spec any) provider.Resource {
	return provider.Resource{
		TypeMeta: metav1.TypeMeta{APIVersion: "infrastructure.cluster.x-k8s.io/" + string(v), Kind: kind},
		Spec:     spec,
	}
}

// Template returns an unnamed template for machines with the given spec.
func (v Version) Template(kind string, machine any) provider.Resource {
	var spec struct {
		Template struct {
			Spec any `json:"spec"`
		} `json:"template"`
	}
	spec.Template.Spec = machine
	return v.Resource(kind, spec)
}

// Copy returns a Secret that holds the given values under the keys that they already have.
// Providers take ownership of their Secret and delete it with the cluster, so each cluster gets a copy.
func Copy(name string, from ...provider.SecretKey) provider.Secret {
	return provider.Secret{Name: name, From: from, Data: func(values map[provider.SecretKey][]byte) (map[string][]byte, error) {
		data := map[string][]byte{}
		for _, key := range from {
			data[key.Key] = values[key]
		}
		return data, nil
	}}
}

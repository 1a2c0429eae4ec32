package capi

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
)

// The values of Objects.Fork.
const (
	ForkBottlerocket = "Bottlerocket"
	ForkExternalEtcd = "external etcd"
	ForkInPlace      = "InPlace"
)

func (b *builder) needsFork(feature string) {
	b.out.Fork = appendNew(b.out.Fork, feature)
	slices.Sort(b.out.Fork)
}

// extend adds the fields of one of the fork's types to a part of a stock object.
func (b *builder) extend(o *unstructured.Unstructured, fork any, path ...string) {
	for name, value := range b.fields(fork) {
		b.check(unstructured.SetNestedField(o.Object, value, slices.Concat(path, []string{name})...))
	}
}

type forkCluster struct {
	ManagedExternalEtcdRef clusterv1.ContractVersionedObjectReference `json:"managedExternalEtcdRef,omitzero"`
}

type forkProxy struct {
	HTTPProxy  string   `json:"httpProxy,omitempty"`
	HTTPSProxy string   `json:"httpsProxy,omitempty"`
	NoProxy    []string `json:"noProxy,omitempty"`
}

type forkMirror struct {
	Endpoint string      `json:"endpoint,omitempty"`
	CACert   string      `json:"caCert,omitempty"`
	Mirrors  []forkRoute `json:"mirrors,omitempty"`
}

type forkRoute struct {
	Registry  string   `json:"registry"`
	Endpoints []string `json:"endpoints"`
}

// forkProxy returns the proxy for machines that can take it only from a field.
func (b *builder) forkProxy(feature string) forkProxy {
	proxy := b.spec.Cluster.Spec.ProxyConfiguration
	if proxy == nil {
		return forkProxy{}
	}
	if provider.HasCredentials(proxy) {
		b.check(fmt.Errorf("%s cannot read the proxy's password from a Secret; in proxyConfiguration, name a proxy that needs none", feature))
	}
	return forkProxy{HTTPProxy: proxy.HTTPProxy, HTTPSProxy: proxy.HTTPSProxy, NoProxy: b.noProxy()}
}

func hostOSOf(m members) anywhere.HostOSConfiguration {
	if m.HostOS == nil {
		return anywhere.HostOSConfiguration{}
	}
	return *m.HostOS
}

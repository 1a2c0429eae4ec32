// Package kube builds what every client of the Kubernetes API here needs.
package kube

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

// NewScheme returns a scheme with the built-in kinds, Metal3's and ours.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		metal3.AddToScheme, baremetal.AddToScheme, metalsync.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

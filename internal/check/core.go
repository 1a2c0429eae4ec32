package check

import (
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/metalsync/metalsync/internal/manifest"
)

// Kubernetes' own types have no CRD, so these schemas stand in for one.

type (
	props      = apiextensionsv1.JSONSchemaProps
	properties = map[string]props
)

var (
	textType    = props{Type: "string"}
	flagType    = props{Type: "boolean"}
	numberType  = props{Type: "integer"}
	anyType     = props{XPreserveUnknownFields: new(true)}
	textList    = props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &textType}}
	textMapping = props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &textType}}
)

func coreKinds() catalog {
	kinds := catalog{}
	for kind, fields := range map[schema.GroupKind]properties{
		manifest.SecretKind:    {"data": textMapping, "stringData": textMapping, "type": textType, "immutable": flagType},
		manifest.ConfigMapKind: {"data": textMapping, "binaryData": textMapping, "immutable": flagType},
		manifest.NamespaceKind: {"spec": {Type: "object", Properties: properties{"finalizers": textList}}, "status": anyType},
	} {
		kinds[kind] = &definition{kind: kind, versions: map[string]func() (*objectSchema, error){"v1": compileOnce(fields)}}
	}
	return kinds
}

var metadataSchema = compileOnce(properties{
	"name": textType, "generateName": textType, "namespace": textType, "selfLink": textType, "uid": textType,
	"resourceVersion": textType, "generation": numberType, "creationTimestamp": textType,
	"deletionTimestamp": textType, "deletionGracePeriodSeconds": numberType,
	"labels": textMapping, "annotations": textMapping, "finalizers": textList,
	"ownerReferences": anyType, "managedFields": anyType,
})

func compileOnce(fields properties) func() (*objectSchema, error) {
	return sync.OnceValues(func() (*objectSchema, error) { return compile(&props{Type: "object", Properties: fields}) })
}

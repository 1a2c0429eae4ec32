package v1alpha1

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/metalsync/metalsync/api/internal/faults"
)

// Validate returns every fault of an AWSDatacenterConfig.
func (d *AWSDatacenterConfig) Validate() field.ErrorList {
	var f faults.List
	f.Need("spec.region", d.Spec.Region, "give a region, such as us-west-2")
	f.Need("spec.amiID", d.Spec.AMIID, "give the ID of a machine image")
	return f.Errors()
}

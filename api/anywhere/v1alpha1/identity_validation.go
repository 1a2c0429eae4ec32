package v1alpha1

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/metalsync/metalsync/api/internal/faults"
)

// Validate returns every fault of an OIDCConfig.
func (c *OIDCConfig) Validate() field.ErrorList {
	var f faults.List
	f.Need("spec.clientId", c.Spec.ClientID, "give the client that tokens are issued for")
	f.URL("spec.issuerUrl", c.Spec.IssuerURL, "https")
	f.If(len(c.Spec.RequiredClaims) > 1, "spec.requiredClaims", "has several claims; give at most one")
	return f.Errors()
}

// ValidateUpdate refuses every change, unless old is marked as a workload cluster's.
func (c *OIDCConfig) ValidateUpdate(old *OIDCConfig) field.ErrorList {
	var f faults.List
	f.If(old.Annotations[ManagedByAnnotation] == "" && !equality.Semantic.DeepEqual(old.Spec, c.Spec), "spec",
		"cannot be changed; put the new settings in an OIDCConfig of another name, and refer to that")
	return f.Errors()
}

// Validate returns every fault of a defaulted AWSIamConfig.
func (c *AWSIamConfig) Validate() field.ErrorList {
	var f faults.List
	f.Need("spec.awsRegion", c.Spec.AWSRegion, "give a region, such as us-west-2")
	f.If(len(c.Spec.BackendMode) == 0, "spec.backendMode", "is empty; give EKSConfigMap or CRD")
	f.If(slices.Contains(c.Spec.BackendMode, "MountedFile"), "spec.backendMode", "has MountedFile, which is not supported; give EKSConfigMap or CRD")
	for i, role := range c.Spec.MapRoles {
		at := faults.Item("spec.mapRoles", i)
		f.Need(at+".roleARN", role.RoleARN, "give the ARN of an IAM role")
		f.Need(at+".username", role.Username, "give the Kubernetes user that the role becomes")
	}
	for i, user := range c.Spec.MapUsers {
		at := faults.Item("spec.mapUsers", i)
		f.Need(at+".userARN", user.UserARN, "give the ARN of an IAM user")
		f.Need(at+".username", user.Username, "give the Kubernetes user that the IAM user becomes")
	}
	return f.Errors()
}

// ValidateUpdate lets only the mappings change.
func (c *AWSIamConfig) ValidateUpdate(old *AWSIamConfig) field.ErrorList {
	var f faults.List
	f.Frozen("spec.awsRegion", old.Spec.AWSRegion, c.Spec.AWSRegion)
	f.Frozen("spec.partition", old.Spec.Partition, c.Spec.Partition)
	f.Frozen("spec.backendMode", unordered(old.Spec.BackendMode), unordered(c.Spec.BackendMode))
	return f.Errors()
}

package capi

import (
	"errors"

	"github.com/metalsync/metalsync/internal/clusterspec"
)

// Build returns the objects of a valid spec, or of a Redacted copy of one.
func Build(spec *clusterspec.Spec) (*Objects, error) {
	return nil, errors.ErrUnsupported
}

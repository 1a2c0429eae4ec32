package baremetalset

import (
	"context"
	"slices"

	"github.com/metalsync/metalsync/internal/wave"
)

const imagePart = "image"

// outdatedParts names what a host would get otherwise if it were claimed now.
// While an input cannot be read, the last verdict on it stands.
func (r *reconciler) outdatedParts(ctx context.Context, s *scope, c *claim) []string {
	var parts []string
	last := s.set.Status.OutdatedHosts[c.hostname]
	if s.image == nil && slices.Contains(last, imagePart) || s.image != nil && wave.ImageDiffers(c.host.Spec.Image, s.image, s.spec.OSImageDeploymentType) {
		parts = append(parts, imagePart)
	}
	for _, kind := range dataKinds {
		if s.login == nil && slices.Contains(last, string(kind)) || s.login != nil && r.dataDiffers(ctx, s, c, kind) {
			parts = append(parts, string(kind))
		}
	}
	return parts
}

func (r *reconciler) dataDiffers(ctx context.Context, s *scope, c *claim, kind dataKind) bool {
	name := kind.secretOn(c.host)
	switch {
	case c.justWritten:
		return false
	case !kind.generated(s.set, c):
		return name.Name != kind.secretFor(s.set, c.hostname)
	case kind == networkData && addressKey("", s.addressOf(c.host, c.hostname)) != addressKey("", s.spec.BaremetalHosts[c.hostname].CtlPlaneIP):
		return true
	}
	// A Secret that another operator generated has no digest.
	secret := r.cachedSecret(ctx, name.Namespace, name.Name)
	if secret == nil {
		return slices.Contains(s.set.Status.OutdatedHosts[c.hostname], string(kind))
	}
	return secret.Annotations[digestAnnotation] != "" &&
		secret.Annotations[digestAnnotation] != kind.document(s.set, c.hostname, *s.login).Digest()
}

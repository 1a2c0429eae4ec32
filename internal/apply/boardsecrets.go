package apply

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Metal3 makes a host the owner of some of its Secrets, and does so again while the host is being deleted.
// They would be collected between the old host and its successor, so the stored replacement owns them meanwhile.

// holdSecrets makes the stored replacement an owner of the host's Secrets.
func (r *replacement) holdSecrets(ctx context.Context, c client.Writer, stored *corev1.Secret) error {
	return r.editOwners(ctx, c, metav1.OwnerReference{APIVersion: "v1", Kind: "Secret", Name: stored.Name, UID: stored.UID})
}

// disown takes the old host, once it has gone, off the Secrets' owners. The garbage collector may be slower.
func (r *replacement) disown(ctx context.Context, c client.Writer) error {
	return r.editOwners(ctx, c, map[string]any{"$patch": "delete", "uid": r.Old})
}

func (r *replacement) editOwners(ctx context.Context, c client.Writer, edit any) error {
	patch := encode(map[string]any{"metadata": map[string]any{"ownerReferences": []any{edit}}})
	for _, name := range []string{r.Host.Spec.BMC.CredentialsName, r.Host.Spec.PreprovisioningNetworkDataName} {
		if name == "" {
			continue
		}
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Host.Namespace, Name: name}}
		if err := c.Patch(ctx, secret, client.RawPatch(types.StrategicMergePatchType, []byte(patch))); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("keeping Secret %s/%s: %s", r.Host.Namespace, name, redactedReason(err))
		}
	}
	return nil
}

package provisionserver

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

const firstPort = 6190

// portError says why a server cannot have a port.
type portError string

func (e portError) Error() string { return string(e) }

// wantedPort is zero only for a server that has never had a port.
func wantedPort(s *server) int32 { return cmp.Or(s.Spec.Port, s.Status.Port) }

// claimPort returns the server's port, allocating it if need be.
func (r *reconciler) claimPort(ctx context.Context, s *server) (int32, error) {
	port := wantedPort(s)
	reader := r.live
	if port != 0 && port == s.Status.Port {
		reader = r.client // Nothing is being decided, so the cache will do.
	}
	var all baremetal.OpenStackProvisionServerList
	if err := reader.List(ctx, &all); err != nil {
		return 0, err
	}
	others := slices.DeleteFunc(all.Items, func(o server) bool { return client.ObjectKeyFromObject(&o) == client.ObjectKeyFromObject(s) })
	if port == 0 {
		if port = lowestFreePort(others, func(port int32) bool { return r.backend.reserve(s, port) }); port == 0 {
			return 0, portError(fmt.Sprintf("no port from %d up is free", firstPort))
		}
	}
	for i := range others {
		if other := &others[i]; wantedPort(other) == port && outranks(other, s, port) {
			return 0, portError(fmt.Sprintf("port %d belongs to provision server %s/%s: choose another, or remove spec.port to have one allocated",
				port, other.Namespace, other.Name))
		}
	}
	if s.Spec.Port == 0 && !portIsApplied(s) {
		return port, r.patch(ctx, s, func() { s.Spec.Port = port })
	}
	return port, nil
}

func lowestFreePort(others []server, usable func(int32) bool) int32 {
	taken := map[int32]bool{}
	for i := range others {
		taken[others[i].Spec.Port], taken[others[i].Status.Port] = true, true
	}
	for port := int32(firstPort); port <= math.MaxUint16; port++ {
		if !taken[port] && usable(port) {
			return port
		}
	}
	return 0
}

// outranks settles a clash: a port stays with the server that holds it, and otherwise goes to the older.
func outranks(a, b *server, port int32) bool {
	if holds := a.Status.Port == port; holds != (b.Status.Port == port) {
		return holds
	}
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) < 0
}

// portIsApplied reports whether a manifest under server-side apply spells out
// the port. If that says 0, writing to it would be undone as drift, for ever.
func portIsApplied(s *server) bool {
	return slices.ContainsFunc(s.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		var fields map[string]any
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil ||
			json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			return false
		}
		_, found, _ := unstructured.NestedFieldNoCopy(fields, "f:spec", "f:port")
		return found
	})
}

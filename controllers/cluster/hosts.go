package cluster

import (
	"context"
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/rollout"
)

var (
	hostKind     = metal3.GroupVersion.WithKind("BareMetalHost")
	hardwareKind = schema.GroupVersionKind{Group: "tinkerbell.org", Version: "v1alpha1", Kind: "Hardware"}
	bmcKind      = schema.GroupVersionKind{Group: "bmc.tinkerbell.org", Version: "v1alpha1", Kind: "Machine"}
)

const (
	hardwareOwnerLabel = "v1alpha1.tinkerbell.org/ownerName"
	skipContactLabel   = "bmc.tinkerbell.org/skip-contact-check"
)

// stock is the unused hosts of a namespace.
type stock struct {
	labels []map[string]string
	// unreachable names those left out because of their BMC.
	unreachable []string
}

// checkHosts holds a spec for which there are too few spare hosts. Its reductions go ahead: they may free the hosts.
func (r *reconciler) checkHosts(ctx context.Context, s *scope) error {
	demand := s.demand()
	at := slices.IndexFunc(demand, func(c rollout.Change) bool { return c.Spare > 0 && c.Hardware != nil })
	if at < 0 {
		return nil
	}
	kind, count := demand[at].Hardware.Kind, r.unusedHardware
	if kind == hostKind.Kind {
		count = r.unusedHosts
	}
	unused, err := count(ctx, s.spec.Namespace())
	if err != nil {
		return err
	}
	var short []string
	for _, supply := range rollout.Spares(demand, unused.labels) {
		if supply.Short() {
			short = append(short, supply.Group+": "+supply.String())
		}
	}
	if len(short) == 0 {
		return nil
	}
	if s.record != nil && len(s.unconsented()) == 0 {
		if err := r.store(ctx, s, reduced(s.record, s.changes, s.built)); err != nil {
			return err
		}
	}
	message := fmt.Sprintf("%s. Add or free %s objects in namespace %s that match", redact.Sample(short, 5, "; "), kind, s.spec.Namespace())
	if len(unused.unreachable) > 0 {
		message += ". Left out because their BMC cannot be contacted: " + redact.Sample(unused.unreachable, 5, ", ")
	}
	return refuse(anywhere.HardwareInvalidReason, "%s", message)
}

// demand returns the changes, less the need that machines which exist already cover. A roll
// that is stuck holds its surge, and the change that mends it must not wait for another.
func (s *scope) demand() []rollout.Change {
	demand := slices.Clone(s.changes)
	for i, change := range demand {
		live, exists := s.live[change.Group]
		switch {
		case !exists:
		case change.Action == fleet.Roll:
			demand[i].Spare = max(change.Spare-max(live.Progress().Replicas-live.Replicas(), 0), 0)
		case change.Action == rollout.Grow:
			// An autoscaler may have passed the new minimum.
			demand[i].Spare = min(change.Spare, max(groupOf(s.built, change.Group).Min-live.Replicas(), 0))
		}
	}
	return demand
}

func (r *reconciler) unusedHosts(ctx context.Context, namespace string) (unused stock, err error) {
	var hosts metal3.BareMetalHostList
	err = r.client.List(ctx, &hosts, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	for i := range hosts.Items {
		if rollout.Unused(&hosts.Items[i]) {
			unused.labels = append(unused.labels, hosts.Items[i].Labels)
		}
	}
	return unused, ignoreAbsent(err)
}

func (r *reconciler) unusedHardware(ctx context.Context, namespace string) (unused stock, err error) {
	bmcs, err := r.list(ctx, bmcKind, client.InNamespace(namespace))
	if err != nil {
		return unused, err
	}
	dead := map[string]bool{}
	for i := range bmcs {
		dead[bmcs[i].GetName()] = uncontactable(&bmcs[i])
	}
	hardware, err := r.list(ctx, hardwareKind, client.InNamespace(namespace))
	for _, host := range hardware {
		bmc, _, _ := unstructured.NestedString(host.Object, "spec", "bmcRef", "name")
		switch _, owned := host.GetLabels()[hardwareOwnerLabel]; {
		case owned || host.GetDeletionTimestamp() != nil:
		case dead[bmc]:
			unused.unreachable = append(unused.unreachable, host.GetName())
		default:
			unused.labels = append(unused.labels, host.GetLabels())
		}
	}
	return unused, err
}

func uncontactable(bmc *unstructured.Unstructured) bool {
	conditions, _, _ := unstructured.NestedSlice(bmc.Object, "status", "conditions")
	return bmc.GetLabels()[skipContactLabel] != "true" && slices.ContainsFunc(conditions, func(item any) bool {
		c, _ := item.(map[string]any)
		return c["type"] == "Contactable" && c["status"] == "False"
	})
}

// consumerOf returns the name of the infrastructure machine that holds the named host, or "".
func (r *reconciler) consumerOf(ctx context.Context, kind, namespace, name string) (string, error) {
	gvk, path := hardwareKind, []string{"metadata", "labels", hardwareOwnerLabel}
	if kind == hostKind.Kind {
		gvk, path = hostKind, []string{"spec", "consumerRef", "name"}
	}
	host, err := r.get(ctx, gvk, namespace, name)
	if host == nil {
		return "", err
	}
	consumer, _, _ := unstructured.NestedString(host.Object, path...)
	return consumer, nil
}

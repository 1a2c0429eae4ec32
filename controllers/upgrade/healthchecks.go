package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pausedForAnnotation, on a MachineHealthCheck, lists the upgrades that keep it paused.
// One that is paused without it was paused by someone else, and we do not resume it.
const pausedForAnnotation = "metalsync.io/paused-for"

// pauseHealthChecks stops every check that could replace the machine, and so wipe it, while its node restarts.
func (s *shared) pauseHealthChecks(ctx context.Context, upgrade client.Object, machine *clusterv1.Machine) error {
	return s.editHealthChecks(ctx, upgrade, func(check *clusterv1.MachineHealthCheck, holders []string) {
		selector, err := metav1.LabelSelectorAsSelector(&check.Spec.Selector)
		covers := err == nil && check.Spec.ClusterName == machine.Spec.ClusterName && selector.Matches(labels.Set(machine.Labels))
		if !covers || len(holders) == 0 && metav1.HasAnnotation(check.ObjectMeta, clusterv1.PausedAnnotation) {
			return
		}
		if !slices.Contains(holders, upgrade.GetName()) {
			holders = append(holders, upgrade.GetName())
		}
		metav1.SetMetaDataAnnotation(&check.ObjectMeta, pausedForAnnotation, strings.Join(holders, " "))
		metav1.SetMetaDataAnnotation(&check.ObjectMeta, clusterv1.PausedAnnotation, "true")
	})
}

func (s *shared) resumeHealthChecks(ctx context.Context, upgrade client.Object) error {
	return s.editHealthChecks(ctx, upgrade, func(check *clusterv1.MachineHealthCheck, holders []string) {
		switch at := slices.Index(holders, upgrade.GetName()); {
		case at < 0:
		case len(holders) > 1:
			check.Annotations[pausedForAnnotation] = strings.Join(slices.Delete(holders, at, at+1), " ")
		default:
			delete(check.Annotations, pausedForAnnotation)
			delete(check.Annotations, clusterv1.PausedAnnotation)
		}
	})
}

func (s *shared) editHealthChecks(ctx context.Context, upgrade client.Object, edit func(check *clusterv1.MachineHealthCheck, holders []string)) error {
	var checks clusterv1.MachineHealthCheckList
	if err := s.client.List(ctx, &checks, client.InNamespace(upgrade.GetNamespace())); err != nil {
		return err
	}
	for _, check := range checks.Items {
		if err := s.patch(ctx, &check, func() { edit(&check, strings.Fields(check.Annotations[pausedForAnnotation])) }); err != nil {
			return fmt.Errorf("MachineHealthCheck %s: %w", check.Name, err)
		}
	}
	return nil
}

package provisionserver

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/imageserver"
)

var sha256Digest = regexp.MustCompile(`^[0-9a-f]{64}$`)

// readPods believes a report only if the pod that made it is ready and runs the present spec.
func (o *observation) readPods(d *appsv1.Deployment, pods []corev1.Pod, report map[string]string) {
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return !pod.DeletionTimestamp.IsZero() || pod.Status.Phase == corev1.PodFailed ||
			pod.Annotations[templateAnnotation] != d.Spec.Template.Annotations[templateAnnotation]
	})
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	fault, waiting := deploymentFault(d), "Waiting for the pod to be ready"
	for i := range pods {
		pod := &pods[i]
		switch {
		case !isReady(pod):
			fault = cmp.Or(fault, podFault(pod))
		case report[imageserver.ReportPod] != string(pod.UID) || !sha256Digest.MatchString(report[imageserver.ReportSHA256]):
			waiting = fmt.Sprintf("Waiting for pod %s to report its image", pod.Name)
		default:
			o.add(condition.True(deploymentReady, "The pod is serving the image"))
			o.sha256, o.address = report[imageserver.ReportSHA256], pod.Status.HostIP
			if o.nic != "" {
				o.address, o.addressError = report[imageserver.ReportAddress], report[imageserver.ReportAddressError]
			}
			return
		}
	}
	if fault != "" {
		o.fail(deploymentReady, fault)
	} else {
		o.add(condition.Waiting(deploymentReady, waiting))
	}
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// deploymentFault says why no pod could be created, as when a namespace forbids the host's network.
func deploymentFault(d *appsv1.Deployment) string {
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			return c.Message
		}
	}
	return ""
}

// podFault says what keeps a pod from being ready, or nothing if it is only starting.
func podFault(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return fmt.Sprintf("pod %s cannot be scheduled: %s", pod.Name, c.Message)
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		exit, waiting := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated), c.State.Waiting
		switch {
		case exit != nil && exit.ExitCode != 0:
			return fmt.Sprintf("container %s of pod %s exited with code %d: %s",
				c.Name, pod.Name, exit.ExitCode, cmp.Or(strings.TrimSpace(exit.Message), exit.Reason))
		case waiting != nil && waiting.Reason != "PodInitializing" && waiting.Reason != "ContainerCreating":
			return fmt.Sprintf("container %s of pod %s: %s: %s", c.Name, pod.Name, waiting.Reason, waiting.Message)
		}
	}
	return ""
}

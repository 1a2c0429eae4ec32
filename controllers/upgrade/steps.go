package upgrade

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/metalsync/metalsync/api/condition"
)

const podCreated condition.Type = "UpgraderPodCreated"

// steps are in order. All but the first and the last are a container of the pod.
var steps = [...]struct {
	condition condition.Type
	container string
}{
	{podCreated, ""},
	{"BinariesCopied", copier},
	{"ContainerdUpgraded", containerdUpgrader},
	{"CNIPluginsUpgraded", pluginsUpgrader},
	{"KubeadmUpgraded", kubeadmUpgrader},
	{"KubeletUpgraded", kubeletUpgrader},
	{"PostUpgradeCleanupCompleted", cleaner},
	{"NodeReady", ""},
}

const lastStep = len(steps) - 1

// progress is how far a node has come.
type progress struct {
	// done is the number of steps that have succeeded. The other fields are about the next one.
	done    int
	message string
	trouble bool
	// fatal is the reason to give up, if there is one.
	fatal string
}

func stepsDone(conditions condition.Conditions) (done int) {
	for done < lastStep && conditions.IsTrue(steps[done].condition) {
		done++
	}
	return done
}

func (p progress) conditions() []condition.Condition {
	var all []condition.Condition
	for i, step := range steps {
		switch t := step.condition; {
		case i < p.done:
			all = append(all, condition.True(t, ""))
		case i > p.done:
			all = append(all, condition.Unknown(t, ""))
		case p.fatal != "":
			all = append(all, condition.Failed(t, condition.SeverityError, p.message))
		case p.trouble:
			all = append(all, condition.Failed(t, condition.SeverityWarning, p.message))
		default:
			all = append(all, condition.Waiting(t, p.message))
		}
	}
	return all
}

func podProgress(pod *corev1.Pod) progress {
	states := map[string]corev1.ContainerStatus{}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		states[status.Name] = status
	}
	for i := 1; i < lastStep; i++ {
		status := states[steps[i].container]
		if ended := status.State.Terminated; ended != nil && ended.ExitCode == 0 {
			continue
		}
		p := progress{done: i}
		p.message, p.trouble = describe(status)
		p.message = "container " + steps[i].container + " " + p.message
		if pod.Status.Phase == corev1.PodFailed {
			p.fatal, p.message = "PodFailed", fmt.Sprintf("the pod failed (%s): %s", cmp.Or(pod.Status.Reason, "no reason given"), p.message)
		}
		return p
	}
	return progress{done: lastStep}
}

// describe leaves out what the container wrote, which could hold a secret.
func describe(status corev1.ContainerStatus) (message string, trouble bool) {
	switch ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); {
	case ended != nil && ended.ExitCode != 0:
		return fmt.Sprintf("exited with code %d", ended.ExitCode), true
	case status.State.Running != nil:
		return "is running", false
	case status.State.Waiting != nil:
		return "is waiting: " + status.State.Waiting.Reason, false
	}
	return "has not started", false
}

// nodeProgress holds the next node back while this one says that it is unwell or has another version.
func nodeProgress(node *corev1.Node, wanted string) progress {
	if runs := node.Status.NodeInfo.KubeletVersion; older(runs, wanted) || older(wanted, runs) {
		return progress{done: lastStep, message: "the kubelet reports " + runs}
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return progress{done: lastStep, message: "the Node is not ready"}
		}
	}
	return progress{done: len(steps)}
}

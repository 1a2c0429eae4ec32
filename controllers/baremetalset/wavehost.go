package baremetalset

import (
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/wave"
)

func draining(host *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(host.ObjectMeta, fleet.DrainingAnnotation)
}

// down reports whether a host counts against maxUnavailable.
func down(host *metal3.BareMetalHost) bool {
	return !installed(host) || host.Status.ErrorType != "" || !host.Spec.Online || !host.Status.PoweredOn ||
		fleet.Doubtful(host) || fleet.Replacing(host) || // Their status is from before.
		host.DeletionTimestamp != nil || !fleet.Deploys(&host.Spec) && !host.Spec.ExternallyProvisioned
}

func (r *reconciler) reinstallFailed(host *metal3.BareMetalHost) bool {
	return host.Status.ErrorType != "" || r.installFailed(host)
}

// asks reports whether the set still asks for a target. The empty one, from outside Git, is whatever it asks for.
func (s *scope) asks(hostname, target string) bool {
	inputs := wave.InputsOf(s.set, hostname)
	return target == "" || target == inputs.Target("") || target == inputs.Target(s.served)
}

// approved reports whether a host has unused consent to what the set would install now.
func (s *scope) approved(c *claim) bool {
	target, consented := fleet.ReinstallConsent(c.host)
	return consented && s.asks(c.hostname, target)
}

// mayInstall reports whether a host that the wave has wiped may get what the set would install now.
func (s *scope) mayInstall(c *claim) bool {
	return s.approved(c) || s.asks(c.hostname, c.host.Annotations[fleet.ReinstallingAnnotation])
}

// wiped reports whether a host of the wave is clean and may have its image.
func (s *scope) wiped(c *claim) bool {
	host := c.host
	return fleet.Reinstalling(host) && !fleet.Deploys(&host.Spec) && idle(host) && host.Status.Provisioning.Image.URL == "" &&
		host.DeletionTimestamp == nil && !fleet.Retiring(host) && !fleet.Untouchable(host) && !fleet.Held(host) && s.mayInstall(c)
}

// resumeReinstall goes with the image that a host of the wave gets. It uses up consent that was given since the wipe.
func (s *scope) resumeReinstall(c *claim, host *metal3.BareMetalHost) {
	if !fleet.Reinstalling(host) {
		return
	}
	host.Spec.Online = true
	if target, _ := fleet.ReinstallConsent(host); s.approved(c) {
		host.Annotations[fleet.ReinstallingAnnotation], host.Annotations[fleet.TokenAnnotation] = target, fleet.NewToken()
		delete(host.Annotations, fleet.ConsentAnnotation)
	}
}

// waveStatus returns nil if no reinstall is approved or under way. It also notes those under way.
func (r *reconciler) waveStatus(s *scope) *baremetal.WaveStatus {
	var status baremetal.WaveStatus
	for _, c := range s.claimsIn(serving) {
		switch _, consented := fleet.ReinstallConsent(c.host); {
		case fleet.Reinstalling(c.host) && r.reinstallFailed(c.host):
			status.Failed = append(status.Failed, c.hostname)
		case fleet.Reinstalling(c.host):
			status.Reinstalling = append(status.Reinstalling, c.hostname)
		case draining(c.host):
			status.Draining = append(status.Draining, c.hostname)
		case consented:
			status.Waiting++
		}
		s.noteReinstall(c)
	}
	left := status.Waiting
	for _, list := range [][]string{status.Draining, status.Reinstalling, status.Failed} {
		slices.Sort(list)
		left += len(list)
	}
	if left == 0 {
		return nil
	}
	s.notes.add(waveLeft, fmt.Sprint(left))
	return &status
}

func (s *scope) noteReinstall(c *claim) {
	switch blank := !fleet.Deploys(&c.host.Spec); {
	case !fleet.Reinstalling(c.host):
	case s.sound && (blank || fleet.Looping(c.host)) && !s.mayInstall(c):
		s.notes.add(otherTarget, c.String())
	case fleet.Held(c.host) && (blank || fleet.Looping(c.host)):
		s.notes.add(hostHeld, c.String())
	default:
		s.notes.add(beingReinstalled, c.String())
	}
}

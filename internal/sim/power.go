package sim

import (
	"context"
	"encoding/json"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
)

// rebootRequests reports whether the bare annotation asks for one power cycle,
// and whether a keyed one holds the machine off.
func (p *pass) rebootRequests() (cycle, hold bool) {
	installed := p.inState(metal3.StateProvisioned, metal3.StateExternallyProvisioned)
	for key, value := range p.host.Annotations {
		prefix, _, keyed := strings.Cut(key, "/")
		if prefix != metal3.RebootAnnotationPrefix {
			continue
		}
		var args metal3.RebootAnnotationArguments
		_ = json.Unmarshal([]byte(value), &args) // Any other value means the defaults.
		if installed || args.Force {
			cycle, hold = cycle || !keyed, hold || keyed
		}
	}
	return cycle, hold
}

// managePower brings a settled machine's power into line with its host.
func (p *pass) managePower(ctx context.Context) error {
	if fault := p.bmcFault(); fault != nil {
		p.fail(metal3.PowerManagementError, fault)
		return nil
	}
	if p.status.PoweredOn != p.machine.PoweredOn {
		p.status.PoweredOn = p.machine.PoweredOn
		return nil
	}
	if !p.machine.PoweredOn && p.annotated(metal3.RebootAnnotationPrefix) {
		return p.consume(ctx, metal3.RebootAnnotationPrefix)
	}
	cycle, hold := p.rebootRequests()
	stayOn := p.host.Spec.Online && !hold || p.host.Spec.DisablePowerOff && p.machine.PoweredOn
	if (stayOn && !cycle) != p.machine.PoweredOn {
		if p.failing(StepPower) {
			p.fail(metal3.PowerManagementError, simulatedFailure(StepPower))
			return nil
		}
		if p.host.Spec.DisablePowerOff && cycle {
			return p.rebootInPlace(ctx)
		}
		if err := p.act(func(m *record) { switchPower(&m.Machine, stayOn) }); err != nil {
			return err
		}
		p.status.PoweredOn = p.machine.PoweredOn
	}
	if p.status.ErrorType == metal3.PowerManagementError {
		p.clearError()
	}
	return nil
}

// switchPower flips the power. Going off with the aim of staying on is a reboot.
func switchPower(m *Machine, stayOn bool) {
	switch {
	case !m.PoweredOn:
		m.PoweredOn = true
	case stayOn:
		m.PoweredOn = false
		m.Reboots++
	default:
		m.powerOff()
	}
}

// rebootInPlace takes the request first: no power state would show that it had been served.
func (p *pass) rebootInPlace(ctx context.Context) error {
	if err := p.consume(ctx, metal3.RebootAnnotationPrefix); err != nil {
		return err
	}
	return p.act(func(m *record) { m.Reboots++ })
}

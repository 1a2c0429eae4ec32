package sim

import (
	"cmp"
	"context"
	"fmt"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
)

func (p *pass) handleState(ctx context.Context) error {
	switch p.state() {
	case metal3.StateNone, metal3.StateUnmanaged:
		p.handleUnmanaged()
	case metal3.StateRegistering:
		p.handleRegistered()
	case metal3.StateInspecting:
		return p.handleInspecting(ctx)
	case metal3.StateMatchProfile:
		p.enter(metal3.StatePreparing)
	case metal3.StatePreparing:
		return p.handlePreparing()
	case metal3.StateAvailable, metal3.StateReady:
		return p.handleAvailable(ctx)
	case metal3.StateProvisioning:
		return p.handleProvisioning(ctx)
	case metal3.StateProvisioned, metal3.StateExternallyProvisioned:
		return p.handleInstalled(ctx)
	case metal3.StateDeprovisioning:
		return p.handleDeprovisioning()
	case metal3.StatePoweringOffBeforeDelete:
		return p.handlePoweringOff()
	case metal3.StateDeleting:
		return p.handleDeleting(ctx)
	default:
		return fmt.Errorf("the host is in the unknown state %q", p.state())
	}
	return nil
}

func (p *pass) handleUnmanaged() {
	switch {
	case p.host.HasBMCDetails():
		p.enter(metal3.StateRegistering)
	case p.inState(metal3.StateNone):
		p.status.OperationalStatus = metal3.OperationalStatusDiscovered
		p.enter(metal3.StateUnmanaged)
	}
}

func (p *pass) handleRegistered() {
	switch {
	case p.host.Spec.ExternallyProvisioned:
		p.enter(metal3.StateExternallyProvisioned)
	case p.host.InspectionDisabled():
		p.enter(metal3.StatePreparing)
	default:
		p.enter(metal3.StateInspecting)
	}
}

func (p *pass) handlePreparing() error {
	raid := p.host.Spec.RAID
	rebuild := raid != nil && !equality.Semantic.DeepEqual(raid, p.status.Provisioning.RAID)
	err := p.act(func(m *record) {
		m.Node.Inspected = false
		if rebuild && m.Installed {
			m.wipe()
		}
	})
	p.status.Provisioning.RAID, p.status.Provisioning.Firmware = raid, p.host.Spec.Firmware //nolint:staticcheck // Still served.
	p.status.PoweredOn = p.machine.PoweredOn
	p.clearError()
	p.enter(metal3.StateAvailable)
	return err
}

func (p *pass) handleAvailable(ctx context.Context) error {
	spec, applied := &p.host.Spec, &p.status.Provisioning
	switch {
	case spec.ExternallyProvisioned:
		p.enter(metal3.StateExternallyProvisioned)
	case p.inspectionRequested():
		p.enter(metal3.StateInspecting)
	case !equality.Semantic.DeepEqual(spec.RAID, applied.RAID),
		!equality.Semantic.DeepEqual(spec.Firmware, applied.Firmware): //nolint:staticcheck // Still served.
		p.enter(metal3.StatePreparing)
	case p.host.NeedsProvisioning():
		p.clearError()
		p.recordRootDevice()
		p.enter(metal3.StateProvisioning)
	default:
		return p.managePower(ctx)
	}
	return nil
}

func (p *pass) handleInstalled(ctx context.Context) error {
	if err := p.adopt(); err != nil {
		return err
	}
	external := p.inState(metal3.StateExternallyProvisioned)
	switch {
	case !external && cancelled(p.host):
		p.enter(metal3.StateDeprovisioning)
	case !external || p.host.Spec.ExternallyProvisioned:
		return p.managePower(ctx)
	case p.host.NeedsHardwareInspection():
		p.enter(metal3.StateInspecting)
	default:
		p.enter(metal3.StatePreparing)
	}
	return nil
}

// adopt takes over an installation without touching the machine. One that the
// simulator has never written to is believed to hold what its host says.
func (p *pass) adopt() error {
	if p.machine.Node.Active || !p.enrolled() {
		return nil
	}
	return p.act(func(m *record) {
		m.Node.Active, m.Node.Cleaned = true, false
		if m.untouched() {
			m.Installed, m.ImageURL = true, p.status.Provisioning.Image.URL
			m.PoweredOn = p.status.PoweredOn || p.host.Spec.ExternallyProvisioned
		}
	})
}

// cancelled reports whether the spec no longer asks for what is, or is being, installed.
func cancelled(host *metal3.BareMetalHost) bool {
	method := func(d *metal3.CustomDeploy) string { return cmp.Or(d, &metal3.CustomDeploy{}).Method }
	wantURL, haveURL := cmp.Or(host.Spec.Image, &metal3.Image{}).URL, host.Status.Provisioning.Image.URL
	wantMethod, haveMethod := method(host.Spec.CustomDeploy), method(host.Status.Provisioning.CustomDeploy)
	return wantURL == "" && wantMethod == "" ||
		haveURL != "" && haveURL != wantURL ||
		haveMethod != "" && haveMethod != wantMethod
}

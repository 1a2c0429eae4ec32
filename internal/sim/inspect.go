package sim

import (
	"context"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const hardwareDataFinalizer = metal3.BareMetalHostFinalizer + "/hardwareData"

func (p *pass) inspectionRequested() bool {
	return p.annotated(metal3.InspectAnnotationPrefix) && !p.host.InspectionDisabled()
}

func (p *pass) handleInspecting(ctx context.Context) error {
	switch {
	case p.host.InspectionDisabled():
		p.enter(metal3.StatePreparing)
		return nil
	case p.inspectionRequested():
		p.wantsSlot = true
		return p.consume(ctx, metal3.InspectAnnotationPrefix)
	case !p.worked():
		return nil
	}
	details, fault := hardwareOf(p.host)
	if p.failing(StepInspect) {
		fault = simulatedFailure(StepInspect)
	}
	if fault != nil {
		p.fail(metal3.InspectionError, fault)
		return nil
	}
	err := p.act(func(m *record) {
		if !m.Node.Inspected {
			m.Node.Inspected, m.PoweredOn = true, true
			m.Reboots++
		}
	})
	if err != nil {
		return err
	}
	if err := p.replaceHardwareData(ctx, details); err != nil {
		return err
	}
	p.status.HardwareDetails = details
	p.clearError()
	p.enter(metal3.StatePreparing)
	return nil
}

func (p *pass) replaceHardwareData(ctx context.Context, details *metal3.HardwareDetails) error {
	create := func() error {
		return p.client.Create(ctx, &metal3.HardwareData{
			ObjectMeta: p.childMeta(hardwareDataFinalizer),
			Spec:       metal3.HardwareDataSpec{HardwareDetails: details},
		})
	}
	if err := create(); !apierrors.IsAlreadyExists(err) {
		return err
	}
	if err := p.deleteHardwareData(ctx); err != nil {
		return err
	}
	return create()
}

func (p *pass) deleteHardwareData(ctx context.Context) error {
	data := &metal3.HardwareData{}
	if err := p.live.Get(ctx, p.key, data); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := p.removeFinalizer(ctx, data, hardwareDataFinalizer); err != nil {
		return err
	}
	return client.IgnoreNotFound(p.client.Delete(ctx, data))
}

package sim

import (
	"context"
	"encoding/json"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// consume deletes an annotation that has had its effect, and ends the pass.
func (p *pass) consume(ctx context.Context, key string) error {
	delete(p.host.Annotations, key)
	return p.saveHost(ctx)
}

// loadStatusAnnotation gives a new host the status that it was created with.
// As in Metal3, one that does not parse is dropped and the host starts from nothing.
func (p *pass) loadStatusAnnotation(ctx context.Context) error {
	value, found := p.host.Annotations[metal3.StatusAnnotation]
	if !found {
		return nil
	}
	if p.status.LastUpdated != nil {
		return p.consume(ctx, metal3.StatusAnnotation)
	}
	var status metal3.BareMetalHostStatus
	if err := json.Unmarshal([]byte(value), &status); err != nil {
		log.FromContext(ctx).Info("dropping the status annotation", "cause", err.Error())
		return p.consume(ctx, metal3.StatusAnnotation)
	}
	// Read live, because a restore creates it only a moment before the host.
	var data metal3.HardwareData
	if err := p.live.Get(ctx, p.key, &data); client.IgnoreNotFound(err) != nil {
		return err
	}
	if data.Spec.HardwareDetails != nil {
		status.HardwareDetails = data.Spec.HardwareDetails
	}
	status.LastUpdated = new(metav1.Now())
	*p.status = status
	return nil
}

// loadHardware takes what is known of the hardware without an inspection.
func (p *pass) loadHardware(ctx context.Context) error {
	var data metal3.HardwareData
	if err := p.client.Get(ctx, p.key, &data); client.IgnoreNotFound(err) != nil {
		return err
	}
	details := data.Spec.HardwareDetails
	if details != nil && details.CPU.Arch != "" && p.host.Spec.Architecture == "" {
		p.host.Spec.Architecture = details.CPU.Arch
		return p.saveHost(ctx)
	}
	value, annotated := p.host.Annotations[metal3.HardwareDetailsAnnotation]
	if annotated && details == nil {
		if err := json.Unmarshal([]byte(value), &details); err != nil {
			log.FromContext(ctx).Info("dropping the hardware details annotation", "cause", err.Error())
			details = nil
		}
	}
	wanted := p.status.HardwareDetails == nil || p.host.InspectionDisabled()
	if wanted && details != nil && !equality.Semantic.DeepEqual(details, p.status.HardwareDetails) {
		p.status.HardwareDetails = details
		return nil
	}
	if annotated {
		return p.consume(ctx, metal3.HardwareDetailsAnnotation)
	}
	return nil
}

// detachArguments reads the detached annotation. Any value that is not JSON means the defaults.
func (p *pass) detachArguments() (args metal3.DetachedAnnotationArguments) {
	_ = json.Unmarshal([]byte(p.host.Annotations[metal3.DetachedAnnotation]), &args)
	return args
}

// detach lets go of the machine while the annotation asks for that, and takes it back afterwards.
func (p *pass) detach(context.Context) error {
	settled := p.inState(metal3.StateProvisioned, metal3.StateExternallyProvisioned, metal3.StateAvailable, metal3.StateReady)
	switch {
	case !p.inState(metal3.StateDeleting) && p.annotated(metal3.DetachedAnnotation) && (settled || p.detachArguments().Force):
		p.clearError()
		p.status.OperationalStatus = metal3.OperationalStatusDetached
		p.ended = true
		return p.dropNode()
	case p.status.OperationalStatus == metal3.OperationalStatusDetached:
		p.resume()
	}
	return nil
}

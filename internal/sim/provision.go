package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// errNoData stalls a deploy with no error on the host, as in Metal3.
var errNoData = errors.New("waiting for a data Secret")

func (p *pass) specImage() metal3.Image { return *cmp.Or(p.host.Spec.Image, &metal3.Image{}) }

func (p *pass) handleProvisioning(ctx context.Context) error {
	if p.status.ErrorType != "" || cancelled(p.host) {
		p.enter(metal3.StateDeprovisioning)
		return nil
	}
	if !p.machine.Node.Active && !p.machine.Node.Deploy.Started {
		if err := p.startDeploy(ctx); err != nil || !p.machine.Node.Deploy.Started {
			return err
		}
	}
	if !p.machine.Node.Active {
		if err := p.finishDeploy(ctx); err != nil || !p.machine.Node.Active {
			return err
		}
	}
	// Metal3 records the spec as it is now, which may not be what was installed.
	p.status.Provisioning.Image, p.status.Provisioning.CustomDeploy = p.specImage(), p.host.Spec.CustomDeploy
	p.status.PoweredOn = p.machine.PoweredOn
	p.clearError()
	p.enter(metal3.StateProvisioned)
	return nil
}

// startDeploy reads the image and the cloud-init documents, once, and cleans a newly enrolled machine.
func (p *pass) startDeploy(ctx context.Context) error {
	docs, err := p.readDocuments(ctx)
	if errors.Is(err, errNoData) {
		log.FromContext(ctx).V(1).Info("the deploy cannot start", "cause", err.Error())
		p.again = p.RetryUnit
		return nil
	}
	if err != nil || !p.admit() {
		return err
	}
	disk, fault := docs.firstBoot(p.host.Name)
	if fault = cmp.Or(fault, p.cleaningFault()); fault != nil {
		p.fail(metal3.ProvisioningError, fault)
		return nil
	}
	return p.act(func(m *record) {
		p.clean(m)
		m.Node.Cleaned = false
		m.Node.Deploy = deploy{Started: true, Image: p.specImage(), Disk: disk}
	})
}

func (p *pass) finishDeploy(ctx context.Context) error {
	if !p.worked() {
		return nil
	}
	job := p.machine.Node.Deploy
	job.Disk.ImageURL = job.Image.URL
	fault := simulatedFailure(StepDeploy)
	if !p.failing(StepDeploy) {
		job.Disk.ImageDigest, fault = p.images.fetch(ctx, &job.Image)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case fault == nil:
		return p.act(func(m *record) {
			if !job.Image.IsLiveISO() {
				m.install(job.Disk)
			}
			m.PoweredOn, m.Node.Active, m.Node.Deploy = true, true, deploy{}
		})
	case !equality.Semantic.DeepEqual(job.Image, p.specImage()):
		p.again = p.RetryUnit
		return p.act(func(m *record) { m.Node.Cleaned, m.Node.Deploy = true, deploy{} })
	}
	p.fail(metal3.ProvisioningError, fmt.Errorf("image provisioning failed: %w", fault))
	return nil
}

func (p *pass) readDocuments(ctx context.Context) (docs documents, err error) {
	if docs.userData, err = p.readDocument(ctx, p.host.Spec.UserData, "userData"); err != nil {
		return docs, err
	}
	network := p.host.Spec.NetworkData
	if name := p.host.Spec.PreprovisioningNetworkDataName; network == nil && name != "" {
		network = &corev1.SecretReference{Name: name}
	}
	if docs.networkData, err = p.readDocument(ctx, network, "networkData"); err != nil {
		return docs, err
	}
	docs.metaData, err = p.readDocument(ctx, p.host.Spec.MetaData, "metaData")
	return docs, err
}

func (p *pass) readDocument(ctx context.Context, ref *corev1.SecretReference, key string) ([]byte, error) {
	if ref == nil {
		return nil, nil
	}
	if cmp.Or(ref.Namespace, p.key.Namespace) != p.key.Namespace {
		return nil, fmt.Errorf("%w: %s is not in the host's namespace", errNoData, key)
	}
	// Read live, because a claim writes the Secret only a moment before the host.
	var secret corev1.Secret
	err := p.live.Get(ctx, client.ObjectKey{Namespace: p.key.Namespace, Name: ref.Name}, &secret)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	for _, key := range []string{key, "value"} {
		if data, found := secret.Data[key]; found {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%w: Secret %s is absent or has no key %s", errNoData, ref.Name, key)
}

func (p *pass) needsCleaning(m *record) bool {
	return !m.Node.Cleaned && p.host.Spec.AutomatedCleaningMode != metal3.CleaningModeDisabled
}

func (p *pass) cleaningFault() error {
	if p.needsCleaning(&p.machine) && p.failing(StepClean) {
		return fmt.Errorf("cleaning failed: %w", simulatedFailure(StepClean))
	}
	return nil
}

func (p *pass) clean(m *record) {
	if p.needsCleaning(m) {
		m.wipe()
	}
	m.Node.Cleaned = true
}

func (p *pass) handleDeprovisioning() error {
	if !p.enrolled() { // Deleted, with no credentials to enrol it with.
		p.enter(metal3.StateDeleting)
		return nil
	}
	if p.host.WasProvisioned() && !p.machine.Node.Cleaned {
		if err := p.adopt(); err != nil {
			return err
		}
	}
	if !p.worked() {
		return nil
	}
	if fault := p.cleaningFault(); fault != nil {
		p.fail(metal3.ProvisioningError, fault)
		p.abandon(metal3.StatePoweringOffBeforeDelete)
		return nil
	}
	err := p.act(func(m *record) {
		p.clean(m)
		m.powerOff()
		m.Node.Active, m.Node.Deploy = false, deploy{}
	})
	p.status.Provisioning.Image, p.status.Provisioning.CustomDeploy = metal3.Image{}, nil
	p.status.PoweredOn = false
	p.clearError()
	if p.deleted() {
		p.enter(metal3.StatePoweringOffBeforeDelete)
	} else {
		p.enter(metal3.StateAvailable)
	}
	return err
}

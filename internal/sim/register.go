package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var drivers = []string{"ipmi", "libvirt", "redfish", "redfish-virtualmedia", "redfish-uefihttp",
	"idrac-redfish", "idrac-virtualmedia", "ilo5-redfish", "ilo5-virtualmedia"}

// bmcDriver returns the scheme of the BMC address without its transport. A bare address means IPMI.
func bmcDriver(host *metal3.BareMetalHost) string {
	scheme, _, found := strings.Cut(host.Spec.BMC.Address, "://")
	if !found {
		return "ipmi"
	}
	driver, _, _ := strings.Cut(strings.ToLower(scheme), "+")
	return driver
}

// enrolled reports whether the provisioner manages the machine for this host.
func (p *pass) enrolled() bool { return p.machine.Node.UID == p.host.UID }

// ensureRegistered runs in every managed state, so a lost node is enrolled again.
func (p *pass) ensureRegistered(ctx context.Context) error {
	if p.secret == nil || p.inState(metal3.StateDeleting) {
		return nil
	}
	fault, err := p.registrationFault(ctx)
	if err != nil {
		return err
	}
	if fault == nil && !p.enrolled() {
		if fault, err = p.enrol(ctx); err != nil {
			return err
		}
	}
	if fault != nil {
		p.status.TriedCredentials = p.credentialsStatus()
		p.fail(p.registrationErrorType(), fault)
		return nil
	}
	if p.status.Provisioning.ID == "" {
		if err := p.createFirmwareSettings(ctx); err != nil {
			return err
		}
	}
	p.recordRegistration()
	return nil
}

func (p *pass) registrationErrorType() metal3.ErrorType {
	if p.inState(metal3.StateProvisioned, metal3.StateExternallyProvisioned) && !p.enrolled() && p.failing(StepRegister) {
		return metal3.ProvisionedRegistrationError
	}
	return metal3.RegistrationError
}

func (p *pass) registrationFault(ctx context.Context) (fault, err error) {
	switch {
	case p.host.Spec.BMC.Address == "":
		return errors.New("spec.bmc.address is empty"), nil
	case !slices.Contains(drivers, bmcDriver(p.host)):
		return fmt.Errorf("unknown BMC type %q", bmcDriver(p.host)), nil
	case p.failing(StepRegister):
		return simulatedFailure(StepRegister), nil
	case !p.enrolled() && p.bmcFault() != nil:
		// Ironic tries the BMC only as it enrols a machine.
		return p.bmcFault(), nil
	}
	name := p.host.Spec.PreprovisioningNetworkDataName
	if name == "" || p.deleted() {
		return nil, nil
	}
	err = p.client.Get(ctx, client.ObjectKey{Namespace: p.key.Namespace, Name: name}, &corev1.Secret{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("preprovisioning network data Secret %s does not exist", name), nil
	}
	return nil, err
}

// enrol takes the machine, unless another host of this cluster has it. A node
// whose host is not here belongs to a lost cluster, whose Ironic went with it.
func (p *pass) enrol(ctx context.Context) (fault, err error) {
	previous := p.machine.Node
	if previous.UID != "" {
		var other metal3.BareMetalHost
		if err := p.client.Get(ctx, previous.Host, &other); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if other.UID == previous.UID {
			return p.clash(), nil
		}
	}
	err = p.act(func(m *record) {
		if m.Node.UID == previous.UID {
			m.Node = node{Host: p.key, UID: p.host.UID}
		}
	})
	if err == nil && !p.enrolled() {
		return p.clash(), nil
	}
	return nil, err
}

func (p *pass) clash() error {
	other := p.machine.Node.Host
	return fmt.Errorf("MAC address %s conflicts with existing node %s~%s", p.machineID(), other.Namespace, other.Name)
}

func (p *pass) dropNode() error {
	if !p.enrolled() {
		return nil
	}
	return p.act(func(m *record) { m.Node = node{} })
}

func (p *pass) recordRegistration() {
	s := p.status
	failed := s.ErrorType == metal3.RegistrationError || s.ErrorType == metal3.ProvisionedRegistrationError
	if failed || s.OperationalStatus == "" || s.OperationalStatus == metal3.OperationalStatusDiscovered {
		p.clearError()
	}
	// Metal3 goes by the Secret's version. Going by its content keeps hosts that
	// share a Secret from all being rewritten whenever one more becomes an owner.
	content := fmt.Sprintf("%s %q %q", p.secret.UID, p.secret.Data["username"], p.secret.Data["password"])
	good := s.GoodCredentials.Reference
	if good == nil || good.Name != p.secret.Name || failed || cmp.Or(p.memo.credentials, content) != content {
		s.TriedCredentials, s.GoodCredentials = p.credentialsStatus(), p.credentialsStatus()
	}
	if s.GoodCredentials.Version == p.before.Status.GoodCredentials.Version {
		p.memo.credentials = content
	}
	s.Provisioning.ID = string(p.host.UID)
	s.HardwareProfile = cmp.Or(s.HardwareProfile, p.host.Spec.HardwareProfile, "unknown")
	if s.Provisioning.RootDeviceHints == nil {
		p.recordRootDevice()
	}
}

func (p *pass) recordRootDevice() {
	p.status.Provisioning.RootDeviceHints = cmp.Or(p.host.Spec.RootDeviceHints, &metal3.RootDeviceHints{DeviceName: "/dev/sda"})
}

func (p *pass) credentialsStatus() metal3.CredentialsStatus {
	return metal3.CredentialsStatus{
		Reference: &corev1.SecretReference{Namespace: p.secret.Namespace, Name: p.secret.Name},
		Version:   p.secret.ResourceVersion,
	}
}

func (p *pass) createFirmwareSettings(ctx context.Context) error {
	if p.deleted() {
		return nil
	}
	return client.IgnoreAlreadyExists(p.client.Create(ctx, &metal3.HostFirmwareSettings{
		ObjectMeta: p.childMeta(),
		Spec:       metal3.HostFirmwareSettingsSpec{Settings: metal3.DesiredSettingsMap{}},
	}))
}

// childMeta is the metadata of an object that belongs to the host and has its name.
func (p *pass) childMeta(finalizers ...string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.key.Namespace, Name: p.key.Name, Finalizers: finalizers,
		OwnerReferences: []metav1.OwnerReference{p.ownerReference(true)}}
}

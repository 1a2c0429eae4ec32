package hardwarecsv

import (
	"cmp"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/render"
)

// IPPlaceholder stands for a row's bmc_ip in HostOptions.BMCAddress.
const IPPlaceholder = "{ip}"

// Manifests are the objects made from a file.
type Manifests struct {
	Objects []any
	// Credentials are the Secrets that hold BMC passwords. They are kept apart, so that none is committed by accident.
	Credentials []any
}

// HostOptions has what a BareMetalHost needs and the file does not say.
type HostOptions struct {
	Namespace string
	// BMCAddress is Metal3's address of a BMC, with IPPlaceholder in it.
	BMCAddress string
	// Running says that the machines are in service, so Metal3 must neither reboot nor install them.
	Running bool
}

// manifest is an object with no status.
type manifest[T any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec T `json:"spec"`
}

// Hosts returns a BareMetalHost for each machine of the named file, with its network data.
func Hosts(file string, machines []Machine, opts HostOptions) (Manifests, error) {
	var out Manifests
	var problems []render.Problem
	for _, m := range machines {
		if !m.BMC.IsValid() {
			problems = append(problems, render.Problem{File: file, Line: m.Line,
				Message: "has no BMC, without which Metal3 cannot manage a machine", Remedy: "fill in " + colBMC + " and its credentials, or remove the row"})
			continue
		}
		network, err := m.NetworkData().YAML()
		if err != nil {
			return out, err
		}
		networkSecret := secret(opts.Namespace, m.Hostname+"-network", map[string]string{"networkData": string(network)})
		host := m.host(opts)
		host.Spec.NetworkData = &corev1.SecretReference{Name: networkSecret.Name}
		out.Objects = append(out.Objects, host, networkSecret)
		if m.Secret == "" {
			out.Credentials = append(out.Credentials, m.credentials(opts.Namespace, host.Spec.BMC.CredentialsName))
		}
	}
	if len(problems) > 0 {
		return Manifests{}, &render.Error{Problems: problems}
	}
	return out, nil
}

func (m Machine) host(opts HostOptions) manifest[metal3.BareMetalHostSpec] {
	ip := m.BMC.String()
	if m.BMC.Is6() {
		ip = "[" + ip + "]"
	}
	host := manifest[metal3.BareMetalHostSpec]{
		TypeMeta:   metav1.TypeMeta{APIVersion: metal3.GroupVersion.String(), Kind: "BareMetalHost"},
		ObjectMeta: metav1.ObjectMeta{Namespace: opts.Namespace, Name: m.Hostname, Labels: m.Labels},
		Spec: metal3.BareMetalHostSpec{
			BootMACAddress:  m.MAC,
			BMC:             metal3.BMCDetails{Address: strings.ReplaceAll(opts.BMCAddress, IPPlaceholder, ip), CredentialsName: cmp.Or(m.Secret, m.Hostname+"-bmc")},
			RootDeviceHints: &metal3.RootDeviceHints{DeviceName: m.Disk},
		},
	}
	if opts.Running {
		host.Spec.Online, host.Spec.ExternallyProvisioned = true, true
		host.Annotations = map[string]string{metal3.InspectAnnotationPrefix: string(metal3.InspectionModeDisabled)}
	}
	return host
}

func (m Machine) credentials(namespace, name string) *corev1.Secret {
	return secret(namespace, name, map[string]string{corev1.BasicAuthUsernameKey: m.Username, corev1.BasicAuthPasswordKey: m.Password})
}

func secret(namespace, name string, data map[string]string) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		StringData: data,
	}
}

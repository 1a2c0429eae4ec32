package capitest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"
)

const (
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
	// hostLabel is how the provider tells which Node runs on a host.
	hostLabel = "metal3.io/uuid"
)

// kubeadmRun is what a machine's bootstrap data tells kubeadm.
type kubeadmRun struct {
	// clusterConfiguration is set on the first machine only.
	clusterConfiguration string
	controlPlane         bool
	node                 corev1.Node
}

// kubeadmDocument is what the simulation reads of kubeadm's v1beta4 configuration.
type kubeadmDocument struct {
	Kind             string    `json:"kind"`
	ControlPlane     *struct{} `json:"controlPlane"`
	NodeRegistration struct {
		Name             string                         `json:"name"`
		Taints           []corev1.Taint                 `json:"taints"`
		KubeletExtraArgs []struct{ Name, Value string } `json:"kubeletExtraArgs"`
	} `json:"nodeRegistration"`
}

// boot does what a host's first boot does, from the user data that the host was given.
func (s *Simulation) boot(ctx context.Context, machine *clusterv1.Machine, host *metal3.BareMetalHost, providerID string) error {
	key := types.NamespacedName{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}
	w := s.workloads[key]
	if w == nil {
		return fmt.Errorf("cluster %s has no infrastructure", key)
	}
	var userData corev1.Secret
	if err := s.client.Get(ctx, types.NamespacedName{Namespace: host.Spec.UserData.Namespace, Name: host.Spec.UserData.Name}, &userData); err != nil {
		return err
	}
	run, err := readUserData(userData.Data["value"], host)
	if err != nil {
		return fmt.Errorf("booting %s: %w", host.Name, err)
	}
	if run.node.Labels[hostLabel] == string(host.UID) {
		run.node.Spec.ProviderID = cmp.Or(run.node.Spec.ProviderID, providerID)
	}
	run.node.Status.NodeInfo.KubeletVersion = machine.Spec.Version
	if run.clusterConfiguration != "" {
		if err := w.initialize(ctx, s.client, key, run.clusterConfiguration); err != nil {
			return err
		}
	}
	return w.join(ctx, run)
}

var variable = regexp.MustCompile(`{{\s*(.*?)\s*}}`)

// fillIn replaces cloud-init's template variables with the metadata that Metal3 gives every host.
func fillIn(data []byte, host *metal3.BareMetalHost) (filled []byte, err error) {
	values := map[string]string{
		"ds.meta_data.uuid": string(host.UID), "ds.meta_data.name": host.Name, "ds.meta_data.local_hostname": host.Name,
	}
	return variable.ReplaceAllFunc(data, func(use []byte) []byte {
		value, known := values[string(variable.FindSubmatch(use)[1])]
		if !known {
			err = fmt.Errorf("a host's metadata has no value for %s", use)
		}
		return []byte(value)
	}), err
}

func readUserData(data []byte, host *metal3.BareMetalHost) (run kubeadmRun, err error) {
	if bytes.HasPrefix(data, []byte("## template: jinja\n")) {
		if data, err = fillIn(data, host); err != nil {
			return run, err
		}
	}
	var config struct {
		Files []struct{ Path, Content string } `json:"write_files"`
	}
	if err := yaml.Unmarshal(data, &config); err != nil {
		return run, err
	}
	for _, file := range config.Files {
		if !slices.Contains([]string{"/run/kubeadm/kubeadm.yaml", "/run/kubeadm/kubeadm-join-config.yaml"}, file.Path) {
			continue
		}
		for text := range strings.SplitSeq(file.Content, "\n---\n") {
			if err := run.read(text, host.Name); err != nil {
				return run, err
			}
		}
	}
	if run.node.Name == "" {
		return run, errors.New("the user data does not configure kubeadm")
	}
	return run, nil
}

func (r *kubeadmRun) read(text, hostname string) error {
	var doc kubeadmDocument
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return err
	}
	if doc.Kind == "ClusterConfiguration" {
		r.clusterConfiguration = text
	}
	if doc.Kind != "InitConfiguration" && doc.Kind != "JoinConfiguration" {
		return nil
	}
	r.node.Name = cmp.Or(doc.NodeRegistration.Name, hostname)
	r.node.Labels = map[string]string{corev1.LabelHostname: r.node.Name, corev1.LabelOSStable: "linux"}
	r.node.Spec.Taints = doc.NodeRegistration.Taints
	if r.controlPlane = doc.Kind == "InitConfiguration" || doc.ControlPlane != nil; r.controlPlane {
		r.node.Labels[controlPlaneRole] = ""
		// An empty list, unlike an absent one, asks for no taint.
		if r.node.Spec.Taints == nil {
			r.node.Spec.Taints = []corev1.Taint{{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	for _, arg := range doc.NodeRegistration.KubeletExtraArgs {
		switch arg.Name {
		case "provider-id":
			r.node.Spec.ProviderID = arg.Value
		case "node-labels":
			set, err := labels.ConvertSelectorToLabelsMap(arg.Value)
			if err != nil {
				return fmt.Errorf("the kubelet's node-labels: %w", err)
			}
			maps.Copy(r.node.Labels, set)
		}
	}
	return nil
}

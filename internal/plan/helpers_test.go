package plan

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/render"
)

var ourSync = types.NamespacedName{Namespace: "system", Name: "fleet"}

const (
	imageA   = "online: true, image: {url: 'http://i/a'}"
	imageB   = "online: true, image: {url: 'http://i/b'}"
	external = "online: true, externallyProvisioned: true"
	detach   = "annotations: {baremetalhost.metal3.io/detached: ''}"
	noPrune  = "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
)

func key(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: "ns", Name: name}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func object(apiVersion, kind, name, body string, metadata ...string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: ns, %s}, %s}", apiVersion, kind, name, strings.Join(metadata, ", "), body)
}

// host is the manifest of a host that has a machine of its own.
func host(name, spec string, metadata ...string) string {
	return hostOn(name, name, name, spec, metadata...)
}

// hostOn is the manifest of a host with the boot MAC and the BMC of the named machines.
func hostOn(name, mac, bmc, spec string, metadata ...string) string {
	sum := crc32.ChecksumIEEE([]byte(mac))
	return object("metal3.io/v1alpha1", "BareMetalHost", name, fmt.Sprintf("spec: {bootMACAddress: '52:54:%02x:%02x:%02x:%02x', bmc: {address: 'ipmi://%s'}, %s}",
		byte(sum>>24), byte(sum>>16), byte(sum>>8), byte(sum), bmc, spec), metadata...)
}

// bare is the manifest of an installed host a, with no addresses but those in spec.
func bare(spec string) string {
	return object("metal3.io/v1alpha1", "BareMetalHost", "a", "spec: {"+imageA+", "+spec+"}")
}

func set(name string, entries ...string) string {
	return setWith(name, "bmhNamespace: ns", entries...)
}

func setWith(name, spec string, entries ...string) string {
	var list []string
	for _, entry := range entries {
		if !strings.Contains(entry, ":") {
			entry += ": {}"
		}
		list = append(list, entry)
	}
	return object("baremetal.openstack.org/v1beta1", "OpenStackBaremetalSet", name, fmt.Sprintf("spec: {%s, baremetalHosts: {%s}}", spec, strings.Join(list, ", ")))
}

func configMaps(from, to int) []string {
	var docs []string
	for i := from; i < to; i++ {
		docs = append(docs, object("v1", "ConfigMap", fmt.Sprint("c", i), ""))
	}
	return docs
}

func manifests(docs []string) *manifest.Manifests {
	var rendered []*render.Object
	for _, doc := range docs {
		data, o := must(yaml.YAMLToJSON([]byte(doc))), unstructured.Unstructured{}
		must(0, json.Unmarshal(data, &o.Object))
		rendered = append(rendered, &render.Object{
			APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), JSON: data, File: o.GetName() + ".yaml", Line: 1,
		})
	}
	m, problems := new(manifest.Decoder).Decode(rendered)
	if len(problems) > 0 {
		panic(problems[0].String())
	}
	return m
}

// change is a commit on a fleet in which base is applied and has settled.
type change struct {
	base, want []string
	// then alters the input.
	then []func(*Input)
}

func (c change) input() Input {
	in := Input{Sync: ourSync, Base: manifests(c.base), Want: manifests(c.want), Prune: true, Approvals: approval.Approvals{}}
	in.Fleet = fleet.Fleet{Hosts: map[types.NamespacedName]*metal3.BareMetalHost{}, Sets: map[types.NamespacedName]*baremetal.OpenStackBaremetalSet{}}
	own := func(o *metav1.ObjectMeta) {
		metav1.SetMetaDataLabel(o, fleet.SyncNamespaceLabel, ourSync.Namespace)
		metav1.SetMetaDataLabel(o, fleet.SyncNameLabel, ourSync.Name)
	}
	for _, o := range in.Base.Hosts {
		h := o.Host.DeepCopy()
		own(&h.ObjectMeta)
		metav1.SetMetaDataAnnotation(&h.ObjectMeta, fleet.DeclaredAnnotation, strings.Join(o.Declared, ","))
		settle(h)
		in.Fleet.Hosts[fleet.KeyOf(h)] = h
	}
	for _, o := range in.Base.Sets {
		s := o.Set.DeepCopy()
		own(&s.ObjectMeta)
		s.Status.BaremetalHosts = map[string]baremetal.HostStatus{}
		in.Fleet.Sets[fleet.KeyOf(s)] = s
	}
	for _, alter := range c.then {
		alter(&in)
	}
	return in
}

func settle(h *metal3.BareMetalHost) {
	status := &h.Status.Provisioning
	switch h.Status.PoweredOn = h.Spec.Online; {
	case h.Spec.ExternallyProvisioned:
		status.State = metal3.StateExternallyProvisioned
	case fleet.Deploys(&h.Spec):
		status.State, status.CustomDeploy = metal3.StateProvisioned, h.Spec.CustomDeploy
		status.Image.URL = fleet.ImageURL(&h.Spec)
	default:
		status.State = metal3.StateAvailable
	}
	if fleet.InUse(h) {
		h.Annotations[fleet.TokenAnnotation] = "t-" + h.Name
	}
	if metav1.HasAnnotation(h.ObjectMeta, metal3.DetachedAnnotation) {
		h.Status.OperationalStatus = metal3.OperationalStatusDetached
	}
}

func do(alter ...func(*Input)) []func(*Input) { return alter }

func live(name string, alter func(*metal3.BareMetalHost)) func(*Input) {
	return func(in *Input) { alter(in.Fleet.Hosts[key(name)]) }
}

func state(name string, s metal3.ProvisioningState) func(*Input) {
	return live(name, func(h *metal3.BareMetalHost) { h.Status.Provisioning.State = s })
}

// annotated, terminating, departed and entry are all about host a.
func annotated(annotation, value string) func(*Input) {
	return live("a", func(h *metal3.BareMetalHost) { h.Annotations[annotation] = value })
}

func labelled(name, label, value string) func(*Input) {
	return live(name, func(h *metal3.BareMetalHost) { h.Labels[label] = value })
}

func terminating(in *Input) { in.Fleet.Hosts[key("a")].DeletionTimestamp = &metav1.Time{} }

// claimed installs a host for an entry of set s.
func claimed(name, entry string) func(*Input) {
	return func(in *Input) {
		h := in.Fleet.Hosts[key(name)]
		h.Spec.ConsumerRef = &corev1.ObjectReference{Kind: baremetal.OpenStackBaremetalSetKind, Namespace: "ns", Name: "s"}
		h.Spec.Online, h.Spec.Image, h.Labels[fleet.HostnameLabel("s")] = true, &metal3.Image{URL: "http://i/set"}, entry
		settle(h)
		in.Fleet.Sets[key("s")].Status.BaremetalHosts[entry] = baremetal.HostStatus{BmhRef: name}
	}
}

// released is an installed host whose set has cleared its image, and on which Metal3 has not acted.
func released(in *Input) {
	h := in.Fleet.Hosts[key("a")]
	h.Spec.ConsumerRef = &corev1.ObjectReference{Kind: baremetal.OpenStackBaremetalSetKind, Namespace: "ns", Name: "s"}
	h.Annotations[fleet.ReleasingAnnotation], h.Annotations[fleet.TokenAnnotation] = "", "t-a"
	h.Status.Provisioning.State = metal3.StateProvisioned
}

// departed leaves only a record of the host.
func departed(in *Input) {
	in.Fleet.Absent = append(in.Fleet.Absent, in.Fleet.Hosts[key("a")])
	delete(in.Fleet.Hosts, key("a"))
}

func entry(action fleet.Action) approval.Entry {
	return approval.Entry{Machine: "ns/a", Token: "t-a", Action: action}
}

func approved(entries ...approval.Entry) func(*Input) {
	return func(in *Input) {
		for _, e := range entries {
			in.Approvals[e] = "approvals.yaml"
		}
	}
}

func elsewhere(kind, name string) func(*Input) {
	return func(in *Input) {
		i := slices.IndexFunc(in.Base.Objects, func(o *manifest.Object) bool { return o.ID.Kind == kind && o.ID.Name == name })
		in.Elsewhere = map[manifest.ID]bool{in.Base.Objects[i].ID: true}
	}
}

func withoutPrune(in *Input) { in.Prune = false }

func unrecorded(in *Input) {
	in.Fleet, in.Sync, in.Offline = fleet.Fleet{}, types.NamespacedName{}, true
}

// recorded passes the fleet through the status branch's format.
func recorded(in *Input) {
	in.Offline = true
	for key, h := range in.Fleet.Hosts {
		var record inventory.Host
		must(0, yaml.Unmarshal(must(yaml.Marshal(inventory.RecordHost(h))), &record))
		in.Fleet.Hosts[key] = record.Object()
	}
	for key, s := range in.Fleet.Sets {
		in.Fleet.Sets[key] = inventory.RecordSet(s).Object()
	}
}

// brief gives "wipe a, register b", with a ! after what is approved, and "refused a.yaml" for each refusal.
func brief(v Verdict) string {
	var parts []string
	for _, s := range v.Steps {
		parts = append(parts, string(s.Action)+" "+strings.TrimPrefix(s.Machine, "ns/")+map[bool]string{true: "!"}[s.Approved])
	}
	for _, problem := range v.Refusals {
		parts = append(parts, "refused "+problem.File)
	}
	return strings.Join(parts, ", ")
}

// docs returns manifests beside one that always stays, so that no commit empties the folder.
func docs(list ...string) []string {
	return append(list, object("v1", "ConfigMap", "stays", ""))
}

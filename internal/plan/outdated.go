package plan

import (
	"reflect"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/wave"
)

// The parts of an installation, as a set's status.outdatedHosts names them.
const (
	imagePart       = "image"
	userDataPart    = "userData"
	networkDataPart = "networkData"
)

// setEdit is one set before and after the commit.
type setEdit struct {
	want *manifest.Object
	live *baremetal.OpenStackBaremetalSet
	// next is the wanted set, with as much of its URLs hidden as live has.
	next *baremetal.OpenStackBaremetalSet
	// served is wave.Served of the set's named server, if the commit has it.
	served string

	specChanged, serverChanged, loginChanged bool
}

func (j *judge) setEdit(want *manifest.Object) *setEdit {
	if e := j.edits[want]; e != nil {
		return e
	}
	next := *want.Set
	e := &setEdit{want: want, live: j.Fleet.Sets[want.ID.NamespacedName], next: &next, served: served(j.Want, want.Set)}
	if j.Offline {
		next.Spec.OSContainerImageURL, next.Spec.OSImageChecksum = redact.URLs(next.Spec.OSContainerImageURL), redact.URLs(next.Spec.OSImageChecksum)
	}
	if e.live == nil {
		e.live = &next
	}
	e.specChanged = !reflect.DeepEqual(e.live.EffectiveSpec(), next.EffectiveSpec())
	was := served(j.Base, want.Set)
	e.serverChanged = was != "" && e.served != "" && was != e.served
	password := want.Set.Spec.PasswordSecret
	e.loginChanged = j.secretChanged(want.ID.Namespace, want.Set.Spec.DeploymentSSHSecret) || password != nil && j.secretChanged(want.ID.Namespace, password.Name)
	if j.edits == nil {
		j.edits = map[*manifest.Object]*setEdit{}
	}
	j.edits[want] = e
	return e
}

func served(m *manifest.Manifests, set *baremetal.OpenStackBaremetalSet) string {
	server := m.Get(manifest.ServerKind, types.NamespacedName{Namespace: set.Namespace, Name: set.Spec.ProvisionServerName})
	if server == nil || set.Spec.OSImageDeploymentType == baremetal.PassThrough {
		return ""
	}
	spec, _ := server.Fields()["spec"].(map[string]any)
	url, _ := spec["osContainerImageUrl"].(string)
	file, _ := spec["osImage"].(string)
	return wave.Served(url, file)
}

func (j *judge) secretChanged(namespace, name string) bool {
	key := types.NamespacedName{Namespace: namespace, Name: name}
	was, next := j.Base.Get(manifest.SecretKind, key), j.Want.Get(manifest.SecretKind, key)
	if was == nil || next == nil || was == next {
		return false
	}
	a, b := was.Fields(), next.Fields()
	return !reflect.DeepEqual(a["data"], b["data"]) || !reflect.DeepEqual(a["stringData"], b["stringData"])
}

// member is a host that stays with its entry through the commit.
type member struct {
	*setEdit
	host  *metal3.BareMetalHost
	claim fleet.Claim
}

func (m member) target() string {
	return wave.InputsOf(m.want.Set, m.claim.Hostname).Target(m.served)
}

// outdated names the parts that differ from what the set asks for: by the set's own report, or by this commit.
func (m member) outdated() []string {
	hostname := m.claim.Hostname
	var was, next wave.Inputs
	if _, had := m.live.Spec.BaremetalHosts[hostname]; had && m.specChanged {
		was, next = wave.InputsOf(m.live, hostname), wave.InputsOf(m.next, hostname)
	}
	reported := func(part string) bool { return slices.Contains(m.live.Status.OutdatedHosts[hostname], part) }
	image := reported(imagePart) || was.Image != next.Image || m.serverChanged
	if spec := m.next.EffectiveSpec(); spec.OSImageDeploymentType == baremetal.PassThrough {
		image = wave.ImageDiffers(m.host.Spec.Image, &metal3.Image{URL: spec.OSContainerImageURL, Checksum: spec.OSImageChecksum}, baremetal.PassThrough)
	}
	var parts []string
	if image {
		parts = append(parts, imagePart)
	}
	if reported(userDataPart) || was.UserData != next.UserData || m.loginChanged && m.next.EffectiveEntry(hostname).UserData == nil {
		parts = append(parts, userDataPart)
	}
	if reported(networkDataPart) || was.NetworkData != next.NetworkData {
		parts = append(parts, networkDataPart)
	}
	return parts
}

// need says why a host is due for a reinstall, and is empty if it is not.
func (m member) need() string {
	switch started := m.host.Annotations[fleet.ReinstallingAnnotation]; {
	case started != "" && started != m.target():
		return "its reinstall began with another image or other data"
	case fleet.Reinstalling(m.host), m.host.Status.Provisioning.State != metal3.StateProvisioned:
		return ""
	}
	if parts := m.outdated(); len(parts) > 0 {
		return "outdated " + strings.Join(parts, ", ")
	}
	return ""
}

// outdatedHosts lists the hosts that are due for a reinstall and have no approval for one.
func (j *judge) outdatedHosts() []Note {
	var notes []Note
	taken := j.destroyed()
	for _, host := range j.Fleet.Hosts {
		if m, ok := j.member(host, taken); ok {
			if need := m.need(); need != "" {
				notes = append(notes, entryNote(m.want, m.claim.Hostname, need))
			}
		}
	}
	return notes
}

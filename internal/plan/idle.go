package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// The spec fields that are read only when a machine is installed, and those that a claim owns.
var (
	hostInstallFields = []string{"bootMode", "firmware", "image", "metaData", "networkData", "raid", "rootDeviceHints", "userData"}
	imageFields       = []string{"osContainerImageUrl", "osImage", "osImageChecksum", "osImageDeploymentType", "provisionServerName"}
	entryFields       = []string{"ctlPlaneIP", "ctlplaneGateway", "ctlplaneInterface", "ctlplaneVlan", "networkData", "userData"}
	setInstallFields  = slices.Concat(imageFields, entryFields, []string{"bootstrapDns", "cloudUserName", "ctlplaneBond",
		"ctlplaneNetmask", "deploymentSSHSecret", "dnsSearchDomains", "domainName", "passwordSecret"})
	claimFields = []string{"consumerRef", "customDeploy", "image", "metaData", "networkData", "online", "userData"}
)

// idleEdits finds the changes that are applied, or accepted, and yet do nothing to a running machine.
func (j *judge) idleEdits(changes []Change) (deferred, overridden []Note) {
	if !slices.ContainsFunc(changes, func(c Change) bool { return c.Op == Changed }) {
		return nil, nil
	}
	r := j.running()
	for _, c := range changes {
		o := j.Want.ByID[c.ID]
		switch {
		case c.Op != Changed:
		case o.Host != nil && r.hosts[c.ID.NamespacedName] != nil:
			host, owned := r.hosts[c.ID.NamespacedName], []string(nil)
			if ClaimHolds(host, o) {
				owned = c.touches("spec", claimFields)
			}
			later := slices.DeleteFunc(c.touches("spec", hostInstallFields), func(field string) bool { return slices.Contains(owned, field) })
			overridden, deferred = noteFields(overridden, o, owned), noteFields(deferred, o, later)
		case o.Set != nil:
			deferred = append(deferred, c.setEdits(o, r.entries[c.ID.NamespacedName])...)
		case c.ID.GroupKind == manifest.SecretKind && r.readers[c.ID] > 0 && len(c.touches("", []string{"data", "stringData"})) > 0:
			deferred = append(deferred, noteOn(o, "its values"+onMachines(r.readers[c.ID])))
		case r.readers[c.ID] > 0 && len(c.touches("spec", imageFields)) > 0:
			deferred = append(deferred, noteOn(o, "its image"+onMachines(r.readers[c.ID])))
		}
	}
	return deferred, overridden
}

func noteFields(notes []Note, o *manifest.Object, fields []string) []Note {
	if len(fields) == 0 {
		return notes
	}
	return append(notes, noteOn(o, strings.Join(fields, ", ")))
}

func onMachines(n int) string {
	if n == 1 {
		return ", on 1 machine"
	}
	return fmt.Sprintf(", on %d machines", n)
}

// touches returns those of the named fields under a path in which something changed.
func (c Change) touches(under string, names []string) []string {
	var touched []string
	for _, name := range names {
		prefix := strings.TrimPrefix(under+"."+name, ".")
		if slices.ContainsFunc(c.Fields, func(f Field) bool {
			rest, found := strings.CutPrefix(f.Path, prefix)
			return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
		}) {
			touched = append(touched, name)
		}
	}
	return touched
}

func (c Change) setEdits(o *manifest.Object, running []string) []Note {
	var notes []Note
	if fields := c.touches("spec", setInstallFields); len(fields) > 0 && len(running) > 0 {
		notes = append(notes, noteOn(o, strings.Join(fields, ", ")+onMachines(len(running))))
	}
	for _, hostname := range running {
		// The fields are sorted by path, so an entry's are together.
		path := "spec.baremetalHosts" + pathStep(hostname)
		first, _ := slices.BinarySearchFunc(c.Fields, path+".", func(f Field, path string) int { return strings.Compare(f.Path, path) })
		last := first
		for last < len(c.Fields) && strings.HasPrefix(c.Fields[last].Path, path+".") {
			last++
		}
		if fields := (Change{Fields: c.Fields[first:last]}).touches(path, entryFields); len(fields) > 0 {
			notes = append(notes, entryNote(o, hostname, strings.Join(fields, ", ")))
		}
	}
	return notes
}

// running is the machines in use that keep their installation through the commit.
type running struct {
	hosts   map[types.NamespacedName]*metal3.BareMetalHost
	entries map[types.NamespacedName][]string
	// readers counts the machines that were installed from a Secret or a provision server.
	readers map[manifest.ID]int
}

func (j *judge) running() running {
	r := running{map[types.NamespacedName]*metal3.BareMetalHost{}, map[types.NamespacedName][]string{}, map[manifest.ID]int{}}
	for key, host := range j.Fleet.Hosts {
		if fleet.InUse(host) {
			r.hosts[key] = host
		}
	}
	for _, step := range j.Steps {
		if step.hostLeaves || step.Action == fleet.Wipe || step.Action == fleet.Reinstall {
			delete(r.hosts, step.Host)
		}
	}
	for _, host := range r.hosts {
		if claim, _ := j.claimOf(host); !j.wantsEntry(claim) {
			r.countSecrets(host.Namespace, host.Spec.UserData, host.Spec.NetworkData, host.Spec.MetaData)
		}
	}
	held := j.holders()
	for _, o := range j.Want.Sets {
		set, spec := o.ID.NamespacedName, &o.Set.Spec
		for hostname := range spec.BaremetalHosts {
			claim := fleet.Claim{Set: set, Hostname: hostname}
			if host := held[claim]; host != nil && r.hosts[fleet.KeyOf(host)] != nil || host == nil && j.assumedEntry(claim) {
				entry := o.Set.EffectiveEntry(hostname)
				r.entries[set] = append(r.entries[set], hostname)
				r.countSecrets(set.Namespace, entry.UserData, entry.NetworkData, spec.PasswordSecret, &corev1.SecretReference{Name: spec.DeploymentSSHSecret})
				r.readers[manifest.IDOf(manifest.ServerKind, types.NamespacedName{Namespace: set.Namespace, Name: spec.ProvisionServerName})]++
			}
		}
	}
	return r
}

func (r running) countSecrets(namespace string, refs ...*corev1.SecretReference) {
	var seen []manifest.ID
	for _, ref := range refs {
		if ref == nil {
			continue
		}
		id := manifest.IDOf(manifest.SecretKind, types.NamespacedName{Namespace: cmp.Or(ref.Namespace, namespace), Name: ref.Name})
		if !slices.Contains(seen, id) {
			seen = append(seen, id)
			r.readers[id]++
		}
	}
}

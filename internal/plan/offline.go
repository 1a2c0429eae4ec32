package plan

import (
	"maps"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/redact"
)

// unknowns is what an offline fleet could not tell.
type unknowns struct {
	// assumedHosts are in Base and have no record.
	assumedHosts map[types.NamespacedName]bool
	// assumedClusters are likewise.
	assumedClusters map[types.NamespacedName]bool
	// hiddenImages are the manifests whose image URL could not be compared with the installed one.
	hiddenImages []*manifest.Object
}

// completeFleet makes up, from Base, for what the status branch leaves out.
func (j *judge) completeFleet() {
	if j.Sync.Name == "" {
		j.Sync.Name = "unknown"
	}
	hosts := make(map[types.NamespacedName]*metal3.BareMetalHost, len(j.Fleet.Hosts))
	for key, host := range j.Fleet.Hosts {
		hosts[key] = j.withCredentials(host)
	}
	j.Fleet.Hosts, j.assumedHosts = hosts, map[types.NamespacedName]bool{}
	if j.Base == nil {
		return
	}
	j.assumeClusters()
	absent := map[types.NamespacedName]bool{}
	for _, record := range j.Fleet.Absent {
		absent[fleet.KeyOf(record)] = true
	}
	for _, o := range j.Base.Hosts {
		if key := o.ID.NamespacedName; hosts[key] == nil && !absent[key] {
			hosts[key], j.assumedHosts[key] = j.assumedHost(o), true
		}
	}
}

// assumeClusters takes the Clusters of Base that the inventory lacks to be running.
func (j *judge) assumeClusters() {
	clusters := map[types.NamespacedName]*fleet.Cluster{}
	maps.Copy(clusters, j.Fleet.Clusters)
	j.Fleet.Clusters, j.assumedClusters = clusters, map[types.NamespacedName]bool{}
	for _, o := range j.Base.Clusters {
		key := o.ID.NamespacedName
		if clusters[key] != nil || slices.ContainsFunc(j.Fleet.AbsentClusters, func(c *fleet.Cluster) bool { return c.Key == key }) {
			continue
		}
		spec, _ := j.Base.Resolve(o, nil)
		metav1.SetMetaDataLabel(&spec.Cluster.ObjectMeta, fleet.SyncNamespaceLabel, j.Sync.Namespace)
		metav1.SetMetaDataLabel(&spec.Cluster.ObjectMeta, fleet.SyncNameLabel, j.Sync.Name)
		clusters[key] = &fleet.Cluster{Key: key, Object: spec.Cluster, Built: &fleet.Built{NamespacedName: fleet.BuiltKey(spec)}}
		j.assumedClusters[key] = true
	}
}

// assumedHost returns the host that a manifest gives once it is applied and installed.
func (j *judge) assumedHost(o *manifest.Object) *metal3.BareMetalHost {
	host := o.Host.DeepCopy()
	metav1.SetMetaDataLabel(&host.ObjectMeta, fleet.SyncNamespaceLabel, j.Sync.Namespace)
	metav1.SetMetaDataLabel(&host.ObjectMeta, fleet.SyncNameLabel, j.Sync.Name)
	metav1.SetMetaDataAnnotation(&host.ObjectMeta, fleet.DeclaredAnnotation, strings.Join(o.Declared, ","))
	if value, asked := host.Annotations[metal3.RebootAnnotationPrefix]; asked {
		host.Annotations[fleet.RequestsAnnotation] = fleet.RequestID(metal3.RebootAnnotationPrefix, value)
	}
	delete(host.Annotations, fleet.TokenAnnotation)
	host.Status = metal3.BareMetalHostStatus{
		Provisioning: metal3.ProvisionStatus{State: metal3.StateProvisioned, CustomDeploy: host.Spec.CustomDeploy},
	}
	if host.Spec.Image != nil {
		host.Status.Provisioning.Image = *host.Spec.Image
	}
	return host
}

// withCredentials puts back the hidden parts of a record's URLs, from the manifest that
// was applied. Without one, a URL that differs only in hidden parts counts as unchanged.
func (j *judge) withCredentials(record *metal3.BareMetalHost) *metal3.BareMetalHost {
	installed := record.Status.Provisioning.Image.URL
	if !strings.Contains(fleet.ImageURL(&record.Spec)+installed+record.Spec.BMC.Address, redact.Mask) {
		return record
	}
	key, host := fleet.KeyOf(record), record.DeepCopy()
	urls := []*string{&host.Spec.BMC.Address, &host.Status.Provisioning.Image.URL}
	if host.Spec.Image != nil {
		urls = append(urls, &host.Spec.Image.URL)
	}
	restore := func(o *manifest.Object) {
		if o == nil || o.Host == nil {
			return
		}
		for _, full := range []string{fleet.ImageURL(&o.Host.Spec), o.Host.Spec.BMC.Address} {
			for _, url := range urls {
				if *url == redact.Address(full) {
					*url = full
				}
			}
		}
	}
	restore(j.Base.Get(manifest.HostKind, key))
	want, fromBase := j.Want.Get(manifest.HostKind, key), host.Status.Provisioning.Image.URL
	restore(want)
	if want != nil && strings.Contains(installed, redact.Mask) && !ClaimHolds(host, want) {
		// On a host that wakes, the applied URL need not be the installed one.
		if e := (edit{live: host, want: want}); fromBase != host.Status.Provisioning.Image.URL || e.wakes() {
			j.hiddenImages = append(j.hiddenImages, want)
		}
	}
	return host
}

// assumedEntry reports whether an entry is in Base and unknown to the set's record.
func (j *judge) assumedEntry(claim fleet.Claim) bool {
	if !j.Offline || !hasEntry(j.Base.Get(manifest.SetKind, claim.Set), claim.Hostname) {
		return false
	}
	record := j.Fleet.Sets[claim.Set]
	if record == nil {
		return true
	}
	_, listed := record.Spec.BaremetalHosts[claim.Hostname]
	return !listed
}

// assumedEntries adds a step for each removed entry whose machine is unknown.
func (j *judge) assumedEntries() {
	if !j.Offline || j.Base == nil {
		return
	}
	held := j.holders()
	for _, o := range j.Base.Sets {
		step := Step{Cause: setRemoved}.at(o)
		if want := j.Want.ByID[o.ID]; want != nil {
			step = Step{Cause: entryRemoved}.at(want)
		} else if !j.prunesSet(o.ID.NamespacedName) {
			continue
		}
		for hostname := range o.Set.Spec.BaremetalHosts {
			if claim := (fleet.Claim{Set: o.ID.NamespacedName, Hostname: hostname}); !j.wantsEntry(claim) && held[claim] == nil && j.assumedEntry(claim) {
				step.Entry = approval.Entry{Machine: hostname, Action: fleet.Wipe}
				step.User, step.Claim, step.Trigger, step.Assumed = entryName(claim), claim, EntryRemoved, true
				j.add(step)
			}
		}
	}
}

// holders returns the host of each entry that has one.
func (j *judge) holders() map[fleet.Claim]*metal3.BareMetalHost {
	held := map[fleet.Claim]*metal3.BareMetalHost{}
	for _, host := range j.Fleet.Hosts {
		// An entry that comes back may have its new host beside the one that is being cleaned.
		if claim, claimed := j.claimOf(host); claimed && (held[claim] == nil || fleet.InUse(host)) {
			held[claim] = host
		}
	}
	return held
}

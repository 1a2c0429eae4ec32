// Package hostlist filters the records of hosts, and writes them for people and for other tools.
package hostlist

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
)

// Row is a host's record, and what its set says of it.
type Row struct {
	*inventory.Host
	// Outdated says which of image, userData and networkData have been edited since the install.
	Outdated []string `json:"outdated,omitempty"`
	// User is the account that the set created on the machine.
	User string `json:"-"`
}

// Rows joins hosts to their sets, and sorts them with the machines that are gone last.
func Rows(hosts []*inventory.Host, sets []*inventory.Set) []Row {
	byKey, users := map[string]*inventory.Set{}, map[string]string{}
	for _, set := range sets {
		key := set.Namespace + "/" + set.Name
		byKey[key], users[key] = set, set.Object().EffectiveSpec().CloudUserName
	}
	rows := make([]Row, len(hosts))
	for i, host := range hosts {
		rows[i].Host = host
		if claim := rows[i].claim(); byKey[claim.Set] != nil && host.Fate == "" {
			rows[i].Outdated, rows[i].User = byKey[claim.Set].Outdated[claim.Hostname], users[claim.Set]
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Fate, b.Fate), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

func (r Row) claim() *inventory.Claim {
	return cmp.Or(r.Claim, &inventory.Claim{})
}

// state is the fate of a machine that is gone, and otherwise Metal3's state.
func (r Row) state() string {
	return cmp.Or(string(r.Fate), string(r.State), "new")
}

func (r Row) power() string {
	switch {
	case r.Fate != "":
		return ""
	case r.PoweredOn:
		return "on"
	default:
		return "off"
	}
}

// address is the entry's, without its prefix length.
func (r Row) address() string {
	text, _, _ := strings.Cut(r.claim().Address, "/")
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return address.String()
	}
	return ""
}

var markAnnotations = [][2]string{{"held", fleet.HoldAnnotation}, {"maintenance", fleet.MaintenanceAnnotation}, {"doubtful", fleet.DoubtfulAnnotation}}

func (r Row) marks() []string {
	if r.Fate != "" {
		return nil
	}
	var marks []string
	if len(r.Outdated) > 0 {
		marks = append(marks, "outdated")
	}
	for _, mark := range markAnnotations {
		if _, ok := r.Annotations[mark[1]]; ok {
			marks = append(marks, mark[0])
		}
	}
	if power, ok := r.Annotations[fleet.PowerAnnotation]; ok {
		marks = append(marks, "kept-"+power)
	}
	return marks
}

// Filter selects rows. Each list is of alternatives, and selects all if it is empty.
type Filter struct {
	Namespace string
	Labels    labels.Selector
	// States are states, fates, marks or states of credentials.
	States []string
	// Sets are names, with or without the namespace.
	Sets []string
}

var (
	fates  = []string{"retired", "forgotten", "abandoned", "missing"}
	states = slices.Concat([]string{"new"}, names(
		metal3.StateUnmanaged, metal3.StateRegistering, metal3.StateInspecting, metal3.StateMatchProfile, metal3.StatePreparing,
		metal3.StateAvailable, metal3.StateReady, metal3.StateProvisioning, metal3.StateProvisioned, metal3.StateExternallyProvisioned,
		metal3.StateDeprovisioning, metal3.StatePoweringOffBeforeDelete, metal3.StateDeleting,
	), fates, []string{
		"error", "outdated", "held", "maintenance", "doubtful", "kept-on", "kept-off",
		fleet.CredentialsVerified, fleet.CredentialsPending, fleet.CredentialsRejected,
	})
)

func names(states ...metal3.ProvisioningState) []string {
	all := make([]string, len(states))
	for i, state := range states {
		all[i] = word(string(state))
	}
	return all
}

// word spells a state as it is easiest to type.
func word(state string) string {
	return strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(strings.TrimSpace(state)))
}

// Check refuses a state that no host can have, since an empty list would pass for an answer.
func (f Filter) Check(withGone bool) error {
	for _, state := range f.States {
		if !slices.Contains(states, word(state)) {
			return fmt.Errorf("there is no state %q; choose from %s", state, strings.Join(states, ", "))
		}
		if slices.Contains(fates, word(state)) && !withGone {
			return fmt.Errorf("only machines that are gone are %s; add --gone", word(state))
		}
	}
	return nil
}

// Apply returns the rows that match.
func (f Filter) Apply(rows []Row) []Row {
	return slices.DeleteFunc(rows, func(r Row) bool {
		return f.Namespace != "" && r.Namespace != f.Namespace || !f.Labels.Matches(labels.Set(r.Labels)) || !f.inState(r) || !f.inSet(r)
	})
}

func (f Filter) inState(r Row) bool {
	has := append(r.marks(), word(r.state()), r.credentials())
	if r.Error != nil && r.Fate == "" {
		has = append(has, "error")
	}
	return len(f.States) == 0 || slices.ContainsFunc(f.States, func(state string) bool { return slices.Contains(has, word(state)) })
}

func (f Filter) inSet(r Row) bool {
	_, name, _ := strings.Cut(r.claim().Set, "/")
	return len(f.Sets) == 0 || r.Claim != nil && slices.ContainsFunc(f.Sets, func(set string) bool {
		return strings.EqualFold(strings.TrimSpace(set), name) || strings.EqualFold(strings.TrimSpace(set), r.Claim.Set)
	})
}

func (r Row) credentials() string {
	if r.Fate != "" {
		return ""
	}
	return r.Credentials
}

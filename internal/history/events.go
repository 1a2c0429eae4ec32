package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
)

// Event is one thing that happened to a machine.
type Event struct {
	// Time is when a person gave the command, or else when the branch recorded the change.
	Time time.Time `json:"time"`
	// Host is the machine's host at that time, as namespace/name.
	Host   string `json:"host"`
	Event  string `json:"event"`
	Detail string `json:"detail,omitempty"`
	By     string `json:"by,omitempty"`
	// Commit is the commit of the status branch that shows it.
	Commit string `json:"commit"`
}

// teller turns each pair of versions into events.
type teller struct {
	events   []Event
	was, now version
	// installs counts the installations so far.
	installs int
	// names and tokens are those that the machine has had, and told has the approvals already in the story.
	names, tokens map[string]bool
	told          map[v1alpha1.Approval]bool
}

func events(versions []version) []Event {
	t := &teller{names: map[string]bool{}, tokens: map[string]bool{}, told: map[v1alpha1.Approval]bool{}, now: version{Host: &inventory.Host{}}}
	for _, v := range versions {
		t.was, t.now = t.now, v
		t.names[key(v.Host)], t.tokens[v.Token] = true, true
		for _, tell := range []func(){t.identity, t.approvals, t.commands, t.marks, t.wipe, t.claim, t.install, t.errors, t.power, t.fate} {
			tell()
		}
	}
	slices.SortStableFunc(t.events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return t.events
}

func key(r *inventory.Host) string {
	return r.Namespace + "/" + r.Name
}

func (t *teller) add(event, detail string) {
	t.addBy(t.now.time, event, detail, "")
}

func (t *teller) addBy(when time.Time, event, detail, by string) {
	t.events = append(t.events, Event{Time: when.UTC(), Host: key(t.now.Host), Event: event, Detail: detail, By: by, Commit: t.now.commit})
}

func (t *teller) identity() {
	switch was, now := t.was, t.now; {
	case was.Name == "":
		t.add("registered", strings.Join(fleet.Identities(&now.Spec), ", "))
	case key(was.Host) != key(now.Host):
		t.add("renamed", "from "+key(was.Host))
	case was.Fate != "" && now.Fate == "":
		t.add("registered", "again")
	}
	if !t.sameBoard() {
		t.add("board replaced", "boot MAC "+t.was.Spec.BootMACAddress+" becomes "+t.now.Spec.BootMACAddress)
	}
}

func (t *teller) sameBoard() bool {
	was := t.was.Spec.BootMACAddress
	return was == "" || fleet.NormalMAC(was) == fleet.NormalMAC(t.now.Spec.BootMACAddress)
}

func (t *teller) approvals() {
	for _, a := range t.now.approvals {
		if token, _, _ := strings.Cut(a.Token, "."); t.names[a.Machine] && t.tokens[token] && !t.told[a.Approval] {
			t.told[a.Approval] = true
			t.addBy(a.Time.Time, "approved live", join(a.Action, a.Reason), a.By)
		}
	}
}

// fresh returns the commands that the last version lacks. The list drops its oldest as it grows.
func (t *teller) fresh() []fleet.Command {
	was, now := fleet.Commands(t.was.Annotations), fleet.Commands(t.now.Annotations)
	for ; len(was) > 0; was = was[1:] {
		if len(was) <= len(now) && slices.EqualFunc(was, now[:len(was)], func(a, b fleet.Command) bool { return a.Action == b.Action && a.Time.Equal(&b.Time) }) {
			break
		}
	}
	return now[len(was):]
}

func (t *teller) commands() {
	for _, c := range t.fresh() {
		t.addBy(c.Time.Time, c.Action, c.Reason, c.By)
	}
}

// marks tells of those that no command explains.
func (t *teller) marks() {
	for _, mark := range [][2]string{{"hold", fleet.HoldAnnotation}, {"maintenance", fleet.MaintenanceAnnotation}, {"doubt", fleet.DoubtfulAnnotation}} {
		_, had := t.was.Annotations[mark[1]]
		reason, has := t.now.Annotations[mark[1]]
		event := mark[0]
		if !has {
			event += " released"
		}
		if had != has && !slices.ContainsFunc(t.fresh(), func(c fleet.Command) bool { return c.Action == event }) {
			t.add(event, reason)
		}
	}
}

func entry(r *inventory.Host) string {
	switch ref := r.Spec.ConsumerRef; {
	case r.Claim != nil:
		return r.Claim.Hostname + " in set " + r.Claim.Set
	case ref != nil:
		return fmt.Sprintf("%s %s/%s", ref.Kind, ref.Namespace, ref.Name)
	default:
		return ""
	}
}

func (t *teller) claim() {
	was, now := entry(t.was.Host), entry(t.now.Host)
	if was != now && was != "" {
		t.add("released", was)
	}
	if was != now && now != "" {
		t.add("claimed", now)
	}
}

// system names what is installed, or is empty.
func system(r *inventory.Host) string {
	switch {
	case r.Image != nil && r.State != metal3.StateProvisioning:
		return r.Image.URL
	case r.CustomDeploy != nil && r.State != metal3.StateProvisioning:
		return r.CustomDeploy.Method
	default:
		return ""
	}
}

func (t *teller) wipe() {
	after := []metal3.ProvisioningState{metal3.StateDeprovisioning, metal3.StateAvailable, metal3.StateReady, metal3.StateProvisioning}
	if system(t.was.Host) != "" && system(t.now.Host) == "" && slices.Contains(after, t.now.State) && t.was.Fate+t.now.Fate == "" {
		t.add("deprovisioned", string(t.now.Erasure))
	}
}

func (t *teller) install() {
	was, now := t.was, t.now
	if now.State == metal3.StateExternallyProvisioned && was.State != now.State {
		t.add("adopted", "it was installed by other means")
	}
	// A reinstall of the same image can fit between two commits, and then shows only as consent that was spent.
	// A new token alone does not tell: a restore and a new board renew it too.
	_, begun := was.Annotations[fleet.ReinstallingAnnotation]
	_, unfinished := now.Annotations[fleet.ReinstallingAnnotation]
	spent := was.Token != now.Token && strings.HasPrefix(was.Annotations[fleet.ConsentAnnotation], fleet.Consent(fleet.Reinstall, was.Token))
	again := was.State == metal3.StateDeprovisioning || (begun || spent) && !unfinished && t.sameBoard() && now.Fate == "" && !fleet.Doubtful(now.Object())
	if now.State != metal3.StateProvisioned || system(now.Host) == "" || system(was.Host) == system(now.Host) && !again {
		return
	}
	if t.installs++; t.installs == 1 {
		t.add("installed", system(now.Host))
	} else {
		t.add("reinstalled", system(now.Host))
	}
}

func (t *teller) errors() {
	was, now := *cmp.Or(t.was.Error, &inventory.HostError{}), *cmp.Or(t.now.Error, &inventory.HostError{})
	switch {
	case was == now:
	case now.Type != "":
		t.add("error", join(string(now.Type), now.Message))
	case t.now.Fate == "":
		t.add("error cleared", string(was.Type))
	}
}

// power leaves out the switching that is part of an inspection, an install or a cleaning.
func (t *teller) power() {
	switch {
	case t.was.PoweredOn == t.now.PoweredOn || t.was.State != t.now.State || !fleet.PowerManaged(t.now.State) || t.now.Fate != "":
	case t.now.PoweredOn:
		t.add("powered on", "")
	default:
		t.add("powered off", "")
	}
}

func (t *teller) fate() {
	if t.now.Fate != "" && t.now.Fate != t.was.Fate {
		t.add(string(t.now.Fate), t.now.ErasureNote)
	}
}

func join(what, why string) string {
	return strings.TrimSuffix(what+": "+why, ": ")
}

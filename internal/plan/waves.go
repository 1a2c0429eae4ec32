package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/wave"
)

// destroyed returns the hosts that have a destructive step.
func (j *judge) destroyed() map[types.NamespacedName]bool {
	hosts := map[types.NamespacedName]bool{}
	for _, step := range j.Steps {
		if step.NeedsConsent() {
			hosts[step.Host] = true
		}
	}
	return hosts
}

// member returns a host that a set of the commit could reinstall. One that another step has taken is none.
func (j *judge) member(host *metal3.BareMetalHost, taken map[types.NamespacedName]bool) (member, bool) {
	claim, _ := j.claimOf(host)
	if !j.wantsEntry(claim) || !fleet.InUse(host) || host.Spec.ExternallyProvisioned || taken[fleet.KeyOf(host)] {
		return member{}, false
	}
	return member{j.setEdit(j.Want.Get(manifest.SetKind, claim.Set)), host, claim}, true
}

func (m member) step() Step {
	step := stepFor(m.host, fleet.Reinstall, cmp.Or(m.need(), "it is asked for by name")).at(m.want)
	step.Trigger, step.Claim, step.User = WaveApproved, m.claim, entryName(m.claim)
	if step.Token != "" {
		step.Token = fleet.WaveToken(step.Token, m.target())
	}
	return step
}

// waveHost returns the host whose present installation an approval lets its set replace, whatever the target.
func (j *judge) waveHost(e approval.Entry) *metal3.BareMetalHost {
	namespace, name, _ := strings.Cut(e.Machine, "/")
	if host := j.Fleet.Hosts[types.NamespacedName{Namespace: namespace, Name: name}]; host != nil && e.Action == fleet.Reinstall {
		if _, ok := fleet.WaveTarget(host, e.Token); ok {
			return host
		}
	}
	return nil
}

// waves adds the reinstalls that approvals ask for. No edit leads to one, so none can hold a commit.
func (j *judge) waves() {
	taken, bySet := j.destroyed(), map[*setEdit][]Step{}
	for entry := range j.Approvals {
		if host := j.waveHost(entry); host != nil {
			if m, ok := j.member(host, taken); ok {
				if step := m.step(); step.Entry == entry {
					bySet[m.setEdit] = append(bySet[m.setEdit], step)
				}
			}
		}
	}
	for set, steps := range bySet {
		sortSteps(steps)
		for i, step := range steps {
			step.Cause += fmt.Sprintf("; turn %d of %d, %d at a time", i+1, len(steps), wave.Limit(set.want.Set))
			j.add(step)
			j.remarkOnTurn(step, set)
		}
	}
}

func (j *judge) remarkOnTurn(step Step, set *setEdit) {
	remark := func(message string) {
		j.remarks = append(j.remarks, Note{Subject: step.Machine, File: step.File, Line: step.Line, Message: message})
	}
	host := j.Fleet.Hosts[step.Host]
	if _, draining := host.Annotations[fleet.DrainingAnnotation]; fleet.Paused(host) || fleet.Detached(host) || fleet.Held(host) && !draining {
		remark("it is on hold, paused or detached, so its reinstall waits and the others go first")
	}
	was, next := host.Annotations[fleet.AddressAnnotation], set.want.Set.Spec.BaremetalHosts[step.Claim.Hostname].CtlPlaneIP
	if was != "" && next != "" && addressOf("", was) != addressOf("", next) {
		remark(fmt.Sprintf("its reinstall changes its address from %s to %s", was, next))
	}
}

// Selection chooses hosts to reinstall. A host must pass each part that is given.
type Selection struct {
	// Labels may be nil.
	Labels labels.Selector
	// Sets has names, with or without the namespace.
	Sets []string
	// Machines has names as Approve takes them. Only these are chosen although they are not outdated.
	Machines []string
}

// ApproveReinstall works out consent to reinstall the selected hosts with what the commit gives their sets.
// It withdraws the approvals that they have for other targets.
func ApproveReinstall(in Input, s Selection) (Consent, error) {
	j := judged(in)
	if len(j.Refusals) > 0 {
		return Consent{After: j.Verdict}, nil
	}
	steps, err := j.selected(s)
	if err != nil {
		return Consent{}, err
	}
	var c Consent
	in.Approvals = approval.Approvals{}
	chosen := map[string]approval.Entry{}
	for _, step := range steps {
		chosen[step.Machine], in.Approvals[step.Entry] = step.Entry, ""
	}
	for _, entry := range slices.SortedFunc(maps.Keys(j.Approvals), approval.Compare) {
		if next, ok := chosen[entry.Machine]; ok && next != entry && j.waveHost(entry) != nil {
			c.Withdrawn = append(c.Withdrawn, entry)
		} else {
			in.Approvals[entry] = j.Approvals[entry]
		}
	}
	c.After = Judge(in)
	for _, step := range c.After.Steps {
		if step.Trigger == WaveApproved && !j.Approvals.Has(step.Entry) {
			c.Given = append(c.Given, step)
		}
	}
	return c, nil
}

func (j *judge) selected(s Selection) ([]Step, error) {
	sets, err := j.namedSets(s.Sets)
	if err != nil {
		return nil, err
	}
	j.Steps = slices.DeleteFunc(j.Steps, func(step Step) bool { return step.Trigger == WaveApproved })
	taken, matching := j.destroyed(), 0
	var steps []Step
	for _, host := range j.Fleet.Hosts {
		m, ok := j.member(host, taken)
		if !ok || len(sets) > 0 && !sets[m.claim.Set] || s.Labels != nil && !s.Labels.Matches(labels.Set(j.labelsAfter(host))) {
			continue
		}
		if matching++; len(s.Machines) > 0 || m.need() != "" {
			steps = append(steps, m.step())
		}
	}
	if matching == 0 {
		return nil, errors.New("no host that a set here has installed fits the selection; check it, and fetch the status branch (git fetch origin)")
	}
	if len(s.Machines) > 0 {
		if steps, err = namedMembers(steps, s.Machines); err != nil {
			return nil, err
		}
	}
	sortSteps(steps)
	return choose(steps, nil, false)
}

func (j *judge) labelsAfter(host *metal3.BareMetalHost) map[string]string {
	return (&predictor{judge: j}).afterApply(host).Labels
}

func namedMembers(all []Step, names []string) ([]Step, error) {
	var chosen []Step
	var problems []error
	for _, name := range names {
		steps, err := named(all, strings.TrimSpace(name))
		if errors.Is(err, errNoStep) {
			err = fmt.Errorf("%q is not a selected host that a set has installed and that this change keeps; `metalsync hosts` lists them", name)
		}
		chosen, problems = append(chosen, steps...), append(problems, err)
	}
	return chosen, errors.Join(problems...)
}

func (j *judge) namedSets(names []string) (map[types.NamespacedName]bool, error) {
	sets := map[types.NamespacedName]bool{}
	for _, name := range names {
		var found []string
		for _, o := range j.Want.Sets {
			if key, name := o.ID.NamespacedName, strings.TrimSpace(name); strings.EqualFold(name, key.Name) || strings.EqualFold(name, key.String()) {
				sets[key], found = true, append(found, key.String())
			}
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("this folder has no set %q", name)
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("%q could be %s; give the set as NAMESPACE/NAME", name, redact.Sample(found, 10, " or "))
		}
	}
	return sets, nil
}

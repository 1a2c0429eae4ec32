package placement

import (
	"cmp"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

type term struct{ key, value string }

// pool is the hosts that match the set's selector, in name order, judged once and indexed by label.
type pool struct {
	hosts    []*metal3.BareMetalHost
	verdicts []verdict
	all      []int32
	having   map[term][]int32
}

func newPool(set *baremetal.OpenStackBaremetalSet, groups []*group, hosts []*metal3.BareMetalHost, pins map[string]bool) *pool {
	p := &pool{having: map[term][]int32{}}
	for _, g := range groups {
		for key, value := range g.selector {
			p.having[term{key, value}] = nil
		}
	}
	for _, h := range hosts {
		if Selects(set, h) {
			p.hosts = append(p.hosts, h)
		}
	}
	slices.SortFunc(p.hosts, func(a, b *metal3.BareMetalHost) int { return cmp.Compare(a.Name, b.Name) })
	for i, h := range p.hosts {
		p.all = append(p.all, int32(i))
		v := judge(h, set.Spec.HardwareReqs)
		if pins[h.Name] && (v == passes || v == onItsWay) {
			v = pinned
		}
		p.verdicts = append(p.verdicts, v)
		for key, value := range h.Labels {
			if list, wanted := p.having[term{key, value}]; wanted {
				p.having[term{key, value}] = append(list, int32(i))
			}
		}
	}
	return p
}

// Selects reports whether the host has every label of the set's own selector.
func Selects(set *baremetal.OpenStackBaremetalSet, host *metal3.BareMetalHost) bool {
	return hasLabels(host, set.Spec.BmhLabelSelector)
}

func hasLabels(host *metal3.BareMetalHost, selector map[string]string) bool {
	for key, want := range selector {
		if have, ok := host.Labels[key]; !ok || have != want {
			return false
		}
	}
	return true
}

// survey fills in a group's candidates and tally, starting from its rarest label.
func (p *pool) survey(g *group) {
	lists := [][]int32{p.all}
	for key, value := range g.selector {
		lists = append(lists, p.having[term{key, value}])
	}
	slices.SortFunc(lists, func(a, b []int32) int { return cmp.Compare(len(a), len(b)) })
	matching := slices.Clone(lists[0])
	for _, list := range lists[1:] {
		if len(list) == len(p.all) {
			break
		}
		matching = slices.DeleteFunc(matching, func(h int32) bool {
			_, found := slices.BinarySearch(list, h)
			return !found
		})
	}
	for _, h := range matching {
		g.tally[p.verdicts[h]]++
		if p.verdicts[h] == passes || p.verdicts[h] == onItsWay {
			g.candidates = append(g.candidates, h)
		}
	}
}

package plan

import (
	"fmt"

	"github.com/metalsync/metalsync/internal/fleet"
)

// overriddenPower warns of each host whose power in Git is not what a person has forced.
func (j *judge) overriddenPower() []Note {
	var notes []Note
	for _, o := range j.Want.Hosts {
		host := j.Fleet.Hosts[o.ID.NamespacedName]
		if host != nil && fleet.Overridden(host) && !ClaimHolds(host, o) && o.Host.Spec.Online != host.Spec.Online {
			notes = append(notes, noteOn(o, fmt.Sprintf("its power is overridden, so online: %t has no effect until `metalsync host power %s auto`",
				o.Host.Spec.Online, o.ID.NamespacedName)))
		}
	}
	return notes
}

package baremetalset

import (
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/internal/cloudinit"
	"github.com/metalsync/metalsync/internal/fleet"
)

// inDoubt reports whether the status is no evidence that a host serves an entry: a person may just have said otherwise.
func (s *scope) inDoubt(host *metal3.BareMetalHost, hostname string) bool {
	return fleet.Doubtful(host) || fleet.DoubtfulEntries(s.set)[hostname]
}

// digestOf keeps a host outdated whose lost Secret is made again: the machine still runs on the old content.
func (s *scope) digestOf(kind dataKind, secret string, doc cloudinit.Document, installing bool) string {
	if !installing && slices.Contains(s.set.Status.OutdatedHosts[strings.TrimPrefix(secret, kind.prefix(s.set))], string(kind)) {
		return "lost"
	}
	return doc.Digest()
}

func (s *scope) noteDoubts() {
	for hostname := range fleet.DoubtfulEntries(s.set) {
		if s.wants(hostname) {
			s.notes.add(doubtful, "entry "+hostname)
		}
	}
}

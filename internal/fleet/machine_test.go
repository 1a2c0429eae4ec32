package fleet

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestNormalBMC(t *testing.T) {
	for want, spellings := range map[string][]string{
		"":               {""},
		"192.0.2.1":      {"192.0.2.1", "192.0.2.1:623", "ipmi:192.0.2.1", "ipmi://192.0.2.1:623/", "ipmi://admin:pw@192.0.2.1?privilegelevel=USER"},
		"192.0.2.1:6231": {"192.0.2.1:6231", "libvirt://192.0.2.1:6231/"},
		"2001:db8::1":    {"ipmi://[2001:DB8:0::1]"},
		"bmc.example/redfish/v1/Systems/1": {
			"redfish://BMC.example/redfish/v1/Systems/1", "idrac-virtualmedia+https://bmc.example:443/redfish/v1/Systems/1/",
		},
	} {
		for _, spelling := range spellings {
			NewWithT(t).Expect(NormalBMC(spelling)).To(Equal(want), spelling)
		}
	}
}

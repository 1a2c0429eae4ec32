package v1beta1

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

func TestWindowOpens(t *testing.T) {
	const night = `{days: [sat], start: "22:00", duration: 4h, timeZone: Europe/Berlin}`
	for name, tc := range map[string]struct{ window, now, want string }{
		"no window":                  {"null", "2027-01-01T12:00:00Z", "2027-01-01T12:00:00Z"},
		"the day before":             {night, "2027-01-01T21:30:00Z", "2027-01-02T21:00:00Z"},
		"its first moment":           {night, "2027-01-02T21:00:00Z", "2027-01-02T21:00:00Z"},
		"past midnight":              {night, "2027-01-03T00:59:59Z", "2027-01-03T00:59:59Z"},
		"its end":                    {night, "2027-01-03T01:00:00Z", "2027-01-09T21:00:00Z"},
		"after summer time begins":   {night, "2027-03-29T00:00:00Z", "2027-04-03T20:00:00Z"},
		"every day, unquoted":        {"{start: 2:30, duration: 1h}", "2027-01-01T04:00:00Z", "2027-01-02T02:30:00Z"},
		"the zone's day, not UTC's":  {`{days: [Monday], start: "01:00", duration: 1h, timeZone: Asia/Tokyo}`, "2027-01-03T16:30:00Z", "2027-01-03T16:30:00Z"},
		"a window of six days":       {`{days: [Mon], start: "00:00", duration: 144h}`, "2027-01-02T23:00:00Z", "2027-01-02T23:00:00Z"},
		"an invalid one never opens": {`{start: noon, duration: 168h}`, "2027-01-01T12:00:00Z", "2027-01-08T12:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var window *MaintenanceWindow
			g.Expect(yaml.UnmarshalStrict([]byte(tc.window), &window)).To(Succeed())
			now, err := time.Parse(time.RFC3339, tc.now)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(window.Opens(now).UTC().Format(time.RFC3339)).To(Equal(tc.want))
		})
	}
}

func TestWaveFaults(t *testing.T) {
	for text, want := range map[string]string{
		"maxUnavailable: 3":    "",
		"maxUnavailable: 100%": "",
		"maxUnavailable: 0":    "spec.maxUnavailable",
		"maxUnavailable: 0%":   "spec.maxUnavailable",
		"maxUnavailable: 101%": "spec.maxUnavailable",
		"maxUnavailable: '2'":  "spec.maxUnavailable",
		"maintenanceWindow: {days: [Mon-Fri], start: '1:00', duration: 1h}":     "spec.maintenanceWindow.days[0]",
		"maintenanceWindow: {start: '24:00', duration: 1h}":                     "spec.maintenanceWindow.start",
		"maintenanceWindow: {start: '1:00', duration: 2d}":                      "spec.maintenanceWindow.duration",
		"maintenanceWindow: {start: '1:00', duration: 169h}":                    "spec.maintenanceWindow.duration",
		"maintenanceWindow: {start: '1:00', duration: 1h, timeZone: Local}":     "spec.maintenanceWindow.timeZone",
		"maintenanceWindow: {start: '1:00', duration: 1h, timeZone: Mars/Gale}": "spec.maintenanceWindow.timeZone",
	} {
		g := NewWithT(t)
		var spec OpenStackBaremetalSetSpec
		g.Expect(yaml.UnmarshalStrict([]byte(text), &spec)).To(Succeed())
		var v setFaults
		v.wave(field.NewPath("spec"), &spec)
		var got string
		for _, err := range v.list {
			got += err.Field
		}
		g.Expect(got).To(Equal(want), text)
	}
}

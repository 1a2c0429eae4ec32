package capi_test

import (
	"fmt"
	"strings"
	"testing"
	"text/template"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// actionsOn expands a group's workflow for a machine, as Tinkerbell does.
func actionsOn(t *testing.T, spec *clusterspec.Spec, group int, vlan string) []anywhere.TinkerbellAction {
	t.Helper()
	g := NewWithT(t)
	text := at(built(t, spec).Groups[group].MachineTemplate, "spec.template.spec.templateOverride").(string)
	parsed, err := template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"formatPartition":       func(disk string, n int) string { return fmt.Sprint(disk, n) },
		"netmaskToPrefixLength": func(string) int { return 24 },
	}).Parse(text)
	g.Expect(err).NotTo(HaveOccurred())
	var machine map[string]any
	g.Expect(yaml.Unmarshal([]byte(`{device_1: m, Hardware: {Disks: [/dev/sda], Interfaces: [{DHCP: {MAC: "12:00:00:00:00:01", VLANID: "`+vlan+`",
NameServers: [192.0.2.53, 192.0.2.54], IP: {Address: 192.0.2.20, Netmask: 255.255.255.0, Gateway: 192.0.2.1}}}]}}`), &machine)).To(Succeed())
	var expanded strings.Builder
	g.Expect(parsed.Execute(&expanded, machine)).To(Succeed())
	var workflow anywhere.TinkerbellWorkflow
	g.Expect(yaml.UnmarshalStrict([]byte(expanded.String()), &workflow)).To(Succeed())
	return workflow.Tasks[0].Actions
}

func TestDefaultWorkflow(t *testing.T) {
	g, spec := NewWithT(t), specIn(t, onTinkerbell)
	const addresses = `addresses: [192.0.2.20/24], nameservers: {addresses: [192.0.2.53, 192.0.2.54]}, routes: [{to: default, via: 192.0.2.1}]`
	const start = `network: {version: 2, renderer: networkd, ethernets: {mainif: {match: {macaddress: "12:00:00:00:00:01"}, `
	actions := actionsOn(t, spec, 0, "")
	g.Expect(actions[0].Environment).To(HaveKeyWithValue("NO_PROXY", HaveSuffix(",192.0.2.10,192.0.2.2")))
	g.Expect(actions[1].Environment["CONTENTS"]).To(MatchYAML(start + addresses + `}}}`))
	g.Expect(actions[3].Environment["CONTENTS"]).To(ContainSubstring("http://192.0.2.2:50061"))
	g.Expect(actionsOn(t, spec, 0, "7")[1].Environment["CONTENTS"]).To(MatchYAML(start + `set-name: mainif}}, vlans: {vlan7: {id: 7, link: mainif, ` + addresses + `}}}`))

	clusterspec.Named[*anywhere.TinkerbellMachineConfig](spec, "plain").Spec.OSFamily = anywhere.RedHat
	network := actionsOn(t, spec, 0, "7")[1].Environment
	g.Expect(network["DEST_DISK"]).To(Equal("/dev/sda1"))
	g.Expect(strings.Fields(network["CONTENTS"])).To(ContainElements("type=vlan", "id=7", "address1=192.0.2.20/24,192.0.2.1", "dns=192.0.2.53;192.0.2.54;"))

	spec.Cluster.Spec.ProxyConfiguration.HTTPProxy = "ops:hunter2@192.0.2.3:3128"
	g.Expect(actionsOn(t, spec, 0, "")[0].Environment).NotTo(HaveKey("HTTP_PROXY"))
	g.Expect(built(t, spec).Warnings).To(ConsistOf(ContainSubstring("does not use the proxy")))
}

func TestOwnWorkflow(t *testing.T) {
	g, spec := NewWithT(t), specIn(t, onTinkerbell)
	given := clusterspec.One[*anywhere.TinkerbellTemplateConfig](spec).Spec.Template.Tasks[0].Actions[0]
	given.Environment["QUOTED"] = `{{ printf "%c" 'x' }}`
	g.Expect(at(built(t, spec).Groups[1].MachineTemplate, "spec.template.spec.templateOverride")).To(And(
		ContainSubstring(given.Environment["DEST_DISK"]), ContainSubstring(given.Environment["QUOTED"])))
	action := actionsOn(t, spec, 1, "")[0]
	g.Expect(action.Environment).To(HaveKeyWithValue("QUOTED", "x"))
	g.Expect(action.Image).To(Equal("mirror.example:443/tools/stream:v1"))
}

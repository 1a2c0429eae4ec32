package check

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func patched(kind, operations string) string {
	return "-- kustomization.yaml --\nresources: [a.yaml]\npatches:\n- target: {kind: " + kind + "}\n  patch: '" + operations + "'\n"
}

func TestMisreadValue(t *testing.T) {
	expectMarked(t, map[string]string{
		"yes":           rawHost("h", "spec:", "  online: yes # error yaml-value: write true"),
		"Off":           rawHost("h", "spec:", "  online: Off # error yaml-value: write false"),
		"quoted true":   rawHost("h", "spec:", `  online: "true" # error yaml-value: no quotes`),
		"True":          rawHost("h", "spec:", "  online: True"),
		"a numeric MAC": host("h", "bootMACAddress: 41135167428 # error yaml-value: unquoted MAC"),
		"labels": rawHost("h", "  labels:", "    a: 1.30 # error yaml-value: number", "    b: 0123 # error yaml-value: number",
			"    c: true # error yaml-value: boolean", "    d: 2024-01-02 # error yaml-value: date", `    e: "1.30"`, "    f: 1.30.1"),
		"annotations keep their spelling": rawHost("h", "  annotations: {a: 1.30, b: 0123, c: 2024-01-02}"),
		"a date":                          host("h", "description: 2024-01-02 # error yaml-value: date"),
		"a full time":                     host("h", "description: 2024-01-02T03:04:05Z"),
		"a date that a patch replaces": host("h", "description: 2024-01-02") +
			patched("BareMetalHost", `[{"op": "replace", "path": "/spec/description", "value": "new"}]`),
		"a value from a patch": rawHost("h", "spec: # error yaml-value: spec.description", "  online: true") +
			patched("BareMetalHost", `[{"op": "add", "path": "/spec/description", "value": 1}]`),
		"a password of digits": secret("s", "stringData:", "  password: "+hidden+" # error yaml-value: quotes"),
		"an octal VLAN":        keySecret + set("s", "ctlplaneVlan: 0100 # error yaml-value: octal number 64"),
		"a harmless zero":      keySecret + set("s", "ctlplaneVlan: 007"),
		"through a merge key": keySecret + set("s", "baremetalHosts:", "  a: &a", "    ctlplaneVlan: 010 # error yaml-value: a.ctl # error yaml-value: b.ctl",
			"    ctlPlaneIP: 192.0.2.4", "  b: {<<: *a, ctlPlaneIP: 192.0.2.5}"),
		"an item of a List": "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: a}\n  data:\n    v: 1.30 # error yaml-value\n",
	})
}

func TestEmptySection(t *testing.T) {
	const entry = "a: {ctlPlaneIP: 192.0.2.4}"
	expectMarked(t, map[string]string{
		"a spec":                 rawHost("h", "spec: # error empty-section", "online: true # error unknown-field: under spec"),
		"entries":                keySecret + set("s", "baremetalHosts: # error empty-section: {}", entry+" # error unknown-field"),
		"null":                   keySecret + set("s", "baremetalHosts: null # error empty-section"),
		"a field with a default": keySecret + set("s", "bmhNamespace: # warning empty-section: becomes openshift-machine-api", "domainName:"),
		"meant to be empty":      keySecret + set("s", "baremetalHosts: {}"),
		"an entry":               keySecret + set("s", "baremetalHosts:", "  a: # error empty-section"),
		"a selector":             keySecret + set("s", "bmhLabelSelector: # error empty-section"),
		"a selector's value":     keySecret + set("s", "bmhLabelSelector:", `  rack: # error empty-section: ""`),
		"an entry's selector":    keySecret + set("s", "baremetalHosts:", "  a:", "    ctlPlaneIP: 192.0.2.4", "    bmhLabelSelector: # error empty-section"),
		"dropped by any patch":   keySecret + set("s", "baremetalHosts: # error empty-section") + patched("OpenStackBaremetalSet", "{kind: x, metadata: {name: x}, spec: {domainName: a}}"),
		"filled by a patch": keySecret + set("s", "baremetalHosts:") +
			patched("OpenStackBaremetalSet", "{kind: x, metadata: {name: x}, spec: {baremetalHosts: {"+entry+"}}}"),
	})
}

func TestFileFormsGiveTheSameFindings(t *testing.T) {
	text := "# A host.\n" + host("h", "description: 2024-01-02", "bootMode: bios")
	want := findingsOf(t, tree(text), ".")
	NewWithT(t).Expect(want).To(HaveExactElements(HaveField("Line", 10), HaveField("Line", 11)))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, form := range map[string]string{
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
		"BOM": "\ufeff" + text, "UTF-16": utf16, "empty documents": text + "---\n---\n# end\n",
	} {
		NewWithT(t).Expect(findingsOf(t, tree(form), ".")).To(Equal(want), name)
	}
}

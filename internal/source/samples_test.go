package source

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/internal/check"
	"github.com/metalsync/metalsync/internal/testenv"
)

// eachSample checks every file of a folder of EKS Anywhere's test data, and passes on its row of a table there.
func eachSample(t *testing.T, folder, table string, expect func(g Gomega, row []string, findings []check.Finding)) {
	dir := filepath.Join(testenv.Root(), "..", "shared", "data", "clusters", folder)
	text, err := os.ReadFile(filepath.Join(dir, table))
	if err != nil {
		t.Skip("the public samples are not beside the repository:", err)
	}
	loader, rows := newLoader(t), strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
	NewWithT(t).Expect(filepath.Glob(filepath.Join(dir, "*.yaml"))).To(HaveLen(len(rows)))
	for _, line := range rows {
		row := strings.Split(line, "\t")
		t.Run(row[0], func(t *testing.T) {
			g := NewWithT(t)
			sample, err := os.ReadFile(filepath.Join(dir, row[0]))
			g.Expect(err).NotTo(HaveOccurred())
			report, err := loader.Check(t.Context(), files("sample.yaml", string(sample)), ".")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(report.Findings).NotTo(ContainElement(Or(HaveField("Remedy", ""), HaveField("Line", 0))))
			expect(g, row, report.Findings)
		})
	}
}

// fieldsOf returns the field of each finding that passes, without "spec.".
func fieldsOf(findings []check.Finding, passes func(check.Finding) bool) (fields []string) {
	for _, f := range findings {
		if passes(f) {
			_, said, _ := strings.Cut(f.Message, ": ")
			fields = append(fields, strings.TrimPrefix(strings.Fields(said)[0], "spec."))
		}
	}
	return fields
}

func isError(f check.Finding) bool { return f.Severity == check.Error }

func TestInvalidSamplesAreRefusedForTheirField(t *testing.T) {
	indexes := strings.NewReplacer("[]", ".0", "[", ".", "]", "")
	eachSample(t, "invalid", "expected.tsv", func(g Gomega, row []string, findings []check.Finding) {
		words := strings.Fields(row[1])
		field := indexes.Replace(words[len(words)-1])
		if field == "metadata.namespace" { // The Cluster has the fault, and its remedy names this field.
			g.Expect(findings).To(ContainElement(HaveField("Remedy", ContainSubstring(field))))
			field = "identityProviderRefs.0"
		}
		g.Expect(fieldsOf(findings, isError)).To(ContainElement(field))
	})
}

// gaps has the errors of the samples that upstream takes only part of the way to a cluster.
func gaps() map[string][]string {
	var (
		wrongUser = []string{"users.0.name"}
		snow      = []string{"controlPlaneConfiguration.endpoint.host", "identityRef"}
	)
	domain := func(n string) []string {
		return []string{n + ".computeCluster", n + ".datastore", n + ".folder", n + ".network", n + ".resourcePool"}
	}
	return map[string][]string{
		"tinkerbell-without-worker-nodes.yaml": {"users"},
		"snow-1-21.yaml":                       slices.Concat(snow, slices.Repeat([]string{"devices", "osFamily", "network.directNetworkInterfaces"}, 2)),
		"snow-with-ip-pool.yaml": slices.Concat(snow, slices.Repeat([]string{"devices", "osFamily"}, 3),
			slices.Repeat([]string{"pools.0.ipStart", "pools.0.ipEnd", "pools.0.subnet", "pools.0.gateway"}, 2)),
		"vsphere-1-19-gitops-branch.yaml":                       {"apiVersion"},
		"vsphere-different-machine-configs.yaml":                wrongUser,
		"vsphere-valid-taints-multiple-worker-node-groups.yaml": wrongUser,
		"vsphere-valid-taints-workload-cluster.yaml":            wrongUser,
		"vsphere-gitops-1-21.yaml":                              slices.Repeat([]string{"datastore", "resourcePool", "template"}, 2),
		"vsphere-failuredomain.yaml":                            slices.Concat(domain("failureDomains.0"), domain("failureDomains.1")),
	}
}

func TestValidSamplesPassButForTheirGaps(t *testing.T) {
	noted := regexp.MustCompile(`unknown field Cluster\.spec\.([\w.]+)`)
	eachSample(t, "valid", "notes.tsv", func(g Gomega, row []string, findings []check.Finding) {
		g.Expect(fieldsOf(findings, isError)).To(ConsistOf(gaps()[row[0]]), "%v", findings)
		var strays []string
		for _, match := range noted.FindAllStringSubmatch(row[2], -1) {
			strays = append(strays, match[1])
		}
		g.Expect(fieldsOf(findings, func(f check.Finding) bool { return f.Rule == "unknown-field" })).To(ConsistOf(strays))
	})
}

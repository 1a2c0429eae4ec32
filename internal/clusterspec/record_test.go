package clusterspec

import (
	"encoding/json"
	"maps"
	"math/rand"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

func recordIn(value string) (*Record, error) {
	return RecordOf(&metav1.ObjectMeta{Annotations: map[string]string{RecordAnnotation: value}})
}

func asJSON(g Gomega, s *Spec) string {
	data, err := json.Marshal(s)
	g.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

// Records on running clusters look like this file, so it is never edited.
func TestAStoredRecordStaysReadable(t *testing.T) {
	g := NewWithT(t)
	data, err := os.ReadFile("testdata/v1/record.json")
	g.Expect(err).NotTo(HaveOccurred())
	record, err := recordIn(string(data))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(record.Key().String()).To(Equal("site/lab"))
	g.Expect([]bool{record.Guarded, record.Running}).To(HaveEach(true))
	g.Expect(record.Groups).To(Equal([]GroupRecord{
		{Name: "control-plane", Token: "t1", Revision: 2, Version: "v1.33.2", Min: 3, Max: 3, Upgrading: true},
		{Name: "md-0", Token: "t2", Revision: 1, Version: "v1.33.2", Min: 1, Max: 5, Found: true, Differs: []string{"template.image"}},
		{Name: "old", Token: "t3", Revision: 4, Version: "v1.32.1", Min: 2, Max: 2, Removed: true},
	}))
	g.Expect(record.Spec.Namespace()).To(Equal("hosts"))
	g.Expect(record.Spec.Release("1.33").Version).To(Equal("v1.33.2"))
	g.Expect(Named[*metalsync.Metal3MachineConfig](record.Spec.Redacted(), "nodes").Spec.Image.URL).To(Equal("oci://img.example/os?***#redacted-0123abcd"))
	g.Expect(where(record.Spec.Validate(), false)).To(BeEmpty())
}

// A digest that changed would ask to replace every machine that is built from a hidden value.
func TestADigestStaysTheSame(t *testing.T) {
	NewWithT(t).Expect(hider("site/lab").hide(secret, "***")).To(Equal("***#redacted-0834c014"))
}

func TestAnUnreadableRecordSaysWhatToDo(t *testing.T) {
	g := NewWithT(t)
	g.Expect(RecordOf(&metav1.ObjectMeta{})).To(BeNil())
	for value, words := range map[string]string{
		``:                                "remove it",
		`{"formatVersion": 1}`:            "no spec",
		`{"formatVersion": 2, "spec": 1}`: "upgrade metalsync",
		`{"spec": {"objects": []}}`:       "no Cluster",
		`{"spec": {"objects": [{"kind": "Secret"}]}}`: "does not describe a cluster",
	} {
		_, err := recordIn(value)
		g.Expect(err).To(MatchError(ContainSubstring(words)), value)
	}
}

func TestAnyRecordIsReadAsItWasWritten(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewSource(1))
	for _, provider := range slices.Sorted(maps.Keys(providerSpecs)) {
		for range 6 {
			s := randomSpec(random, provider)
			before := asJSON(g, s)
			record := &Record{Spec: s.Redacted(), Groups: []GroupRecord{{Name: "a", Token: "t"}}}
			g.Expect(asJSON(g, s)).To(Equal(before), "redacting leaves the original alone")
			value, err := record.Annotation()
			g.Expect(err).NotTo(HaveOccurred())
			back, err := recordIn(value)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(back.Annotation()).To(Equal(value))
			g.Expect(asJSON(g, back.Spec.Redacted())).To(Equal(asJSON(g, record.Spec)), "redacting twice changes nothing")
		}
	}
}

func TestRedactedHidesASecretAndShowsThatItChanged(t *testing.T) {
	const workflow = "cp:templateRef={kind: TinkerbellTemplateConfig, name: default}; TinkerbellTemplateConfig:template.tasks[0]."
	for _, c := range []struct {
		provider, edit string
		digested       bool
	}{
		{"Docker", "licenseToken=SECRET", false},
		{"Docker", "NET.cni=null; NET.cniConfig.cilium.helmValues={a: [SECRET]}", false},
		{"Docker", "packages={controller: {env: [SECRET]}}", false},
		{"Docker", "metadata.annotations={kubectl.kubernetes.io/last-applied-configuration: SECRET}", false},
		{"Docker", `proxyConfiguration={httpProxy: "u:SECRET@p:1", httpsProxy: "http://u:SECRET@p:1"}`, true},
		{"Docker", "CP.apiServerExtraArgs={a: SECRET}", true},
		{"Docker", withFlux + `FluxConfig:git.repositoryUrl="https://SECRET@git.example/a"`, true},
		{"Docker", `VersionCatalog:releases=[{etcdURL: "https://a/b?sig=SECRET"}]`, true},
		{"Metal3", `cp:image={url: "https://u:SECRET@a/b?sig=SECRET", checksum: "https://a/c?SECRET"}`, true},
		{"Tinkerbell", `dc:osImageURL="https://u:SECRET@a/1.28.gz"`, true},
		{"Tinkerbell", workflow + "environment={A: SECRET}", true},
		{"Tinkerbell", workflow + "actions[0]={environment: {A: SECRET}, command: [SECRET], on-failure: [SECRET], on-timeout: [SECRET]}", true},
	} {
		g := NewWithT(t)
		with := func(value string) *Spec { return fixture(g, c.provider, strings.ReplaceAll(c.edit, "SECRET", value)) }
		clean := with(secret).Redacted()
		g.Expect(asJSON(g, with(secret))).To(ContainSubstring(secret), c.edit)
		g.Expect(asJSON(g, clean)).NotTo(ContainSubstring(secret), c.edit)
		g.Expect(clean.Redacted()).To(Equal(clean), c.edit)
		g.Expect(asJSON(g, with("other").Redacted()) != asJSON(g, clean)).To(Equal(c.digested), c.edit)
	}
}

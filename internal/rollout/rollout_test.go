package rollout

import (
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
)

const lab = `kind: Cluster
metadata: {name: lab, namespace: site, annotations: {}}
spec:
  kubernetesVersion: "1.33"
  datacenterRef: {kind: Metal3DatacenterConfig, name: dc}
  clusterNetwork: {cniConfig: {cilium: {}}, pods: {cidrBlocks: [10.244.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}
  controlPlaneConfiguration: {count: 3, endpoint: {host: 192.0.2.10}, machineGroupRef: {name: small, kind: Metal3MachineConfig}}
  workerNodeGroupConfigurations:
  - {name: a, count: 2, machineGroupRef: {name: large, kind: Metal3MachineConfig}}
  #b {name: b, count: 1, machineGroupRef: {name: small, kind: Metal3MachineConfig}}
  #etcd {count: 3, machineGroupRef: {name: tiny, kind: Metal3MachineConfig}}
---
{kind: Metal3DatacenterConfig, metadata: {name: dc}, spec: {hostNamespace: hosts}}
---
{kind: Metal3MachineConfig, metadata: {name: tiny}, spec: {image: {url: "oci://i/tiny"}}}
---
{kind: Metal3MachineConfig, metadata: {name: small}, spec: {image: {url: "oci://i/small"}}}
---
{kind: Metal3MachineConfig, metadata: {name: large}, spec: {image: {url: "oci://i/large"}}}`

// edits are the ways in which a test's spec can be unlike lab. The rules of a valid spec play no part here.
var edits = map[string][2]string{
	"upgraded":   {"1.33", "1.34"},
	"reimaged":   {"i/large", "i/new"},
	"signed":     {"i/large", "i/large?key=hush1"},
	"resigned":   {"hush1", "hush2"},
	"renamed":    {"name: large", "name: big"},
	"grown":      {"count: 2", "count: 4"},
	"shrunk":     {"count: 2", "count: 1"},
	"emptied":    {"count: 2", "count: 0"},
	"autoscaled": {"name: a,", "name: a, autoscalingConfiguration: {minCount: 1, maxCount: 5},"},
	"labelled":   {"name: a,", "name: a, labels: {k: v}, taints: [{key: k, effect: NoSchedule}],"},
	"unlabelled": {"endpoint:", "taints: [], labels: {}, endpoint:"},
	"tainted":    {"endpoint:", "taints: [{key: k, effect: NoSchedule}], endpoint:"},
	"named":      {"endpoint:", "certSans: [api.example], endpoint:"},
	"inPlace":    {"name: a,", "name: a, upgradeRolloutStrategy: {type: InPlace},"},
	"licensed":   {"clusterNetwork:", "licenseToken: hush\n  clusterNetwork:"},
	"withB":      {"#b", "-"},
	"etcd":       {"#etcd", "externalEtcdConfiguration:"},
	"etcdGrown":  {"3, machineGroupRef: {name: tiny", "5, machineGroupRef: {name: tiny"},
	"etcdImage":  {"i/tiny", "i/other"},
	"converging": {"annotations: {}", "annotations: {" + ConvergeAnnotation + ": 'b; A'}"},
}

func specWith(g Gomega, names string) *clusterspec.Spec {
	text := lab
	for name := range strings.FieldsSeq(names) {
		g.Expect(edits).To(HaveKey(name))
		text = strings.ReplaceAll(text, edits[name][0], edits[name][1])
	}
	objects := map[string]clusterspec.Object{}
	for document := range strings.SplitSeq(text, "---") {
		var header metav1.PartialObjectMetadata
		g.Expect(yaml.Unmarshal([]byte(document), &header)).To(Succeed())
		objects[header.Name] = clusterspec.New(header.Kind)
		g.Expect(yaml.UnmarshalStrict([]byte(document), objects[header.Name])).To(Succeed())
	}
	spec, faults := clusterspec.Resolve(objects["lab"].(*anywhere.Cluster), func(_ schema.GroupKind, name string) clusterspec.Object { return objects[name] }, nil)
	g.Expect(faults).To(BeEmpty())
	return spec
}

// accept returns the next record, as it is read back.
func accept(g Gomega, record *clusterspec.Record, spec *clusterspec.Spec) *clusterspec.Record {
	next, err := Accept(record, spec)
	g.Expect(err).NotTo(HaveOccurred())
	value, err := next.Annotation()
	g.Expect(err).NotTo(HaveOccurred())
	next, err = clusterspec.RecordOf(&metav1.ObjectMeta{Annotations: map[string]string{clusterspec.RecordAnnotation: value}})
	g.Expect(err).NotTo(HaveOccurred())
	return next
}

func compare(g Gomega, record *clusterspec.Record, spec *clusterspec.Spec) []Change {
	changes, err := Compare(record, spec)
	g.Expect(err).NotTo(HaveOccurred())
	return changes
}

// brief gives "action group machines+spare" for each change, with a ! if it needs consent.
func brief(changes []Change) string {
	var parts []string
	for _, c := range changes {
		parts = append(parts, fmt.Sprintf("%s %s %d+%d%s", c.Action, c.Group, c.Machines, c.Spare, map[bool]string{true: "!"}[c.Destructive()]))
	}
	return strings.Join(parts, ", ")
}

func TestCompare(t *testing.T) {
	// Each step of a history but the last has been accepted.
	for history, want := range map[string]string{
		"":                    "create control-plane 3+3, create a 2+2",
		">":                   "",
		"> licensed renamed":  "",
		"> unlabelled":        "",
		"> inPlace":           "",
		"> upgraded":          "roll control-plane 3+1!, roll a 2+1!",
		"> named":             "roll control-plane 3+1!",
		"> reimaged grown":    "roll a 2+1!, grow a 2+2",
		"> reimaged emptied":  "roll a 2+0!, shrink a 2+0!",
		"> labelled tainted":  "relabel control-plane 3+0, relabel a 2+0",
		"> shrunk":            "shrink a 1+0!",
		"> autoscaled":        "shrink a 1+0!, grow a 3+0",
		"autoscaled >":        "shrink a 3+0!, grow a 1+1",
		"emptied > reimaged":  "grow a 2+2",
		"withB >":             "wipe b 1+0!",
		"withB > > withB":     "create b 1+1",
		"> reimaged inPlace":  "upgrade a 2+0!",
		"inPlace >":           "",
		"signed > signed":     "",
		"etcd > etcd grown":   "grow a 2+2",
		"etcd > etcd named":   "roll control-plane 3+1!",
		"> reimaged > shrunk": "roll a 2+1!, shrink a 1+0!",

		"signed > signed resigned":      "roll a 2+1!",
		"> reimaged inPlace > reimaged": "roll a 2+1!",
		"etcd > etcd etcdImage":         "roll etcd 3+1!, roll control-plane 3+1!",
		"etcd > etcd etcdGrown":         "grow etcd 2+2, roll control-plane 3+1!",
		"etcd etcdGrown > etcd":         "shrink etcd 2+0!, roll control-plane 3+1!",
	} {
		t.Run(history, func(t *testing.T) {
			g, steps := NewWithT(t), strings.Split(history, ">")
			var record *clusterspec.Record
			for _, step := range steps[:len(steps)-1] {
				record = accept(g, record, specWith(g, step))
			}
			changes := compare(g, record, specWith(g, steps[len(steps)-1]))
			g.Expect(brief(changes)).To(Equal(want))
			g.Expect(changes).NotTo(ContainElement(HaveField("Cause", ContainSubstring("hush"))))
		})
	}
}

func TestWhatWasAdoptedShowsInTheNextRoll(t *testing.T) {
	g := NewWithT(t)
	record := accept(g, nil, specWith(g, ""))
	record.Group("a").Differs = []string{"users"}
	record.Groups = append(record.Groups, clusterspec.GroupRecord{Name: "b", Token: "t", Version: record.Group("a").Version, Min: 1, Max: 1, Found: true})
	g.Expect(brief(compare(g, record, specWith(g, "withB grown")))).To(Equal("grow a 2+2"))
	record = accept(g, record, specWith(g, "withB"))
	for _, edit := range []string{"withB converging", "withB reimaged"} {
		g.Expect(compare(g, record, specWith(g, edit))).To(ConsistOf(And(HaveField("Action", fleet.Roll), HaveField("Cause", HaveSuffix("(users)")))))
		g.Expect(compare(g, accept(g, record, specWith(g, edit)), specWith(g, edit+" converging"))).To(BeEmpty())
	}
}

func TestConsentHoldsForOneOutcomeAndOneUse(t *testing.T) {
	g := NewWithT(t)
	record, cluster := accept(g, nil, specWith(g, "")), &metav1.ObjectMeta{UID: "one"}
	metav1.SetMetaDataAnnotation(cluster, fleet.ConsentAnnotation, Consent(cluster, compare(g, record, specWith(g, "shrunk")), true))
	held := func(edits string) string { return brief(Unconsented(cluster, compare(g, record, specWith(g, edits)))) }
	g.Expect(held("shrunk labelled")).To(BeEmpty())
	g.Expect(held("emptied")).To(Equal("shrink a 2+0!"))
	g.Expect(held("reimaged")).To(Equal("roll a 2+1!"))
	record = accept(g, accept(g, record, specWith(g, "shrunk")), specWith(g, ""))
	g.Expect(held("shrunk")).To(Equal("shrink a 1+0!"))
	g.Expect(MayBuild(cluster)).To(BeTrue())
	cluster.UID = "another"
	g.Expect(MayBuild(cluster)).To(BeFalse())
}

func TestAnyHistory(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewSource(1))
	names := strings.Fields("upgraded reimaged signed resigned renamed grown shrunk emptied autoscaled labelled tainted named inPlace licensed withB etcdGrown etcdImage")
	chosen, record := map[string]bool{}, accept(g, nil, specWith(g, "etcd"))
	for range 50 {
		for range 1 + random.Intn(3) {
			name := names[random.Intn(len(names))]
			chosen[name] = !chosen[name]
		}
		step := "etcd " + strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !chosen[name] }), " ")
		spec := specWith(g, step)
		changes, next := compare(g, record, spec), accept(g, record, spec)
		g.Expect(compare(g, next, spec)).To(BeEmpty(), step)
		g.Expect(accept(g, next, spec)).To(Equal(next), step)
		for _, was := range record.Groups {
			now := next.Group(was.Name)
			has := func(actions ...fleet.Action) bool {
				return slices.ContainsFunc(changes, func(c Change) bool { return c.Group == was.Name && slices.Contains(actions, c.Action) })
			}
			g.Expect(now.Token != was.Token).To(Equal(has(fleet.Roll, fleet.Upgrade, fleet.Shrink, fleet.Wipe, Create)), "the token of %s at %s", was.Name, step)
			g.Expect(now.Max < was.Max || now.Min < was.Min).To(Equal(has(fleet.Shrink)), "the size of %s at %s", was.Name, step)
			if was.Max > 0 {
				g.Expect(now.Revision != was.Revision).To(Equal(has(fleet.Roll, fleet.Upgrade, Create)), "the revision of %s at %s", was.Name, step)
			}
		}
		record = next
	}
}

func TestAVersionWithoutANewImageIsPointedOut(t *testing.T) {
	g := NewWithT(t)
	changes := compare(g, accept(g, nil, specWith(g, "")), specWith(g, "upgraded reimaged"))
	g.Expect(changes).To(HaveExactElements(
		HaveField("Cause", HaveSuffix("the image stays the same, so it must hold that version")),
		HaveField("Cause", HaveSuffix("the machine template changes (template.image)"))))
}

package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/rollout"
)

const (
	anywhereAPI = "anywhere.eks.amazonaws.com/v1alpha1"
	ourAPI      = "metalsync.io/v1alpha1"
)

// site returns a workload cluster c on Metal3, with its configs, after replacing pairs of strings.
func site(edits ...string) []string {
	all := []string{
		object(anywhereAPI, "Cluster", "c", `spec: {kubernetesVersion: '1.33', managementCluster: {name: m},
			datacenterRef: {kind: Metal3DatacenterConfig, name: dc},
			controlPlaneConfiguration: {count: 3, endpoint: {host: 192.0.2.10}, machineGroupRef: {kind: Metal3MachineConfig, name: small}},
			workerNodeGroupConfigurations: [{name: w, count: 2, machineGroupRef: {kind: Metal3MachineConfig, name: large}}],
			clusterNetwork: {cniConfig: {cilium: {}}, pods: {cidrBlocks: [10.244.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}}`, "annotations: {}"),
		object(ourAPI, "Metal3DatacenterConfig", "dc", "spec: {hostNamespace: ns}"),
		object(ourAPI, "Metal3MachineConfig", "small", "spec: {hostSelector: {matchLabels: {size: small}}, image: {url: 'http://i/small'}}"),
		object(ourAPI, "Metal3MachineConfig", "large", "spec: {hostSelector: {matchLabels: {size: large}}, image: {url: 'http://i/large'}}"),
	}
	for i := range all {
		all[i] = strings.NewReplacer(append(edits, "\t", " ")...).Replace(all[i])
	}
	return docs(all...)
}

func catalog(patch int) string {
	return object(ourAPI, "VersionCatalog", "default", fmt.Sprintf("spec: {releases: [{kubernetesVersion: '1.33', version: v1.33.%d}]}", patch))
}

func ownedCopy[T clusterspec.Object](o *manifest.Object) T {
	live := o.Config.DeepCopyObject().(T)
	live.SetLabels(map[string]string{fleet.SyncNamespaceLabel: ourSync.Namespace, fleet.SyncNameLabel: ourSync.Name})
	return live
}

// built runs the clusters of Base. A group's token is t-<group>.
func built(in *Input) {
	in.Fleet.Clusters, in.Fleet.Catalogs = map[types.NamespacedName]*fleet.Cluster{}, map[types.NamespacedName]*metalsync.VersionCatalog{}
	if o := in.Base.Get(CatalogKind, key("default")); o != nil {
		in.Fleet.Catalogs[key("default")] = ownedCopy[*metalsync.VersionCatalog](o)
	}
	for _, o := range in.Base.Clusters {
		spec, _ := in.Base.Resolve(o, nil)
		record := must(rollout.Accept(nil, spec))
		record.Running = true
		for i := range record.Groups {
			record.Groups[i].Token = "t-" + record.Groups[i].Name
		}
		in.Fleet.Clusters[o.ID.NamespacedName] = &fleet.Cluster{
			Key: o.ID.NamespacedName, Object: ownedCopy[*anywhere.Cluster](o), Built: &fleet.Built{NamespacedName: fleet.BuiltKey(spec), Record: record},
		}
	}
}

func onCluster(alter func(*fleet.Cluster)) func(*Input) {
	return func(in *Input) { alter(in.Fleet.Clusters[key("c")]) }
}

var (
	unadopted = onCluster(func(c *fleet.Cluster) { c.Built.Record = nil })
	damaged   = onCluster(func(c *fleet.Cluster) { c.Built.Record, c.Built.Damage = nil, "it is damaged" })
	unbuilt   = onCluster(func(c *fleet.Cluster) { c.Built = nil })
	orphaned  = onCluster(func(c *fleet.Cluster) { c.Object = nil })
	erasing   = onCluster(func(c *fleet.Cluster) { c.Object.DeletionTimestamp, c.Built.Deleting = &metav1.Time{}, true })
)

func lost(in *Input) {
	in.Fleet.AbsentClusters = append(in.Fleet.AbsentClusters, in.Fleet.Clusters[key("c")])
	delete(in.Fleet.Clusters, key("c"))
}

func foreignCatalog(in *Input) {
	in.Fleet.Catalogs[key("default")] = manifests(docs(catalog(91))).Objects[0].Config.(*metalsync.VersionCatalog)
}

func withoutBase(in *Input) { in.Base = nil }

// recordedClusters passes the clusters through the status branch's format.
func recordedClusters(in *Input) {
	in.Offline = true
	for key, c := range in.Fleet.Clusters {
		var record inventory.Cluster
		must(0, yaml.Unmarshal(must(yaml.Marshal(inventory.RecordCluster(c))), &record))
		in.Fleet.Clusters[key] = record.Object()
	}
}

func consentTo(action fleet.Action, groups ...string) func(*Input) {
	return func(in *Input) {
		for _, group := range groups {
			in.Approvals[approval.Entry{Machine: "ns/c/" + group, Token: "t-" + group, Action: action}] = "approvals.yaml"
		}
	}
}

var (
	upgraded    = site("1.33", "1.34")
	selfManaged = site("{name: m}", "{name: c}")
	renamed     = site("name: c,", "name: d,")
)

const (
	rollAll   = "roll c/control-plane, roll c/w"
	wipeAll   = "wipe c/control-plane, wipe c/w"
	createAll = "create c/control-plane, create c/w"
	wiped     = "wipe c/control-plane!, wipe c/w!"
	forgot    = "forget c/control-plane!, forget c/w!"
)

func TestJudgingClusters(t *testing.T) {
	wipe, forget := consentTo(fleet.Wipe, "control-plane", "w"), consentTo(fleet.Forget, "control-plane", "w")
	byCLI := site("{name: m}", "{name: c}", "annotations: {}", "annotations: {"+anywhere.ManagedByCLIAnnotation+": 'true'}")
	workload := site("name: c,", "name: d,", "{name: m}", "{name: c}", "0.2.10", "0.2.11")
	paused := []string{"annotations: {}", "annotations: {" + anywhere.PausedAnnotation + ": 'true'}"}
	for name, tc := range map[string]struct {
		base, want []string
		then       []func(*Input)
		verdict    string
	}{
		"unchanged":                      {site(), site(), nil, ""},
		"new":                            {docs(), site(), nil, createAll},
		"applied and not yet built":      {site(), upgraded, do(unbuilt), createAll},
		"a minor version":                {site(), upgraded, nil, rollAll},
		"one group approved":             {site(), upgraded, do(consentTo(fleet.Roll, "w")), "roll c/control-plane, roll c/w!"},
		"approved for another action":    {site(), upgraded, do(wipe), rollAll},
		"a minor version skipped":        {site(), site("1.33", "1.35"), nil, "refused c.yaml"},
		"an image":                       {site(), site("i/large", "i/new"), nil, "roll c/w"},
		"more workers":                   {site(), site("count: 2", "count: 4"), nil, "grow c/w"},
		"fewer workers":                  {site(), site("count: 2", "count: 1"), nil, "shrink c/w"},
		"a label":                        {site(), site("count: 2", "count: 2, labels: {a: b}"), nil, "relabel c/w"},
		"a renamed group":                {site(), site("name: w", "name: x"), nil, "wipe c/w, create c/x"},
		"a licence":                      {site(), site("clusterNetwork:", "licenseToken: a, clusterNetwork:"), nil, ""},
		"a renamed config":               {site(), site("name: large", "name: big"), nil, ""},
		"consent from Git":               {site(), site("annotations: {}", "annotations: {metalsync.io/consent: a}"), nil, "refused c.yaml"},
		"another hostNamespace":          {site(), site("hostNamespace: ns", "hostNamespace: other"), nil, "refused dc.yaml"},
		"another provider, while paused": {site(paused...), append(site(append(paused, "kind: Metal3DatacenterConfig, name", "kind: DockerDatacenterConfig, name")...), object(anywhereAPI, "DockerDatacenterConfig", "dc", "spec: {}")), nil, "refused c.yaml"},

		"removed":                         {site(), docs(), nil, wipeAll},
		"removed with consent":            {site(), docs(), do(wipe), wiped},
		"removed without pruning":         {site(), docs(), do(withoutPrune), ""},
		"moved to another sync":           {site(), docs(), do(elsewhere("Cluster", "c")), ""},
		"removed before it was built":     {site(), docs(), do(unbuilt), ""},
		"being erased":                    {site(), docs(), do(erasing), ""},
		"put back while it is erased":     {site(), site(), do(erasing), createAll},
		"forgotten":                       {site(), docs(), do(wipe, forget), forgot},
		"forgotten in part":               {site(), docs(), do(wipe, consentTo(fleet.Forget, "w")), "forget c/control-plane, forget c/w!"},
		"taken up again":                  {site(), upgraded, do(orphaned), rollAll},
		"renamed":                         {site(), renamed, nil, wipeAll + ", create d/control-plane, create d/w"},
		"renamed and forgotten":           {site(), renamed, do(forget), forgot + ", create d/control-plane, create d/w, refused d.yaml"},
		"moved to another namespace":      {site(), site("namespace: ns", "namespace: b"), do(wipe), wiped + ", create b/c/control-plane, create b/c/w, refused c.yaml"},
		"self-managed":                    {selfManaged, docs(), do(wipe), wiped + ", refused c.yaml"},
		"self-managed, and forgotten":     {selfManaged, docs(), do(forget), forgot},
		"self-managed, managed by CLI":    {byCLI, docs(), do(wipe), wiped},
		"its workload stays":              {append(slices.Clone(byCLI), workload[0]), workload, do(wipe), wiped + ", refused c.yaml"},
		"absent":                          {site(), site(), do(lost), wipeAll + ", " + createAll},
		"absent, and given up":            {site(), site(), do(lost, wipe), wiped + ", " + createAll},
		"absent under another name":       {site(), renamed, do(lost), wipeAll + ", create d/control-plane, create d/w"},
		"absent, and never adopted":       {site(), site(), do(unadopted, lost), "wipe c/control-plane, " + createAll},
		"adopted":                         {site(), site(), do(unadopted), ""},
		"changed before it is adopted":    {site(), upgraded, do(unadopted, consentTo(fleet.Roll, "w")), rollAll},
		"unlike its live Cluster":         {site(), upgraded, do(unadopted, withoutBase), rollAll},
		"removed before it is adopted":    {site(), docs(), do(unadopted, wipe), wipeAll},
		"moved before it is adopted":      {site(), site("hostNamespace: ns", "hostNamespace: other"), do(unadopted), "refused c.yaml"},
		"damaged, and left alone":         {site(), append(site(), host("a", "")), do(damaged), "register a"},
		"damaged, and changed":            {site(), site("count: 2", "count: 4"), do(damaged), "refused c.yaml"},
		"damaged, and removed":            {site(), docs(), do(damaged), "refused c.yaml"},
		"offline":                         {site(), upgraded, do(recordedClusters, consentTo(fleet.Roll, "w")), "roll c/control-plane, roll c/w!"},
		"offline, and unchanged":          {site(), site(), do(recordedClusters), ""},
		"offline, and self-managed":       {selfManaged, docs(), do(recordedClusters, wipe), wiped + ", refused c.yaml"},
		"no inventory":                    {site(), upgraded, do(unrecorded), rollAll},
		"no inventory, and unchanged":     {site(), site(), do(unrecorded), ""},
		"no inventory, and removed":       {site(), docs(), do(unrecorded), wipeAll},
		"no inventory, a minor skipped":   {site(), site("1.33", "1.35"), do(unrecorded), "refused c.yaml"},
		"a catalogue changes":             {append(site(), catalog(90)), append(site(), catalog(91)), nil, rollAll},
		"a catalogue leaves and stays":    {append(site(), catalog(90)), site(), do(withoutPrune), ""},
		"a catalogue goes to another one": {append(site(), catalog(90)), site(), do(elsewhere("VersionCatalog", "default")), rollAll},
		"a catalogue of someone else's":   {site(), site(), do(foreignCatalog), ""},
		"another's catalogue, offline":    {site(), site(), do(foreignCatalog, recordedClusters), ""},
		"a named config leaves":           {site(), slices.Delete(site(), 3, 4), nil, "refused c.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			in := change{tc.base, tc.want, append(do(built), tc.then...)}.input()
			v := Judge(in)
			g.Expect(brief(v)).To(Equal(tc.verdict), "%v", v.Refusals)
			in.Memo = &Memo{}
			g.Expect([]string{brief(Judge(in)), brief(Judge(in))}).To(HaveEach(tc.verdict))
		})
	}
}

func TestWhatTheControllerIsCleared(t *testing.T) {
	for name, tc := range map[string]struct {
		want    []string
		then    []func(*Input)
		consent string
	}{
		"a first build":         {site(), do(unbuilt), "^create:uid$"},
		"nothing, once built":   {site(), nil, "^$"},
		"nothing for adoption":  {site(), do(unadopted), "^$"},
		"nothing while erasing": {site(), do(erasing), "^$"},
		"a roll":                {site("i/large", "i/new"), nil, `^w=roll:t-w:\w+$`},
		"a removal":             {docs(), nil, "^control-plane=wipe:t-control-plane:gone w=wipe:t-w:gone$"},
		"nothing for a forget":  {docs(), do(consentTo(fleet.Forget, "control-plane", "w")), "^$"},
	} {
		r := Judge(change{site(), tc.want, append(do(built), tc.then...)}.input()).Rollouts[key("c")]
		NewWithT(t).Expect(rollout.Consent(&metav1.ObjectMeta{UID: "uid"}, r.Changes, r.FirstBuild)).To(MatchRegexp(tc.consent), name)
	}
}

func TestStepsWithoutARecordHaveNoToken(t *testing.T) {
	g := NewWithT(t)
	for _, want := range [][]string{upgraded, docs()} {
		g.Expect(Judge(change{site(), want, do(built, unadopted)}.input()).Steps).To(HaveEach(And(HaveField("Token", ""), HaveField("Assumed", false))))
		g.Expect(Judge(change{site(), want, do(unrecorded)}.input()).Steps).To(HaveEach(And(HaveField("Token", ""), HaveField("Assumed", true))))
	}
	g.Expect(Build(change{site(), site(), do(built, unadopted)}.input()).Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("is adopted"))))
}

func TestAnUnchangedClusterIsNotBuiltAgain(t *testing.T) {
	g := NewWithT(t)
	held, accepted := change{site(), upgraded, do(built)}.input(), change{site(), site(), do(built)}.input()
	held.Memo = &Memo{}
	accepted.Memo = held.Memo
	Judge(held)
	Judge(accepted)
	before := held.Memo.recent[key("c")]
	Judge(held)
	Judge(accepted)
	g.Expect(held.Memo.recent[key("c")] == before).To(BeTrue())
	g.Expect(before).NotTo(ContainElement(BeNil()))
}

func TestSpareHosts(t *testing.T) {
	large := func(name, spec string) string { return host(name, spec, "labels: {size: large}") }
	hosts := []string{large("a", ""), large("b", ""), large("used", imageA), host("other", "")}
	grown := site("count: 2", "count: 4")
	for name, tc := range map[string]struct {
		base, want []string
		found      int
	}{
		"enough":               {hosts, hosts, 2},
		"one is removed":       {hosts, hosts[1:], 1},
		"one is added":         {hosts[1:], hosts, 2},
		"one gets an image":    {hosts, append([]string{large("a", imageA)}, hosts[1:]...), 1},
		"a set will take some": {hosts, append([]string{setWith("s", "bmhNamespace: ns, bmhLabelSelector: {size: large}", "e")}, hosts...), 1},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p := Build(change{append(site(), tc.base...), slices.Concat(grown, tc.want), do(built)}.input())
			g.Expect(p.Steps).To(ContainElement(And(HaveField("Machine", "ns/c/w"), HaveField("Machines", 2), HaveField("Spares", &Spares{Needed: 2, Found: tc.found}))))
			g.Expect(slices.ContainsFunc(p.Warnings, func(n Note) bool { return n.Subject == "ns/c/w" })).To(Equal(tc.found < 2))
		})
	}
}

func TestAHostThatIsSetAsideIsStillSpare(t *testing.T) {
	warned := ContainElement(And(HaveField("Subject", "ns/a"), HaveField("Message", ContainSubstring(rollout.UnhealthyAnnotation))))
	for marks, found := range map[string]int{"": 1, ", " + rollout.UnhealthyAnnotation + ": ''": 0} {
		g := NewWithT(t)
		a := host("a", "", "labels: {size: large}, annotations: {"+fleet.MaintenanceAnnotation+": fan"+marks+"}")
		p := Build(change{append(site(), a), append(site("count: 2", "count: 3"), a), do(built)}.input())
		g.Expect(p.Steps).To(ConsistOf(HaveField("Spares", &Spares{Needed: 1, Found: found})))
		g.Expect(warned.Match(p.Warnings)).To(Equal(found == 1))
	}
}

func TestAClusterNeedsItsDataTemplate(t *testing.T) {
	templated := site("image: {url: 'http://i/large'}", "image: {url: 'http://i/large'}, dataTemplate: net")
	for _, want := range [][]string{templated, docs()} {
		_, needed := Judge(change{templated, want, do(built)}.input()).NeededByCluster(manifest.IDOf(dataTemplateKind, key("net")))
		NewWithT(t).Expect(needed).To(BeTrue())
	}
}

func TestSpareHardwareIsAnEstimate(t *testing.T) {
	machine := func(name string) string {
		return object(anywhereAPI, "TinkerbellMachineConfig", name, "spec: {osFamily: ubuntu, hardwareSelector: {size: "+name+"}, users: [{name: a, sshAuthorizedKeys: [k]}]}")
	}
	tinkerbell := func(workers string) []string {
		all := []string{site("Metal3", "Tinkerbell", "count: 2", workers)[0], machine("small"), machine("large"),
			object(anywhereAPI, "TinkerbellDatacenterConfig", "dc", "spec: {tinkerbellIP: 192.0.2.1, osImageURL: 'http://i/1.33.gz'}")}
		for i := range 3 {
			all = append(all, fmt.Sprintf("{apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: h%d, namespace: eksa-system, labels: {size: large}}}", i))
		}
		return all
	}
	g := NewWithT(t)
	p := Build(change{tinkerbell("count: 2"), tinkerbell("count: 4"), do(built)}.input())
	g.Expect(p.Steps).To(ConsistOf(HaveField("Spares", &Spares{Needed: 2, Found: 1, Estimate: true})))
	g.Expect(p.Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("an estimate"))))
}

func TestApprovingClusters(t *testing.T) {
	for name, tc := range map[string]struct {
		want    []string
		machine string
		forget  bool
		after   string
	}{
		"a cluster":               {upgraded, "c", false, "roll c/control-plane!, roll c/w!"},
		"with its namespace":      {upgraded, "NS/c", false, "roll c/control-plane!, roll c/w!"},
		"a group":                 {upgraded, "c/w", false, "roll c/control-plane, roll c/w!"},
		"a group in full":         {upgraded, "ns/c/w", false, "roll c/control-plane, roll c/w!"},
		"a group alone":           {upgraded, "w", false, "no destructive step"},
		"forgetting takes all":    {docs(), "c/w", true, forgot},
		"forgetting just a group": {site("name: w", "name: x"), "c", true, "does not remove its Cluster"},
	} {
		consent, err := Approve(change{site(), tc.want, do(built)}.input(), []string{tc.machine}, tc.forget)
		if g := NewWithT(t); err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(tc.after)), name)
		} else {
			g.Expect(brief(consent.After)).To(Equal(tc.after), name)
		}
	}
}

func TestIdleClusterApprovals(t *testing.T) {
	renewed := onCluster(func(c *fleet.Cluster) { c.Record().Group("w").Token = "t-next" })
	for name, tc := range map[string]struct {
		want            []string
		then            []func(*Input)
		spent, warnings int
	}{
		"in use":               {upgraded, do(consentTo(fleet.Roll, "w")), 0, 0},
		"spent":                {site(), do(consentTo(fleet.Roll, "w"), renewed), 1, 0},
		"dormant":              {site(), do(consentTo(fleet.Roll, "w")), 0, 1},
		"during the removal":   {docs(), do(consentTo(fleet.Wipe, "w"), erasing), 0, 0},
		"after a forget":       {docs(), do(consentTo(fleet.Forget, "w"), orphaned), 1, 0},
		"for a missing one":    {docs(), do(consentTo(fleet.Wipe, "w"), lost), 0, 1},
		"of an unknown record": {site(), do(consentTo(fleet.Roll, "w"), damaged), 0, 0},
	} {
		spent, warnings := judged(change{site(), tc.want, append(do(built), tc.then...)}.input()).idleApprovals()
		NewWithT(t).Expect([]int{len(spent), len(warnings)}).To(Equal([]int{tc.spent, tc.warnings}), name)
	}
}

func TestWhatAClusterNeeds(t *testing.T) {
	crd := func(name string) manifest.ID {
		return manifest.IDOf(manifest.CRDKind, types.NamespacedName{Name: name})
	}
	config := manifests(site()).Objects[3].ID
	ids := []manifest.ID{config, namespaceID("ns"), crd("metal3machineconfigs.metalsync.io"), crd(fleet.ClusterCRD), crd("machines.cluster.x-k8s.io"), crd(fleet.BuiltCRD)}
	g := NewWithT(t)
	for _, id := range ids {
		for leaving, then := range map[bool]func(*Input){true: consentTo(fleet.Wipe, "control-plane", "w"), false: elsewhere("Cluster", "c")} {
			need, needed := Judge(change{site(), docs(), do(built, then)}.input()).NeededByCluster(id)
			g.Expect([]bool{needed, need.Leaving}).To(Equal([]bool{true, leaving}), "%s", id)
		}
	}
	after := Judge(change{site(), docs(), do(built, orphaned)}.input())
	g.Expect(after.needs).To(And(Not(HaveKey(config)), HaveKeyWithValue(namespaceID("ns"), HaveField("Leaving", false))))
}

// If the catalogue went first, the cluster would be given the built-in CNI on its way out.
func TestACatalogueOutlastsItsLastCluster(t *testing.T) {
	verdict := Judge(change{append(site(), catalog(90)), docs(), do(built, consentTo(fleet.Forget, "control-plane", "w"))}.input())
	NewWithT(t).Expect(verdict.needs).To(HaveKeyWithValue(manifest.IDOf(CatalogKind, key("default")), HaveField("Leaving", true)))
}

func TestClusterDiffsHoldNoSecret(t *testing.T) {
	with := func(secret string) []string {
		return append(site("cilium: {}", "cilium: {helmValues: {a: {b: ["+secret+"]}}}", "count: 3", "count: 3, apiServerExtraArgs: {a.b: "+secret+"}",
			"annotations: {}", "annotations: {kubectl.kubernetes.io/last-applied-configuration: "+secret+"}",
			"clusterNetwork:", fmt.Sprintf("licenseToken: %s, proxyConfiguration: {httpProxy: 'u:%[1]s@p:1', httpsProxy: 'http://u:%[1]s@p:1'}, clusterNetwork:", secret)),
			object(anywhereAPI, "TinkerbellTemplateConfig", "t", fmt.Sprintf(
				"spec: {template: {tasks: [{environment: {A: %s}, actions: [{environment: {A: %[1]s}, command: [%[1]s], on-failure: [%[1]s]}]}]}}", secret)))
	}
	g := NewWithT(t)
	p := Build(change{with("marker1"), with("marker2"), do(built)}.input())
	g.Expect(p.Changes).To(ConsistOf(HaveField("Fields", HaveLen(6)), HaveField("Fields", HaveLen(4))))
	g.Expect(fmt.Sprint(p.Changes, p.Steps, p.Refusals, p.Warnings)).NotTo(ContainSubstring("marker"))
}

func BenchmarkJudgeClusters(b *testing.B) {
	all := site()[1:]
	for i := range 200 {
		all = append(all, site("name: c,", fmt.Sprintf("name: c%d,", i), "0.2.10", fmt.Sprint("0.2.", i))[0])
	}
	in := change{all, all, do(built)}.input()
	for name, memo := range map[string]*Memo{"first": nil, "again": {}} {
		b.Run(name, func(b *testing.B) {
			in.Memo = memo
			Judge(in)
			for b.Loop() {
				Judge(in)
			}
		})
	}
}

package clusterspec

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// secret stands wherever a test puts a value that must never be shown.
const secret = "hunter2"

const (
	users      = `users: [{name: ec2-user, sshAuthorizedKeys: [key]}]`
	zone       = `{name: a, credentialsRef: global, zone: {name: z, network: {id: "1"}}, managementApiEndpoint: "https://cs.example/api"}`
	prismName  = `{type: name, name: x}`
	baseConfig = `{kubernetesVersion: "1.28", datacenterRef: {kind: PROVIDERDatacenterConfig, name: dc},
		clusterNetwork: {cni: cilium, pods: {cidrBlocks: [192.168.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}},
		controlPlaneConfiguration: {count: 3, endpoint: {host: 10.0.0.1}, machineGroupRef: {kind: PROVIDERMachineConfig, name: cp}},
		workerNodeGroupConfigurations: [{machineGroupRef: {kind: PROVIDERMachineConfig, name: worker}}]}`
)

// providerSpecs has, for each provider, a faultless datacenter config and machine config.
var providerSpecs = map[string][2]string{
	"Tinkerbell": {`{tinkerbellIP: 10.0.0.2, osImageURL: "https://img.example/ubuntu-1.28.gz"}`, `{osFamily: ubuntu, hardwareSelector: {type: a}, ` + users + `}`},
	"Metal3":     {`{hostNamespace: hosts}`, `{hostSelector: {matchLabels: {a: b}}, image: {url: "https://img.example/a", checksum: "https://img.example/sums"}}`},
	"VSphere":    {`{server: vc, datacenter: dc, network: net, thumbprint: "AB:CD"}`, `{datastore: a, resourcePool: b, template: c, ` + users + `}`},
	"CloudStack": {`{availabilityZones: [` + zone + `]}`, `{template: {name: a}, computeOffering: {name: b}}`},
	"Nutanix": {`{endpoint: prism.example, port: 9440}`,
		`{vcpuSockets: 2, vcpusPerSocket: 1, memorySize: 4Gi, systemDiskSize: 40Gi, image: ` + prismName + `, cluster: ` + prismName + `, subnet: ` + prismName + `}`},
	"Snow":   {`{identityRef: {kind: Secret, name: a}}`, `{osFamily: ubuntu, sshKeyName: a, devices: [10.0.0.9], network: {directNetworkInterfaces: [{primary: true}]}}`},
	"Docker": {`{}`},
	"AWS":    {`{region: a, amiID: b}`},
}

// extras are there in every fixture, and count once an edit refers to them.
var extras = map[string]string{
	"FluxConfig":               `{git: {repositoryUrl: "ssh://git@git.example/fleet"}}`,
	"GitOpsConfig":             `{flux: {github: {owner: a, repository: b}}}`,
	"OIDCConfig":               `{clientId: a, issuerUrl: "https://id.example"}`,
	"AWSIamConfig":             `{awsRegion: a, backendMode: [CRD]}`,
	"SnowIPPool":               `{pools: [{ipStart: 10.1.0.1, ipEnd: 10.1.0.9, subnet: 10.1.0.0/24, gateway: 10.1.0.254}]}`,
	"TinkerbellTemplateConfig": `{template: {tasks: [{name: a, actions: [{name: b, image: c}]}]}}`,
	"VersionCatalog":           `{releases: []}`,
}

var (
	abbreviations = strings.NewReplacer("CP.", "controlPlaneConfiguration.", "W[", "workerNodeGroupConfigurations[", "NET.", "clusterNetwork.")
	pathStep      = regexp.MustCompile(`\[([^\]]*)\]|[^.\[]+`)
)

// fields turns "Kind a b Other c" into the form that where returns. The kind is Cluster until one is named.
func fields(list string) []string {
	places, kind := []string{}, "Cluster"
	for _, word := range strings.Fields(abbreviations.Replace(list)) {
		if New(word) != nil {
			kind = word
		} else {
			places = append(places, kind+" "+word)
		}
	}
	return places
}

// fixture resolves a provider's faultless cluster after edits. They have the form "path=YAML" for the
// Cluster or "name:path=YAML" for a config, and are joined by "; ". A path starts below spec, or at metadata.
func fixture(g Gomega, provider, edits string) *Spec {
	byKey := map[string]any{}
	add := func(key, kind, name, spec string) {
		byKey[key] = parse(g, `{kind: `+kind+`, metadata: {name: `+name+`}, spec: `+strings.ReplaceAll(spec, "\n\t\t", " ")+`}`)
	}
	add("", "Cluster", "lab", strings.ReplaceAll(baseConfig, "PROVIDER", provider))
	add("dc", provider+"DatacenterConfig", "dc", providerSpecs[provider][0])
	if machine := providerSpecs[provider][1]; machine != "" {
		add("cp", provider+"MachineConfig", "cp", machine)
		add("worker", provider+"MachineConfig", "worker", machine)
	} else {
		edits = "CP.endpoint=null; CP.machineGroupRef=null; W[0].machineGroupRef=null; " + edits
	}
	for kind, spec := range extras {
		add(kind, kind, "default", spec)
	}
	for edit := range strings.SplitSeq(edits, "; ") {
		target, value, found := strings.Cut(edit, "=")
		if !found {
			g.Expect(edit).To(BeEmpty())
			continue
		}
		key, path, found := strings.Cut(target, ":")
		if !found {
			key, path = "", target
		}
		if !strings.HasPrefix(path, "metadata") {
			path = "spec." + abbreviations.Replace(path)
		}
		g.Expect(byKey).To(HaveKey(key))
		set(byKey[key], pathStep.FindAllString(path, -1), parse(g, value))
	}
	return resolveDocuments(g, byKey)
}

func resolveDocuments(g Gomega, byKey map[string]any) *Spec {
	var objects []Object
	namespace := byKey[""].(map[string]any)["metadata"].(map[string]any)["namespace"]
	for _, document := range byKey {
		set(document, []string{"metadata", "namespace"}, namespace)
		data, err := json.Marshal(document)
		g.Expect(err).NotTo(HaveOccurred())
		o := New(document.(map[string]any)["kind"].(string))
		g.Expect(yaml.UnmarshalStrict(data, o)).To(Succeed())
		objects = append(objects, o)
	}
	s, _ := resolveFirst(objects)
	return s
}

func parse(g Gomega, text string) (value any) {
	g.Expect(yaml.Unmarshal([]byte(text), &value)).To(Succeed(), text)
	return value
}

func set(node any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	key := strings.Trim(path[0], "[]")
	if i, err := strconv.Atoi(key); err == nil {
		list, _ := node.([]any)
		if i == len(list) {
			list = append(list, nil)
		}
		list[i] = set(list[i], path[1:], value)
		return list
	}
	object, ok := node.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	object[key] = set(object[key], path[1:], value)
	return object
}

// expectWellFormed checks what every fault promises.
func expectWellFormed(g Gomega, faults []Fault, specs ...*Spec) {
	var own []Object
	for _, s := range specs {
		own = append(own, s.objects()...)
	}
	for _, fault := range faults {
		g.Expect(own).To(ContainElement(BeIdenticalTo(fault.Object)))
		g.Expect(fault.Reason).NotTo(BeEmpty())
		g.Expect(fault.Detail).To(MatchRegexp(`(?s)^[a-z].*; \S`))
		g.Expect(fault.Error.Error()).NotTo(ContainSubstring(secret))
	}
}

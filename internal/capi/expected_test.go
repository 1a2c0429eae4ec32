package capi_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// differences are the fields in which our objects are not EKS Anywhere's, with the reason.
var differences = map[string]string{
	`spec\.version$|\.(imageRepository|imageTag|customImage)$|kube-vip\.image$`: "comes from the catalogue",
	`(infrastructureRef|configRef)\.name$`:                                      "their tests give no template names, or timestamps",
	`audit-policy.yaml\.content`:                                                "the built-in audit policy is our own",
	`imageLookup(Format|OSDistro)$`:                                             "filler that is never read",
	`actions\.1\.environment\.(CONTENTS|STATIC_NETPLAN)$`:                       "our own text for the same netplan",
	`dsid_missing_source$`:                                                      "cloud-init takes off as a word or as false",
	`^tinkerbell-hook.*metadata_urls\.0$`:                                       "their test has a bootstrap IP that the input lacks",
	`^(vsphere|cloudstack|nutanix)-api.*\.taints`:                               "the input has no workers, so we leave the control plane untainted",
	`^vsphere-with.*\.taints$`:                                                  "an empty list is a worker's default",
	`^(vsphere|cloudstack|nutanix).*\.preKubeadmCommands`:                       "our own commands to the same end",
	`serviceDomain$`:                                                            "they spell kubeadm's default out",
	`^docker.*criSocket$`:                                                       "kubeadm has deprecated a socket with no scheme",
	`^docker.*cgroup-driver$`:                                                   "we keep kubeadm's default, for stock node images",
	`^nutanix.*(hostpath-provisioner|eviction-hard|postKubeadmCommands.0|lockPassword)$`: "settings for development, not from the input",
	`^nutanix.*kube-vip.*(lb_enable|svc_enable|capabilities.*|hostPath.type)$`:           "one kube-vip pod serves every provider",
}

// additions are the fields that we may write where EKS Anywhere does not.
var additions = regexp.MustCompile(strings.Join([]string{
	`labels\.(cluster\.anywhere|cluster\.x-k8s\.io|node-role)|selector\.matchLabels`,                                  // Labels, and the selector's default.
	`rollout\.strategy\.|\.format$|\.permissions$|\.owner$|\.readOnly$|bootMode$|Cluster\.spec\.controlPlaneEndpoint`, // Defaults, written out.
	`(profiling|cipher-suites|read-only-port|anonymous-auth)$`,                                                        // Each provider is hardened alike.
	`kube-vip.*(hostAliases|hostPath.type|vip_ddns)|ignorePreflightErrors`,                                            // Each has the same kube-vip.
	`initConfiguration.nodeRegistration.(name|criSocket)$`,                                                            // The first node registers as the others do.
	`nodeDeletionTimeoutSeconds$`,                                                                                     // Their older files predate it.
}, "|"))

// leaves maps the path of each value in an object to the value. A list's items go by their names where they
// have one, embedded YAML is opened, and v1beta1's spelling gives way to v1beta2's.
type leaves map[string]string

var respelled = strings.NewReplacer(
	"spec.rolloutStrategy.", "spec.rollout.strategy.", "spec.strategy.", "spec.rollout.strategy.",
	"machineTemplate.infrastructureRef", "machineTemplate.spec.infrastructureRef",
)

func (l leaves) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, item := range value {
			if group, _, ok := strings.Cut(fmt.Sprint(item), "/"); ok && key == "apiVersion" && strings.HasSuffix(path, "Ref") {
				key, item = "apiGroup", group
			}
			l.add(path+"."+key, item)
		}
	case []any:
		if len(value) == 0 {
			l[path] = "[]"
		}
		for i, item := range value {
			l.addItem(path, i, item)
		}
	default:
		var embedded map[string]any
		text := fmt.Sprint(value)
		switch {
		case regexp.MustCompile(`(content|templateOverride|CONTENTS)$`).MatchString(path) && yaml.Unmarshal([]byte(text), &embedded) == nil:
			l.add(path, embedded)
		case strings.Contains(path, "sshAuthorizedKeys"):
			l[path] = strings.TrimSuffix(text, " testemail@test.com") // They drop a key's comment only at times.
		default:
			l[respelled.Replace(path)] = text
		}
	}
}

func (l leaves) addItem(path string, index int, item any) {
	fields, _ := item.(map[string]any)
	switch {
	case fields["name"] != nil && fields["value"] != nil:
		l.add(fmt.Sprint(path, ".", fields["name"]), fields["value"])
	case fields["path"] != nil:
		l.add(fmt.Sprint(path, ".", fields["path"]), item)
	case fields["name"] != nil && !strings.HasSuffix(path, ".actions"):
		l.add(fmt.Sprint(path, ".", fields["name"]), item)
	default:
		l.add(fmt.Sprint(path, ".", index), item)
	}
}

// addObject leaves out the infrastructure of the providers that have tests of their own.
func (l leaves) addObject(o map[string]any) {
	if kind, _ := o["kind"].(string); regexp.MustCompile(`^(Cluster$|Kubeadm|MachineDeployment|Tinkerbell|Docker)`).MatchString(kind) {
		l.add(kind+".spec", o["spec"])
		metadata, _ := o["metadata"].(map[string]any)
		if strings.HasSuffix(kind, "Template") {
			metadata = map[string]any{"namespace": metadata["namespace"]}
		}
		l.add(kind+".metadata", metadata)
	}
}

func expectedLeaves(t *testing.T, path string) leaves {
	t.Helper()
	g, want := NewWithT(t), leaves{}
	data, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	for _, document := range regexp.MustCompile(`(?m)^---$`).Split(string(data), -1) {
		var o map[string]any
		g.Expect(yaml.Unmarshal([]byte(document), &o)).To(Succeed())
		want.addObject(o)
	}
	g.Expect(len(want)).To(BeNumerically(">", 20))
	return want
}

func builtLeaves(t *testing.T, pair []string) leaves {
	t.Helper()
	spec, workers := specIn(t, filepath.Join(publicData(t), pair[0])), pair[2] == "workers"
	if datacenter := clusterspec.One[*anywhere.TinkerbellDatacenterConfig](spec); datacenter != nil && pair[3] == "v1beta1" {
		datacenter.Spec.MetadataPort = 50061
	}
	objects, got := built(t, spec), leaves{}
	first := slices.IndexFunc(objects.Groups, isWorkers)
	if workers {
		objects.Groups = objects.Groups[first : first+1]
	} else if first >= 0 {
		objects.Groups = objects.Groups[:first]
	}
	for _, o := range applied(objects) {
		if !workers || !strings.HasSuffix(o.GetKind(), "Cluster") {
			got.addObject(o.Object)
		}
	}
	return got
}

func TestObjectsMatchThoseOfEKSAnywhere(t *testing.T) {
	g, dir := NewWithT(t), publicData(t)
	pairs, err := os.ReadFile(filepath.Join(dir, "expected-capi", "pairs.tsv"))
	g.Expect(err).NotTo(HaveOccurred())
	unused, equal := maps.Clone(differences), 0
	for _, line := range strings.Split(strings.TrimSpace(string(pairs)), "\n")[1:] {
		pair := strings.Split(line, "\t")
		got, want := builtLeaves(t, pair), expectedLeaves(t, filepath.Join(dir, pair[1]))
		paths := maps.Clone(want)
		maps.Copy(paths, got)
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			if got[path] == want[path] {
				equal++
				continue
			}
			known := want[path] == "" && additions.MatchString(path)
			for pattern := range differences {
				if regexp.MustCompile(pattern).MatchString(filepath.Base(pair[1]) + " " + path) {
					known = true
					delete(unused, pattern)
				}
			}
			if !known {
				t.Errorf("%s %s: %.90q, and theirs is %.90q", filepath.Base(pair[1]), path, got[path], want[path])
			}
		}
	}
	t.Log(equal, "values are equal")
	g.Expect(unused).To(BeEmpty())
}

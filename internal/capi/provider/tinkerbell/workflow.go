package tinkerbell

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

const (
	defaultMetadataPort = 7172
	// embedded is where the boot image keeps the actions that it brings.
	embedded = "127.0.0.1/embedded/"
)

// installation is what a machine's workflow is made from.
type installation struct {
	spec       *clusterspec.Spec
	cluster    provider.Cluster
	datacenter anywhere.TinkerbellDatacenterConfigSpec
	machine    *anywhere.TinkerbellMachineConfig
	release    metalsync.Release
}

// text returns the workflow as YAML, which Tinkerbell expands as a Go template before parsing it.
func (i installation) text() (string, error) {
	workflow, err := i.workflow()
	if err != nil {
		return "", err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&workflow)
	if err != nil {
		return "", err
	}
	text, err := marshalTemplate(fields)
	if mirror := i.spec.Cluster.Spec.RegistryMirrorConfiguration; mirror != nil {
		address := net.JoinHostPort(mirror.Endpoint, mirror.Port)
		if at := slices.IndexFunc(mirror.OCINamespaces, func(n anywhere.OCINamespace) bool { return n.Registry == provider.DefaultRegistry }); at >= 0 {
			address = path.Join(address, mirror.OCINamespaces[at].Namespace)
		}
		text = strings.ReplaceAll(text, provider.DefaultRegistry, address)
	}
	return text, err
}

// marshalTemplate keeps each expression from the encoder, which would escape its quotes. What is
// left in its place starts with a brace too, so the value is quoted as the expression would be.
func marshalTemplate(fields map[string]any) (string, error) {
	var root yaml.Node
	if err := root.Encode(fields); err != nil {
		return "", err
	}
	var restore []string
	var hide func(*yaml.Node)
	hide = func(node *yaml.Node) {
		node.Value = expression.ReplaceAllStringFunc(node.Value, func(found string) string {
			mark := fmt.Sprintf("{{%d}}", len(restore))
			restore = append(restore, mark, found)
			return mark
		})
		for _, child := range node.Content {
			hide(child)
		}
	}
	hide(&root)
	text, err := marshal(&root)
	return strings.NewReplacer(restore...).Replace(text), err
}

var expression = regexp.MustCompile(`\{\{.*?\}\}`)

// marshal never folds a line, which could fall inside one of Tinkerbell's expressions.
func marshal(value any) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}

func (i installation) workflow() (anywhere.TinkerbellWorkflow, error) {
	if name := i.machine.Spec.TemplateRef.Name; name != "" {
		if given := clusterspec.Named[*anywhere.TinkerbellTemplateConfig](i.spec, name); given != nil {
			return given.Spec.Template, nil
		}
		return anywhere.TinkerbellWorkflow{}, fmt.Errorf("there is no TinkerbellTemplateConfig %s", name)
	}
	files, err := i.files()
	reboot := anywhere.TinkerbellAction{Name: "reboot", Image: embedded + "reboot", Timeout: 90, PID: "host", Volumes: []string{"/worker:/worker"}}
	return anywhere.TinkerbellWorkflow{Version: "0.1", Name: i.spec.Cluster.Name, GlobalTimeout: 6000, Tasks: []anywhere.TinkerbellTask{{
		Name: i.spec.Cluster.Name, Worker: "{{.device_1}}",
		Volumes: []string{"/dev:/dev", "/dev/console:/dev/console", "/lib/firmware:/lib/firmware:ro"},
		Actions: slices.Concat([]anywhere.TinkerbellAction{i.stream()}, files, []anywhere.TinkerbellAction{reboot}),
	}}}, err
}

func (i installation) imageURL() string {
	return cmp.Or(i.machine.Spec.OSImageURL, i.datacenter.OSImageURL, i.release.BottlerocketImageURL)
}

// warnings are about the default workflow.
func (i installation) warnings() (warnings []string) {
	if i.machine.Spec.TemplateRef.Name != "" {
		return nil
	}
	if i.imageURL() == "" {
		warnings = append(warnings, "TinkerbellMachineConfig "+i.machine.Name+" has no image to install; set osImageURL, or bottlerocketImageURL in a VersionCatalog")
	}
	if proxy := i.spec.Cluster.Spec.ProxyConfiguration; proxy != nil && provider.HasCredentials(proxy) {
		warnings = append(warnings, "the workflow cannot keep the proxy's password secret, so it does not use the proxy; serve osImageURL where machines reach it directly")
	}
	return warnings
}

func (i installation) stream() anywhere.TinkerbellAction {
	environment := map[string]string{
		"IMG_URL":   i.imageURL(),
		"DEST_DISK": "{{ index .Hardware.Disks 0 }}", "COMPRESSED": "true",
	}
	// A workflow cannot read a Secret, so it goes round a proxy that has a password.
	if proxy := i.spec.Cluster.Spec.ProxyConfiguration; proxy != nil && !provider.HasCredentials(proxy) {
		environment["HTTP_PROXY"], environment["HTTPS_PROXY"] = proxy.HTTPProxy, proxy.HTTPSProxy
		environment["NO_PROXY"] = strings.Join(provider.NoProxy(i.spec, i.cluster), ",")
	}
	return anywhere.TinkerbellAction{Name: "stream image to disk", Image: embedded + "image2disk", Timeout: 600, Environment: environment}
}

// metadataURLs starts with the temporary stack that a first cluster is created from, if there is one.
func (i installation) metadataURLs() (urls []string) {
	port := strconv.Itoa(int(cmp.Or(i.datacenter.MetadataPort, defaultMetadataPort)))
	bootstrap := i.spec.Cluster.Annotations["anywhere.eks.amazonaws.com/tinkerbell-bootstrap-ip"]
	for _, ip := range []string{cmp.Or(bootstrap, i.datacenter.TinkerbellIP), i.datacenter.TinkerbellIP} {
		urls = append(urls, "http://"+net.JoinHostPort(ip, port))
	}
	return urls
}

// partition is one of the first disk's.
type partition int

// write returns an action that writes a file which only root can read, unless settings say otherwise.
func (p partition) write(name, path string, settings map[string]string) anywhere.TinkerbellAction {
	environment := map[string]string{
		"DEST_DISK": fmt.Sprintf("{{ formatPartition ( index .Hardware.Disks 0 ) %d }}", p), "DEST_PATH": path,
		"FS_TYPE": "ext4", "UID": "0", "GID": "0", "MODE": "0600", "DIRMODE": "0700",
	}
	maps.Copy(environment, settings)
	return anywhere.TinkerbellAction{Name: name, Image: embedded + "writefile", Timeout: 90, Environment: environment}
}

// onHost lets an action see the host's network, from which writefile makes some files.
func onHost(action anywhere.TinkerbellAction) anywhere.TinkerbellAction {
	action.PID = "host"
	return action
}

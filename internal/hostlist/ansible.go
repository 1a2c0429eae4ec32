package hostlist

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// text is a value that Ansible must not evaluate as a template.
type text string

// MarshalYAML implements yaml.Marshaler.
func (t text) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: strings.ToValidUTF8(string(t), "?")}
	if strings.ContainsAny(node.Value, "{#") {
		node.Tag = "!unsafe"
	}
	return node, nil
}

type ansibleGroup struct {
	Hosts    map[text]*ansibleHost    `yaml:"hosts,omitempty"`
	Children map[string]*ansibleGroup `yaml:"children,omitempty"`
}

type ansibleHost struct {
	Address     text          `yaml:"ansible_host,omitempty"`
	User        text          `yaml:"ansible_user,omitempty"`
	Host        text          `yaml:"metalsync_host,omitempty"`
	State       text          `yaml:"metalsync_state,omitempty"`
	Description text          `yaml:"metalsync_description,omitempty"`
	Labels      map[text]text `yaml:"metalsync_labels,omitempty"`
}

var (
	// Ansible reads brackets in a host's name as a range, and a colon as a port.
	notInHostName  = regexp.MustCompile(`[^A-Za-z0-9._-]`)
	notInGroupName = regexp.MustCompile(`[^A-Za-z0-9_]`)
)

// WriteAnsible writes the rows as a YAML inventory. Names are made among all rows, so a filter changes none.
func WriteAnsible(w io.Writer, rows, all []Row) error {
	hostNames, groupNames := namer{}, namer{}
	for _, r := range all {
		hostNames.add(r.ansibleName())
		for _, group := range r.ansibleGroups() {
			groupNames.add(group)
		}
	}
	top := &ansibleGroup{Hosts: map[text]*ansibleHost{}, Children: map[string]*ansibleGroup{}}
	for _, r := range rows {
		host := text(hostNames.unique(r.ansibleName()))
		top.Hosts[host] = r.ansibleHost()
		for _, group := range r.ansibleGroups() {
			name := groupNames.unique(group)
			if top.Children[name] == nil {
				top.Children[name] = &ansibleGroup{Hosts: map[text]*ansibleHost{}}
			}
			top.Children[name].Hosts[host] = &ansibleHost{}
		}
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(map[string]*ansibleGroup{"all": top}), encoder.Close())
}

func (r Row) ansibleHost() *ansibleHost {
	host := &ansibleHost{
		User: text(r.User), Host: text(r.Namespace + "/" + r.Name), State: text(r.state()),
		Description: text(r.Spec.Description), Labels: map[text]text{},
	}
	// The address of a machine that is gone may be another's by now.
	if r.Fate == "" {
		host.Address = text(r.address())
	}
	for key, value := range r.Labels {
		host.Labels[text(key)] = text(value)
	}
	return host
}

// name is a name that Ansible accepts, and the thing that it stands for.
type name struct{ spelling, meaning string }

func (r Row) ansibleName() name {
	spelling := cmp.Or(r.claim().Hostname, r.Name)
	if r.Fate != "" {
		spelling = r.Name + "." + string(r.Fate)
	}
	return name{notInHostName.ReplaceAllString(spelling, "_"), strings.Join([]string{r.Namespace, r.Name, r.Spec.BootMACAddress, r.Spec.BMC.Address}, " ")}
}

func (r Row) ansibleGroups() []name {
	group := func(parts ...string) name {
		return name{notInGroupName.ReplaceAllString(strings.Join(parts, "_"), "_"), strings.Join(parts, "=")}
	}
	groups := []name{group("state", r.state())}
	if r.Fate != "" {
		return append(groups, group("gone"))
	}
	if r.Claim != nil {
		groups = append(groups, group("set", r.Claim.Set))
	}
	for _, mark := range r.marks() {
		groups = append(groups, group("state", mark))
	}
	for key, value := range r.Labels {
		// A set's own labels name the set and the entry, which have their groups and names.
		if !strings.HasSuffix(key, "-osbms-hostname") && !strings.HasPrefix(key, "openstackbaremetalset.openstack.org/") {
			groups = append(groups, group("label", key, value))
		}
	}
	return groups
}

// namer keeps things apart that would be spelt alike, since a merged group would send a play to the wrong machines.
type namer map[string]map[string]bool

func (n namer) add(one name) {
	if n[one.spelling] == nil {
		n[one.spelling] = map[string]bool{}
	}
	n[one.spelling][one.meaning] = true
}

func (n namer) unique(one name) string {
	if len(n[one.spelling]) == 1 {
		return one.spelling
	}
	sum := sha256.Sum256([]byte(one.meaning))
	return fmt.Sprintf("%s_%x", one.spelling, sum[:4])
}

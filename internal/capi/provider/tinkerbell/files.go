package tinkerbell

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// The network files are templates for Tinkerbell, which alone knows the machine. They hold no text of the user's.
const (
	firstInterface = `{{ $nic := (index .Hardware.Interfaces 0).DHCP }}`

	netplan = firstInterface + `network:
  version: 2
  renderer: networkd
  ethernets:
    mainif:
      match:
        macaddress: "{{ $nic.MAC }}"
{{- if $nic.VLANID }}
      set-name: mainif
  vlans:
    vlan{{ $nic.VLANID }}:
      id: {{ $nic.VLANID }}
      link: mainif
{{- end }}
      addresses: ["{{ $nic.IP.Address }}/{{ netmaskToPrefixLength $nic.IP.Netmask }}"]
      nameservers:
        addresses: [{{ range $nic.NameServers }}"{{ . }}", {{ end }}]
{{- if $nic.IP.Gateway }}
      routes: [{to: default, via: "{{ $nic.IP.Gateway }}"}]
{{- end }}
`

	networkManager = firstInterface + `[connection]
id=static-connection
autoconnect-priority=10
type={{ if $nic.VLANID }}vlan{{ else }}ethernet{{ end }}

[ethernet]
mac-address={{ $nic.MAC }}
{{- if $nic.VLANID }}

[vlan]
id={{ $nic.VLANID }}
{{- end }}

[ipv4]
method=manual
address1={{ $nic.IP.Address }}/{{ netmaskToPrefixLength $nic.IP.Netmask }}{{ with $nic.IP.Gateway }},{{ . }}{{ end }}
dns={{ range $nic.NameServers }}{{ . }};{{ end }}
`
)

// files returns the actions that prepare a streamed image for its first boot.
func (i installation) files() ([]anywhere.TinkerbellAction, error) {
	switch i.machine.Spec.OSFamily {
	case anywhere.Bottlerocket:
		return i.bottlerocketFiles(), nil
	case anywhere.RedHat:
		const root partition = 1
		return i.cloudInitFiles(root, root.write("write network manager config", "/etc/NetworkManager/system-connections/static-connection.nmconnection",
			map[string]string{"CONTENTS": networkManager, "DIRMODE": "0755"}))
	default:
		const root partition = 2
		return i.cloudInitFiles(root, root.write("write netplan config", "/etc/netplan/config.yaml",
			map[string]string{"CONTENTS": netplan, "MODE": "0644", "DIRMODE": "0755"}))
	}
}

type cloudConfig struct {
	Datasource struct {
		EC2 struct {
			MetadataURLs []string `yaml:"metadata_urls"`
			StrictID     bool     `yaml:"strict_id"`
		} `yaml:"Ec2"`
	} `yaml:"datasource"`
	ManageEtcHosts string `yaml:"manage_etc_hosts"`
	Warnings       struct {
		MissingSource string `yaml:"dsid_missing_source"`
	} `yaml:"warnings"`
}

func (i installation) cloudInitFiles(root partition, network anywhere.TinkerbellAction) ([]anywhere.TinkerbellAction, error) {
	config := cloudConfig{ManageEtcHosts: "localhost"}
	config.Datasource.EC2.MetadataURLs = i.metadataURLs()
	config.Warnings.MissingSource = "off"
	datasource, err := marshal(config)
	contents := func(text string) map[string]string { return map[string]string{"CONTENTS": text} }
	return []anywhere.TinkerbellAction{
		onHost(network),
		root.write("disable cloud-init network capabilities", "/etc/cloud/cloud.cfg.d/99-disable-network-config.cfg", contents("network: {config: disabled}")),
		root.write("add cloud-init config", "/etc/cloud/cloud.cfg.d/10_tinkerbell.cfg", contents(datasource)),
		root.write("add cloud-init ds config", "/etc/cloud/ds-identify.cfg", contents("datasource: Ec2\n")),
	}, err
}

func (i installation) bottlerocketFiles() []anywhere.TinkerbellAction {
	const private partition = 12
	return []anywhere.TinkerbellAction{
		onHost(private.write("write Bottlerocket bootconfig", "/bootconfig.data", map[string]string{"BOOTCONFIG_CONTENTS": i.bootConfig(), "MODE": "0644"})),
		onHost(private.write("write Bottlerocket user data", "/user-data.toml", map[string]string{"HEGEL_URLS": strings.Join(i.metadataURLs(), ","), "MODE": "0644"})),
		onHost(private.write("write netplan config", "/net.toml", map[string]string{"STATIC_BOTTLEROCKET": "true", "IFNAME": "eno1", "MODE": "0644", "DIRMODE": "0755"})),
	}
}

// bootConfig returns the kernel's parameters, so that they hold from the first boot.
func (i installation) bootConfig() string {
	var parameters map[string][]string
	if host := i.machine.Spec.HostOSConfiguration; host != nil && host.BottlerocketConfiguration != nil && host.BottlerocketConfiguration.Boot != nil {
		parameters = host.BottlerocketConfiguration.Boot.BootKernelParameters
	}
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		lines.WriteString("\n  " + name)
		separator := " = "
		for _, value := range parameters[name] {
			lines.WriteString(separator + strconv.Quote(value))
			separator = ", "
		}
	}
	if lines.Len() > 0 {
		lines.WriteString("\n")
	}
	return "kernel {" + lines.String() + "}"
}

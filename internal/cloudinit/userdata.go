package cloudinit

import (
	"regexp"
	"strings"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

// Images are built with a placeholder for the machine ID in the names of their
// boot entries. Tools that edit kernel arguments look for the real ID.
const renameBootEntries = `for entry in /boot/loader/entries/ffffffffffffffffffffffffffffffff-*; do ` +
	`if [ -e "$entry" ]; then mv "$entry" "/boot/loader/entries/$(cat /etc/machine-id)-${entry#*-}"; fi; done`

var fullyQualified = regexp.MustCompile(`^([a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}$`)

type cloudConfig struct {
	Hostname    text      `yaml:"hostname"`
	FQDN        text      `yaml:"fqdn"`
	Users       []user    `yaml:"users"`
	DisableRoot *bool     `yaml:"disable_root,omitempty"`
	SSHPassword bool      `yaml:"ssh_pwauth,omitempty"`
	Passwords   *chpasswd `yaml:"chpasswd,omitempty"`
	BootCmd     []text    `yaml:"bootcmd"`
}

type user struct {
	Name  text     `yaml:"name"`
	Keys  []text   `yaml:"ssh_authorized_keys"`
	Sudo  sudoRule `yaml:"sudo"`
	Shell text     `yaml:"shell"`
}

// sudoRule is a list in stored digests, and a string in YAML, as the schema of cloud-init 22 takes no list.
type sudoRule [1]text

func (r sudoRule) MarshalYAML() (any, error) { return r[0].MarshalYAML() }

type chpasswd struct {
	List   text `yaml:"list"`
	Expire bool `yaml:"expire"`
}

// UserData returns the cloud-config of an entry in a valid set.
func UserData(set *baremetal.OpenStackBaremetalSet, hostname string, login Login) Document {
	spec := set.EffectiveSpec()
	fqdn := hostname
	if spec.DomainName != "" && !fullyQualified.MatchString(hostname) {
		fqdn += "." + strings.TrimSuffix(spec.DomainName, ".")
	}
	config := cloudConfig{
		Hostname: text(hostname),
		FQDN:     text(fqdn),
		Users: []user{{
			Name:  text(spec.CloudUserName),
			Keys:  texts(login.Keys),
			Sudo:  sudoRule{"ALL=(ALL) NOPASSWD:ALL"},
			Shell: "/bin/bash",
		}},
		BootCmd: []text{renameBootEntries},
	}
	if login.RootPassword != "" {
		config.DisableRoot, config.SSHPassword = new(false), true
		config.Passwords = &chpasswd{List: text("root:" + login.RootPassword + "\n")}
	}
	return Document{header: "#cloud-config\n", body: config}
}

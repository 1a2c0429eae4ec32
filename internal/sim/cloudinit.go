package sim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"sigs.k8s.io/yaml"
)

// documents is the content of a machine's config drive.
type documents struct {
	userData, networkData, metaData []byte
}

// firstBoot returns the identity that cloud-init would give the machine. Its
// errors leave out the parser's words, which can quote a password.
func (d documents) firstBoot(hostName string) (Disk, error) {
	var user struct {
		Hostname string `json:"hostname"`
		FQDN     string `json:"fqdn"`
	}
	// Scripts and Ignition files are user data too, and stay opaque.
	if bytes.HasPrefix(d.userData, []byte("#cloud-config")) && yaml.Unmarshal(d.userData, &user) != nil {
		return Disk{}, errors.New("userData is not a valid cloud-config document")
	}
	var meta struct {
		Hostname string `json:"local-hostname"`
	}
	if yaml.Unmarshal(d.metaData, &meta) != nil {
		return Disk{}, errors.New("metaData is not a YAML or JSON mapping")
	}
	short, _, _ := strings.Cut(user.FQDN, ".")
	address, err := firstAddress(d.networkData)
	return Disk{Hostname: cmp.Or(user.Hostname, short, meta.Hostname, hostName), FQDN: user.FQDN, Address: address}, err
}

// firstAddress returns the first static address in an OpenStack network_data.json document.
func firstAddress(networkData []byte) (string, error) {
	var doc struct {
		Networks []struct {
			Address string `json:"ip_address"`
		} `json:"networks"`
	}
	if yaml.Unmarshal(networkData, &doc) != nil {
		return "", errors.New("networkData is not a valid network_data.json document")
	}
	for i, network := range doc.Networks {
		if network.Address == "" {
			continue
		}
		address, _, _ := strings.Cut(network.Address, "/")
		if _, err := netip.ParseAddr(address); err != nil {
			return "", fmt.Errorf("networkData: networks[%d].ip_address is not an IP address", i)
		}
		return address, nil
	}
	return "", nil
}

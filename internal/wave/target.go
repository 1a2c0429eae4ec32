// Package wave says what a reinstall puts on a host, and whose turn it is. It is pure.
package wave

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/cloudinit"
)

// Inputs is what a set's spec says of one entry's installation. Secrets count by name, not by content.
type Inputs struct {
	Image, UserData, NetworkData string
}

// InputsOf returns a digest of each part.
func InputsOf(set *baremetal.OpenStackBaremetalSet, hostname string) Inputs {
	spec, entry := set.EffectiveSpec(), set.EffectiveEntry(hostname)
	var in Inputs
	switch {
	case spec.OSImageDeploymentType == baremetal.PassThrough:
		in.Image = digest("url", spec.OSContainerImageURL, spec.OSImageChecksum)
	case spec.ProvisionServerName != "":
		in.Image = digest("server", spec.ProvisionServerName)
	default:
		in.Image = Served(spec.OSContainerImageURL, spec.OSImage)
	}
	if entry.UserData != nil {
		in.UserData = digest(entry.UserData.Name)
	} else {
		var password string
		if spec.PasswordSecret != nil {
			password = spec.PasswordSecret.Name
		}
		in.UserData = digest(cloudinit.UserData(set, hostname, cloudinit.Login{}).Digest(), spec.DeploymentSSHSecret, password)
	}
	if entry.NetworkData != nil {
		in.NetworkData = digest(entry.NetworkData.Name)
	} else {
		in.NetworkData = digest(cloudinit.NetworkData(set, hostname).Digest(), entry.CtlPlaneIP)
	}
	return in
}

// Served returns a digest of the image that a provision server is asked to serve.
func Served(containerImageURL, file string) string {
	return digest("served", containerImageURL, file)
}

// Target identifies the inputs in consent. Served is that of the set's named server, or "" where
// that is not known. Targets are stored in approvals, so the same inputs must always give the same one.
func (in Inputs) Target(served string) string {
	return digest(in.Image, in.UserData, in.NetworkData, served)
}

func digest(parts ...string) string {
	data, _ := json.Marshal(parts) // Strings always marshal.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// ImageDiffers reports whether a host has another image than the one that its set would give it.
func ImageDiffers(have, want *metal3.Image, how baremetal.OSImageDeploymentType) bool {
	isDigest := func(checksum string) bool { return checksum != "" && !strings.Contains(checksum, "/") }
	switch {
	case have == nil:
		return false
	case isDigest(have.Checksum) && isDigest(want.Checksum) && len(have.Checksum) == len(want.Checksum):
		return have.Checksum != want.Checksum
	case how == baremetal.PassThrough:
		return have.URL != want.URL
	default:
		// The rest of a server's URL changes whenever its pod moves.
		return path.Base(have.URL) != path.Base(want.URL)
	}
}

package clusterspec

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/version"

	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

// patches has the newest known release of some minor versions. It does not limit which can be used.
var patches = map[string]string{
	"1.29": "v1.29.15", "1.30": "v1.30.14", "1.31": "v1.31.14", "1.32": "v1.32.13", "1.33": "v1.33.13",
	"1.34": "v1.34.13", "1.35": "v1.35.12", "1.36": "v1.36.8", "1.37": "v1.37.4",
}

// since is an add-on's version from a Kubernetes minor version on.
type since struct {
	minor uint
	tag   string
}

var (
	// Cilium must not skip a minor version of its own in an upgrade.
	ciliumTags  = []since{{30, "1.18.6"}, {32, "1.19.6"}, {36, "1.20.5"}}
	vsphereTags = []since{
		{28, "v1.28.1"}, {29, "v1.29.1"}, {30, "v1.30.1"}, {31, "v1.31.0"}, {32, "v1.32.1"},
		{33, "v1.33.0"}, {34, "v1.34.0"}, {35, "v1.35.0"}, {36, "v1.36.0"},
	}
)

// nearest returns the tag for a minor version. One older than all in the list gets the first.
func nearest(tags []since, minor string) string {
	tag := tags[0].tag
	if v, err := version.ParseGeneric(minor); err == nil {
		for _, candidate := range tags {
			if v.AtLeast(version.MajorMinor(1, candidate.minor)) {
				tag = candidate.tag
			}
		}
	}
	return tag
}

// builtIn returns the release of a cluster with no VersionCatalog. What it leaves empty is kubeadm's choice.
func builtIn(minor string) metalsync.Release {
	return metalsync.Release{
		KubernetesVersion:           minor,
		Version:                     cmp.Or(patches[minor], "v"+minor+".0"),
		KubeVIPImage:                "ghcr.io/kube-vip/kube-vip:v1.2.3",
		CiliumChart:                 "oci://quay.io/cilium/charts/cilium:" + nearest(ciliumTags, minor),
		KindnetImage:                "docker.io/kindest/kindnetd:v20260820-69b56db7",
		IAMAuthenticatorImage:       "public.ecr.aws/eks-distro/kubernetes-sigs/aws-iam-authenticator:v0.7.13-eks-1-35-9",
		PauseImage:                  "registry.k8s.io/pause:3.10.2",
		VSphereCloudControllerImage: "registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:" + nearest(vsphereTags, minor),
		NutanixCloudControllerImage: "ghcr.io/nutanix-cloud-native/cloud-provider-nutanix/controller:v0.6.3",
	}
}

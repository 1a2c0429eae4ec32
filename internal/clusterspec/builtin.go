package clusterspec

import metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"

func builtIn(minor string) metalsync.Release {
	return metalsync.Release{KubernetesVersion: minor, Version: "v" + minor + ".0", KubeVIPImage: "ghcr.io/kube-vip/kube-vip:v1.0.0"}
}

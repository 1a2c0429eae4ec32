package capi

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// components configures the programs of the control plane.
func (b *builder) components(config *bootstrapv1.KubeadmConfigSpec, m members) {
	spec, cluster := &b.spec.Cluster.Spec, &config.ClusterConfiguration
	cluster.ImageRepository = m.Release.ImageRepository
	cluster.DNS = bootstrapv1.DNS{ImageRepository: m.Release.CoreDNSRepository, ImageTag: m.Release.CoreDNSTag}
	if spec.ExternalEtcdConfiguration != nil {
		cluster.Etcd.External = externalEtcd(m)
	} else {
		cluster.Etcd.Local = bootstrapv1.LocalEtcd{
			ImageRepository: m.Release.EtcdRepository, ImageTag: m.Release.EtcdTag, ExtraArgs: flags{"cipher-suites": cipherSuite}.list(),
		}
	}
	manager := hardened()
	if nodes := spec.ClusterNetwork.Nodes; nodes != nil && nodes.CIDRMaskSize != nil {
		manager["node-cidr-mask-size"] = strconv.Itoa(*nodes.CIDRMaskSize)
	}
	cluster.ControllerManager.ExtraArgs, cluster.Scheduler.ExtraArgs = manager.list(), hardened().list()
	if m.bottlerocket() {
		moveKubeadmFiles(cluster, m)
	}

	server := apiServer{builder: b, members: m, config: config, args: hardened()}
	server.audit()
	server.oidc()
	server.iamAuthenticator()
	server.admissionExclusions()
	maps.Copy(server.args, spec.ControlPlaneConfiguration.APIServerExtraArgs)
	// These two add to flags that the user may have given.
	server.encryption()
	if spec.PodIAMConfig != nil {
		server.args.add("service-account-issuer", spec.PodIAMConfig.ServiceAccountIssuer)
	}
	cluster.APIServer.ExtraArgs = server.args.list()
	cluster.APIServer.CertSANs = appendNew(nil, spec.ControlPlaneConfiguration.CertSANs...)
}

func hardened() flags {
	return flags{"profiling": "false", "tls-cipher-suites": cipherSuite}
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// apiServer gathers the API server's flags, and the files and mounts that they need.
type apiServer struct {
	*builder
	members
	config *bootstrapv1.KubeadmConfigSpec
	args   flags
}

func (s apiServer) write(files ...bootstrapv1.File) {
	s.config.Files = append(s.config.Files, files...)
}

// mount makes a file read-only, and a folder writable.
func (s apiServer) mount(name, onHost, inPod string, kind corev1.HostPathType) {
	server := &s.config.ClusterConfiguration.APIServer
	server.ExtraVolumes = append(server.ExtraVolumes, bootstrapv1.HostPathMount{
		Name: name, HostPath: onHost, MountPath: inPod, PathType: kind, ReadOnly: new(kind == corev1.HostPathFile),
	})
}

func (s apiServer) oidc() {
	config := clusterspec.One[*anywhere.OIDCConfig](s.spec)
	if config == nil {
		return
	}
	s.args.set("oidc-issuer-url", config.Spec.IssuerURL)
	s.args.set("oidc-client-id", config.Spec.ClientID)
	s.args.set("oidc-username-claim", config.Spec.UsernameClaim)
	s.args.set("oidc-username-prefix", config.Spec.UsernamePrefix)
	s.args.set("oidc-groups-claim", config.Spec.GroupsClaim)
	s.args.set("oidc-groups-prefix", config.Spec.GroupsPrefix)
	for _, required := range config.Spec.RequiredClaims {
		if required.Claim != "" {
			s.args["oidc-required-claim"] = required.Claim + "=" + required.Value
		}
	}
}

func (s apiServer) iamAuthenticator() {
	if clusterspec.One[*anywhere.AWSIamConfig](s.spec) == nil {
		return
	}
	const onHost, inPod, certificates = "/var/lib/kubeadm/aws-iam-authenticator/", "/etc/kubernetes/aws-iam-authenticator/", "/var/aws-iam-authenticator/"
	s.args["authentication-token-webhook-config-file"] = inPod + "kubeconfig.yaml"
	s.mount("authconfig", onHost, inPod, corev1.HostPathDirectoryOrCreate)
	s.mount("awsiamcert", onHost+"pki/", certificates, corev1.HostPathDirectoryOrCreate)
	s.write(s.file(onHost+"kubeconfig.yaml", "0640", s.yaml(clientcmdv1.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: "webhook",
		Clusters: []clientcmdv1.NamedCluster{{Name: "aws-iam-authenticator", Cluster: clientcmdv1.Cluster{
			Server: "https://localhost:21362/authenticate", CertificateAuthority: certificates + "cert.pem",
		}}},
		AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: "apiserver"}},
		Contexts:  []clientcmdv1.NamedContext{{Name: "webhook", Context: clientcmdv1.Context{Cluster: "aws-iam-authenticator", AuthInfo: "apiserver"}}},
	})))
	for _, key := range []string{"cert.pem", "key.pem"} {
		s.write(secretFile(onHost+"pki/"+key, "0640", bootstrapv1.FileSource{
			Secret: bootstrapv1.SecretFileSource{Name: s.name + "-aws-iam-authenticator-ca", Key: key},
		}))
	}
}

func (s apiServer) encryption() {
	given := s.spec.Cluster.Spec.EtcdEncryption
	if len(given) == 0 {
		return
	}
	config := apiserverv1.EncryptionConfiguration{TypeMeta: typeMeta(apiserverv1.SchemeGroupVersion, "EncryptionConfiguration")}
	var sockets []string
	for _, entry := range given {
		resource := apiserverv1.ResourceConfiguration{Resources: entry.Resources}
		for _, p := range entry.Providers {
			resource.Providers = append(resource.Providers, apiserverv1.ProviderConfiguration{KMS: &apiserverv1.KMSConfiguration{
				APIVersion: "v1", Name: p.KMS.Name, Endpoint: p.KMS.SocketListenAddress, CacheSize: p.KMS.CacheSize, Timeout: p.KMS.Timeout,
			}})
			// An abstract socket, whose name starts with @, is in no folder.
			if socket, err := url.Parse(p.KMS.SocketListenAddress); err == nil && path.Dir(socket.Path) != "/" && path.IsAbs(socket.Path) {
				sockets = appendNew(sockets, path.Dir(socket.Path)+"/")
			}
		}
		// What was written before encryption was turned on stays readable.
		resource.Providers = append(resource.Providers, apiserverv1.ProviderConfiguration{Identity: &apiserverv1.IdentityConfiguration{}})
		config.Resources = append(config.Resources, resource)
	}
	const onHost, inPod = "/var/lib/kubeadm/encryption-config.yaml", "/etc/kubernetes/enc/encryption-config.yaml"
	s.args["encryption-provider-config"] = inPod
	s.write(s.file(onHost, "0640", s.yaml(config)))
	s.mount("encryption-config", onHost, inPod, corev1.HostPathFile)
	for i, folder := range sockets {
		s.mount("kms-plugin-"+strconv.Itoa(i), folder, folder, corev1.HostPathDirectoryOrCreate)
	}
	if s.minorAtLeast(29) && !strings.Contains(s.args["feature-gates"], "KMSv1=") {
		s.args.add("feature-gates", "KMSv1=true")
	}
}

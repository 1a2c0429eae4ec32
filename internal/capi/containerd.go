package capi

import (
	"encoding/base64"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
)

const (
	registriesDir = "/etc/containerd/certs.d"
	// anyRegistry is containerd's name for the registries that have no folder of their own.
	anyRegistry      = "_default"
	mirrorCredential = "registry-credentials"
)

// containerd sets up how a machine pulls images.
func (b *builder) containerd(config *bootstrapv1.KubeadmConfigSpec) {
	proxy, mirror := b.spec.Cluster.Spec.ProxyConfiguration, b.spec.Cluster.Spec.RegistryMirrorConfiguration
	if proxy != nil {
		config.Files = append(config.Files, b.proxyFile(proxy))
	}
	if mirror != nil {
		const addition = "/etc/containerd/config_append.toml"
		config.Files = append(config.Files, b.mirrorFiles(mirror)...)
		// An encoder would repeat the parent tables, and TOML allows each table once.
		config.Files = append(config.Files, b.file(addition, "0644", `[plugins."io.containerd.grpc.v1.cri".registry]`+"\n"+`  config_path = "`+registriesDir+`"`+"\n"))
		config.PreKubeadmCommands = append(config.PreKubeadmCommands,
			"grep -q '^[^#]*config_path.*"+registriesDir+"' /etc/containerd/config.toml || cat "+addition+" >> /etc/containerd/config.toml")
	}
	if proxy != nil || mirror != nil {
		config.PreKubeadmCommands = append(config.PreKubeadmCommands, "systemctl daemon-reload", "systemctl restart containerd")
	}
}

func (b *builder) noProxy() []string {
	return provider.NoProxy(b.spec, b.infra)
}

func (b *builder) proxyFile(proxy *anywhere.ProxyConfiguration) bootstrapv1.File {
	const path = "/etc/systemd/system/containerd.service.d/http-proxy.conf"
	unit := proxyUnit(proxy, b.noProxy())
	if !provider.HasCredentials(proxy) {
		return b.file(path, "0644", unit)
	}
	public := proxyUnit(b.spec.Redacted().Cluster.Spec.ProxyConfiguration, b.noProxy())
	return secretFile(path, "0600", b.secret("proxy", public, nil, func(map[provider.SecretKey][]byte) (string, error) { return unit, nil }))
}

func proxyUnit(proxy *anywhere.ProxyConfiguration, noProxy []string) string {
	// systemd reads C's escapes, and expands what follows a percent sign. Jinja would expand braces.
	escape := strings.NewReplacer("%", "%%", "{", `\x7b`)
	var unit strings.Builder
	unit.WriteString("[Service]\n")
	for _, variable := range []string{"HTTP_PROXY=" + proxy.HTTPProxy, "HTTPS_PROXY=" + proxy.HTTPSProxy, "NO_PROXY=" + strings.Join(noProxy, ",")} {
		unit.WriteString("Environment=" + escape.Replace(strconv.QuoteToASCII(variable)) + "\n")
	}
	return unit.String()
}

// route says where the images of one registry are pulled from.
type route struct {
	registry, url string
}

func mirrorAddress(mirror *anywhere.RegistryMirrorConfiguration) string {
	return net.JoinHostPort(mirror.Endpoint, mirror.Port)
}

// routesOf sends every registry to the mirror if none is named, since the built-in images come from several.
func routesOf(mirror *anywhere.RegistryMirrorConfiguration, others string) (routes []route) {
	base := "https://" + mirrorAddress(mirror) + "/v2"
	if len(mirror.OCINamespaces) == 0 {
		return []route{{provider.DefaultRegistry, base}, {others, base}}
	}
	for _, entry := range mirror.OCINamespaces {
		routes = append(routes, route{entry.Registry, strings.TrimRight(base+"/"+strings.Trim(entry.Namespace, "/"), "/")})
	}
	return routes
}

var registryName = regexp.MustCompile(`^[\w*\[][\w.*:\[\]-]*[\w\]]$`)

func (b *builder) mirrorFiles(mirror *anywhere.RegistryMirrorConfiguration) (files []bootstrapv1.File) {
	address := mirrorAddress(mirror)
	if mirror.CACertContent != "" {
		files = append(files, b.file(mirrorCA(mirror), "0644", mirror.CACertContent))
	}
	written := map[string]bool{}
	// Images may also name the mirror itself.
	for _, r := range append(routesOf(mirror, anyRegistry), route{address, "https://" + address + "/v2"}) {
		if !registryName.MatchString(r.registry) {
			b.check(fmt.Errorf("registryMirrorConfiguration names the registry %q; give a host name, with or without a port", r.registry))
		}
		if !written[r.registry] {
			files = append(files, b.hostsFile(mirror, r))
		}
		written[r.registry] = true
	}
	return files
}

func mirrorCA(mirror *anywhere.RegistryMirrorConfiguration) string {
	return registriesDir + "/" + mirrorAddress(mirror) + "/ca.crt"
}

func (b *builder) hostsFile(mirror *anywhere.RegistryMirrorConfiguration, r route) bootstrapv1.File {
	path := registriesDir + "/" + r.registry + "/hosts.toml"
	public, err := hostsTOML(mirror, r, nil)
	b.check(err)
	if !mirror.Authenticate {
		return b.file(path, "0644", public)
	}
	user, password := provider.SecretKey{Secret: mirrorCredential, Key: "username"}, provider.SecretKey{Secret: mirrorCredential, Key: "password"}
	if unsafeInBlock.MatchString(public) {
		b.check(fmt.Errorf("registryMirrorConfiguration gives %q, which is no address in a registry; correct the namespace", r.url))
	}
	return secretFile(path, "0600", b.secret("mirror", public, []provider.SecretKey{user, password}, func(values map[provider.SecretKey][]byte) (string, error) {
		login := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s:%s", values[user], values[password]))
		return hostsTOML(mirror, r, map[string]string{"authorization": "Basic " + login})
	}))
}

type registryHosts struct {
	Host map[string]registryHost `toml:"host"`
}

type registryHost struct {
	Capabilities []string          `toml:"capabilities"`
	OverridePath bool              `toml:"override_path"`
	CA           string            `toml:"ca,omitempty"`
	SkipVerify   bool              `toml:"skip_verify,omitempty"`
	Header       map[string]string `toml:"header,omitempty"`
}

// hostsTOML names no server, so containerd falls back on the registry itself.
func hostsTOML(mirror *anywhere.RegistryMirrorConfiguration, r route, header map[string]string) (string, error) {
	host := registryHost{Capabilities: []string{"pull", "resolve"}, OverridePath: true, SkipVerify: mirror.InsecureSkipVerify, Header: header}
	if mirror.CACertContent != "" {
		host.CA = mirrorCA(mirror)
	}
	data, err := toml.Marshal(registryHosts{Host: map[string]registryHost{r.url: host}})
	return string(data), err
}

package faults

import (
	"crypto/x509"
	"encoding/pem"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	minorVersion = regexp.MustCompile(`^1\.(0|[1-9][0-9]{0,2})$`)
	loginName    = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,31}$`)
	deviceName   = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}$`)
)

// Minor returns the 34 of Kubernetes version "1.34", and whether the text has that form.
func Minor[T ~string](version T) (int, bool) {
	minor, _ := strconv.Atoi(strings.TrimPrefix(string(version), "1."))
	return minor, minorVersion.MatchString(string(version))
}

// IsIP reports whether the text is an IP address with no zone.
func IsIP(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Zone() == ""
}

// IsHost reports whether the text is an IP address or a host name. A name that ends in a number is a mistyped address.
func IsHost(text string) bool {
	name := strings.ToLower(strings.TrimSuffix(text, "."))
	lastLabel := name[strings.LastIndex(name, ".")+1:]
	return IsIP(text) || len(validation.IsDNS1123Subdomain(name)) == 0 && strings.Trim(lastLabel, "0123456789") != ""
}

// IsPort reports whether the text is a number from 1 to 65535.
func IsPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// MinorVersion wants a Kubernetes version with no patch number.
func (l *List) MinorVersion(path, version string) bool {
	_, ok := Minor(version)
	return l.Want(ok, path, version, `give a minor version in quotes, such as "1.34"`)
}

// IP wants an IP address.
func (l *List) IP(path, text string) bool {
	return l.Want(IsIP(text), path, text, "give an IP address")
}

// CIDR wants a network. If there is none, the result is not valid.
func (l *List) CIDR(path, text string) netip.Prefix {
	prefix, err := netip.ParsePrefix(text)
	l.Want(err == nil, path, text, "give a network with its prefix length, such as 10.96.0.0/12")
	return prefix
}

// URL wants an absolute URL of one of the schemes, or returns nil. It never quotes the text.
func (l *List) URL(path, text string, schemes ...string) *url.URL {
	remedy := "give a URL that starts with " + strings.Join(schemes, ":// or ") + "://"
	if !l.Need(path, text, remedy) {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) {
		l.Add(path, "is not a usable URL; "+remedy)
		return nil
	}
	return u
}

// OptionalURL wants an https or http URL, or nothing.
func (l *List) OptionalURL(path, text string) {
	if text != "" {
		l.URL(path, text, "https", "http")
	}
}

// DNSLabel wants a name that would suit a namespace.
func (l *List) DNSLabel(path, name string) bool {
	return l.Want(len(validation.IsDNS1123Label(name)) == 0, path, name, "give at most 63 lower-case letters, digits and inner hyphens")
}

// Interface wants the name of a network interface, or nothing.
func (l *List) Interface(path, name string) {
	l.Want(name == "" || deviceName.MatchString(name), path, name, "give a network interface's name, such as eth0")
}

// Certificates wants one or more PEM certificates.
func (l *List) Certificates(path, text string) {
	block, rest := pem.Decode([]byte(text))
	ok := block != nil
	for ; ok && block != nil; block, rest = pem.Decode(rest) {
		_, err := x509.ParseCertificate(block.Bytes)
		ok = err == nil
	}
	l.If(!ok, path, "is not a list of certificates; give PEM text that starts with -----BEGIN CERTIFICATE-----")
}

// Label wants a key and a value that Kubernetes takes as a label or a taint.
func (l *List) Label(path, key, value string) {
	l.If(len(validation.IsQualifiedName(key)) > 0, path,
		"has a key that Kubernetes refuses; give at most 63 letters, digits and inner - _ . after an optional prefix such as example.com/")
	l.If(len(validation.IsValidLabelValue(value)) > 0, path,
		"has a value that Kubernetes refuses; give at most 63 letters, digits and inner - _ .")
}

// Labels wants Kubernetes labels.
func (l *List) Labels(path string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		l.Label(Item(path, key), key, labels[key])
	}
}

// Selector wants a label selector that picks something out.
func (l *List) Selector(path string, selector metav1.LabelSelector) {
	l.If(len(selector.MatchLabels)+len(selector.MatchExpressions) == 0, path,
		"is empty, and would match every host; give matchLabels or matchExpressions")
	l.Labels(path+".matchLabels", selector.MatchLabels)
	for i, term := range selector.MatchExpressions {
		at := Item(path+".matchExpressions", i)
		l.Label(at+".key", term.Key, "")
		for j, value := range term.Values {
			l.Label(Item(at+".values", j), "key", value)
		}
		if l.OneOf(at+".operator", term.Operator, "In", "NotIn", "Exists", "DoesNotExist") {
			compares := term.Operator == metav1.LabelSelectorOpIn || term.Operator == metav1.LabelSelectorOpNotIn
			l.If(compares && len(term.Values) == 0, at+".values", "is empty; give the values to compare with")
			l.If(!compares && len(term.Values) > 0, at+".values", "is not used by this operator; remove it, or use In or NotIn")
		}
	}
}

// User wants a login name, and an SSH key if one is needed.
func (l *List) User(path, name string, keys []string, needsKey bool) {
	l.Want(loginName.MatchString(name), path+".name", name, "give a login name of at most 32 letters, digits and - _ .")
	l.If(needsKey && (len(keys) == 0 || strings.TrimSpace(keys[0]) == ""), path+".sshAuthorizedKeys", "has no key; give a public SSH key")
	for i, key := range keys {
		at := Item(path+".sshAuthorizedKeys", i)
		l.If(strings.Contains(key, "PRIVATE KEY-----"), at, "is a private key; give the public one, and replace the pair if this was pushed")
		l.If(strings.HasPrefix(key, "~/") || strings.HasPrefix(key, "/"), at, "is a file's name; give the public key that the file holds")
	}
}

// TimeServers wants one or more hosts.
func (l *List) TimeServers(path string, servers []string) {
	l.If(len(servers) == 0, path, "is empty; give a time server, or remove ntpConfiguration")
	for i, server := range servers {
		l.Want(IsHost(server), Item(path, i), server, "give a host name or an IP address")
	}
}

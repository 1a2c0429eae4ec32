package baremetalset

import (
	"fmt"
	"strings"
	"sync/atomic"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/sim"
)

const (
	publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcH"
	imageV1   = "oci://images.example/os:1"
	imageV2   = "oci://images.example/os:2"
)

type (
	Set    = baremetal.OpenStackBaremetalSet
	Server = baremetal.OpenStackProvisionServer
	Host   = metal3.BareMetalHost
)

var (
	ns      string
	lastMAC atomic.Int32
)

var _ = BeforeEach(func() {
	var err error
	ns, err = env.Namespace(ctx)
	Expect(err).NotTo(HaveOccurred())
	addSecret("bmc", "username", "admin", "password", "secret")
	addSecret("deploy-key", "authorized_keys", publicKey)
})

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: ns, Name: name} }

func create[T client.Object](o T) T {
	GinkgoHelper()
	Expect(k8s.Create(ctx, o)).To(Succeed())
	return o
}

func addSecret(name string, pairs ...string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: named(name), StringData: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		secret.StringData[pairs[i]] = pairs[i+1]
	}
	return create(secret)
}

func newHost(name string) *Host {
	n := lastMAC.Add(1)
	return &Host{ObjectMeta: named(name), Spec: metal3.BareMetalHostSpec{
		BootMACAddress: fmt.Sprintf("02:00:00:00:%02x:%02x", n>>8, n&0xff),
		BMC:            metal3.BMCDetails{Address: fmt.Sprintf("redfish://127.0.0.1/%d", n), CredentialsName: "bmc"},
	}}
}

// addHosts returns once the hosts are available.
func addHosts(names ...string) {
	GinkgoHelper()
	for _, name := range names {
		create(newHost(name))
	}
	for _, name := range names {
		Eventually(host(name)).Should(inState(metal3.StateAvailable))
	}
}

// newSet gives entry "a" the address 192.0.2.97, "b" the next, and so on.
func newSet(name string, hostnames ...string) *Set {
	set := &Set{ObjectMeta: named(name), Spec: baremetal.OpenStackBaremetalSetSpec{
		BmhNamespace: ns, DeploymentSSHSecret: "deploy-key", CtlplaneInterface: "eno1",
		OSImageDeploymentType: baremetal.PassThrough, OSContainerImageURL: imageV1,
		BaremetalHosts: map[string]baremetal.InstanceSpec{},
	}}
	for _, hostname := range hostnames {
		set.Spec.BaremetalHosts[hostname] = baremetal.InstanceSpec{CtlPlaneIP: fmt.Sprintf("192.0.2.%d/24", hostname[0])}
	}
	return set
}

func fromGit(set *Set) *Set {
	set.Labels = map[string]string{fleet.SyncNamespaceLabel: "metalsync-system", fleet.SyncNameLabel: "fleet"}
	return set
}

func provisioned(set *Set) *Set {
	GinkgoHelper()
	Eventually(current(create(set))).Should(beReady())
	return now(current(set))
}

func current[T any, P interface {
	*T
	client.Object
}](o P) func() (P, error) {
	return func() (P, error) {
		fresh := P(new(T))
		return fresh, k8s.Get(ctx, fleet.KeyOf(o), fresh)
	}
}

func host(name string) func() (*Host, error) { return current(&Host{ObjectMeta: named(name)}) }

func now[T any](get func() (T, error)) T {
	GinkgoHelper()
	o, err := get()
	Expect(err).NotTo(HaveOccurred())
	return o
}

func machine(name string) sim.Machine { return machines.Get(now(host(name)).Spec.BootMACAddress) }

func mergePatch(fields string) client.Patch {
	data, err := yaml.YAMLToJSON([]byte(fields))
	Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(client.Merge.Type(), data)
}

// edit applies a merge patch written in YAML.
func edit(o client.Object, format string, args ...any) {
	GinkgoHelper()
	Expect(k8s.Patch(ctx, o.DeepCopyObject().(client.Object), mergePatch(fmt.Sprintf(format, args...)))).To(Succeed())
}

func editStatus(o client.Object, fields string) {
	GinkgoHelper()
	Expect(k8s.Status().Patch(ctx, o.DeepCopyObject().(client.Object), mergePatch("status: "+fields))).To(Succeed())
}

func annotate(name, key, value string) {
	GinkgoHelper()
	edit(now(host(name)), "metadata: {annotations: {%s: %q}}", key, value)
}

func consent(name string, action fleet.Action) {
	GinkgoHelper()
	annotate(name, fleet.ConsentAnnotation, fleet.Consent(action, fleet.Token(now(host(name)))))
}

func awaitGone(o client.Object) {
	GinkgoHelper()
	Eventually(func() error { return k8s.Get(ctx, fleet.KeyOf(o), o.DeepCopyObject().(client.Object)) }).
		Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

func deleteHost(name string) {
	GinkgoHelper()
	h := now(host(name))
	// A second owner keeps the collector from taking the shared credentials with the last host.
	key := now(current(&corev1.Secret{ObjectMeta: named("deploy-key")}))
	edit(&corev1.Secret{ObjectMeta: named("bmc")}, "metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: %s, uid: %q}]}", key.Name, key.UID)
	Expect(k8s.Delete(ctx, h)).To(Succeed())
	awaitGone(h)
}

func generatedSecrets() []string {
	var list corev1.SecretList
	Expect(k8s.List(ctx, &list, client.InNamespace(ns))).To(Succeed())
	var names []string
	for _, secret := range list.Items {
		if strings.Contains(secret.Name, "-cloudinit-") {
			names = append(names, secret.Name)
		}
	}
	return names
}

func inState(state metal3.ProvisioningState) types.GomegaMatcher {
	return HaveField("Status.Provisioning.State", state)
}

func beUnclaimed() types.GomegaMatcher { return HaveField("Spec.ConsumerRef", BeNil()) }

func haveCondition(t condition.Type, matcher types.GomegaMatcher) types.GomegaMatcher {
	return WithTransform(func(set *Set) string {
		c := set.Status.Conditions.Get(t)
		if c == nil || set.Status.ObservedGeneration != set.Generation {
			return "(not observed yet)"
		}
		return fmt.Sprintf("%s: %s", c.Status, c.Message)
	}, matcher)
}

func beReady() types.GomegaMatcher {
	return haveCondition(condition.Ready, Equal("True: Setup complete"))
}

func report(text string) types.GomegaMatcher {
	return haveCondition(condition.Ready, And(HavePrefix("False"), ContainSubstring(text)))
}

func bind(hostname, host string) types.GomegaMatcher {
	return HaveField("Status.BaremetalHosts", HaveKeyWithValue(hostname, HaveField("BmhRef", host)))
}

package provisionserver

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

// occupy listens on a port that the system picks, far from those that other tests allocate.
func occupy() (net.Listener, int32) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	DeferCleanup(func() { listener.Close() })
	return listener, int32(listener.Addr().(*net.TCPAddr).Port)
}

func unusedPort() int32 {
	listener, port := occupy()
	listener.Close()
	return port
}

func loopbackInterface() string {
	for _, nic := range must(net.Interfaces()) {
		if nic.Flags&net.FlagLoopback != 0 {
			return nic.Name
		}
	}
	Skip("this machine has no loopback interface")
	return ""
}

var _ = Describe("a server inside the process", func() {
	var dir string
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		startManager(Options{LocalDir: dir})
	})
	kept := func() ([]string, error) { return filepath.Glob(filepath.Join(dir, "*", "*", "*", "files", "*")) }

	It("serves the default image on an allocated port, until it is deleted", func() {
		s := create("a", func(s *spec) { *s = spec{} })
		await(s, ready())
		url := fmt.Sprintf("http://127.0.0.1:%d/%s", s.Spec.Port, imageName)
		Expect(s.Spec).To(Equal(spec{Port: s.Status.Port}))
		Expect(s.Status).To(And(HaveField("LocalImageURL", url), HaveField("OSImageSHA256", sum("the default disk")), HaveField("ReadyCount", int32(1))))
		Expect(download(url)).To(Equal("the default disk"))
		Expect(download(s.Status.LocalImageChecksumURL)).To(Equal(sum("the default disk") + "  " + imageName + "\n"))
		Expect(s.Status.Conditions.Get(unusedFields)).To(BeNil())

		change(s, func() { s.Finalizers = append(s.Finalizers, oldFinalizer) })
		Expect(env.Client.Delete(ctx, s)).To(Succeed())
		Eventually(listServers).Should(BeEmpty())
		Expect(kept()).To(BeEmpty())
	})

	DescribeTable("comes back after a restart with no pull and no write", func(annotations map[string]string) {
		s := create("a", func(s *spec) { s.Port = unusedPort() })
		await(s, ready())
		change(s, func() { s.Annotations = annotations })
		stopManager()
		Expect(download(s.Status.LocalImageURL)).Error().To(HaveOccurred())
		before := pulls.Load() + writes.Load()
		startManager(Options{LocalDir: dir})
		Eventually(download).WithArguments(s.Status.LocalImageURL).Should(Equal("a disk"))
		Consistently(func() int64 { return pulls.Load() + writes.Load() }).Should(Equal(before))
	}, Entry("running", nil), Entry("paused", map[string]string{pausedAnnotation: ""}))

	It("publishes the new digest when the image changes, and drops the old file", func() {
		s := create("a")
		await(s, ready())
		change(s, func() { s.Spec.OSContainerImageURL = push("newer", "a newer disk") })
		await(s, ready())
		Expect(s.Status.OSImageSHA256).To(Equal(sum("a newer disk")))
		Expect(download(s.Status.LocalImageURL)).To(Equal("a newer disk"))
		Expect(kept()).To(HaveLen(1))
	})

	It("pulls again when its file is damaged", func() {
		s := create("a")
		await(s, ready())
		url := s.Status.LocalImageURL // The status has none during the new pull.
		Expect(os.WriteFile(must(kept())[0], []byte("damage!"), 0o644)).To(Succeed())
		change(s, func() { s.Labels = map[string]string{"look": "now"} })
		Eventually(download).WithArguments(url).Should(Equal("a disk"))
	})

	It("names a failed pull and heals, while a hung one holds up nothing", func() {
		slow := create("slow", func(s *spec) { s.OSContainerImageURL = registryHost + "/slow" })
		await(slow, unready("Pulling"))
		s := create("late", func(s *spec) { s.OSContainerImageURL = registryHost + "/late" })
		await(s, unready("NAME_UNKNOWN"))
		push("late", "a late disk")
		await(s, ready())
	})

	It("gives 25 servers distinct ports, and skips one that another program has", func() {
		first := int32(firstPort)
		for ; ; first++ {
			if listener, err := net.Listen("tcp", hostPort("127.0.0.1", first)); err == nil {
				DeferCleanup(listener.Close)
				break
			}
		}
		var servers []*server
		for i := range 25 {
			servers = append(servers, create(fmt.Sprint("s", i)))
		}
		ports := map[int32]bool{first: true}
		for _, s := range servers {
			await(s, ready())
			ports[s.Spec.Port] = true
		}
		Expect(ports).To(HaveLen(26))
	})

	It("leaves a port with the server that holds it", func() {
		older, holder := create("a"), create("b", func(s *spec) { s.Port = unusedPort() })
		await(older, ready())
		await(holder, ready())
		change(older, func() { older.Spec.Port = holder.Spec.Port })
		await(older, unready("belongs to provision server "+namespace+"/b"))
		await(holder, ready())
		change(older, func() { older.Spec.Port = 0 })
		await(older, ready(), HaveField("Spec.Port", Not(Equal(holder.Spec.Port))))
	})

	It("waits for a port that another program has", func() {
		listener, port := occupy()
		s := create("a", func(s *spec) { s.Port = port })
		await(s, unready("address already in use"))
		listener.Close()
		await(s, ready(), HaveField("Status.Port", port))
	})

	DescribeTable("does not fight a manifest that is applied again", func(fields map[string]any, specPort OmegaMatcher) {
		fields["osContainerImageUrl"] = registryHost + "/os"
		apply := func() {
			manifest := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": baremetal.GroupVersion.String(), "kind": "OpenStackProvisionServer",
				"metadata": map[string]any{"namespace": namespace, "name": "a"}, "spec": fields,
			}}
			Expect(env.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner("git"), client.ForceOwnership)).To(Succeed())
		}
		apply()
		s := &server{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}}
		await(s, ready())
		Expect(s.Spec.Port).To(specPort)
		apply()
		await(s, HaveField("Generation", s.Generation), HaveField("Status.LocalImageURL", s.Status.LocalImageURL))
	}, Entry("with no port", map[string]any{}, Not(BeZero())), Entry("with port 0", map[string]any{"port": int64(0)}, BeZero()))

	It("uses an interface's address, and reports fields that it does not use", func() {
		s := create("a", func(s *spec) { s.Interface, s.ApacheImageURL, s.OSImageDir = "absent0", "httpd", "/srv" })
		await(s, unready("interface absent0"), HaveField("Status.ProvisionIPError", ContainSubstring("absent0")))
		change(s, func() { s.Spec.Interface = loopbackInterface() })
		await(s, has(interfaceReady, metav1.ConditionTrue, ""), has(unusedFields, metav1.ConditionTrue, "apacheImageUrl, osImageDir"), ready())
	})

	It("refuses an invalid spec", func() {
		await(create("a", func(s *spec) { s.OSImage = "../os.qcow2" }), unready("spec.osImage"))
		Expect(os.ReadDir(dir)).To(BeEmpty())
	})
})

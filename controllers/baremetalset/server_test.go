package baremetalset

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

var _ = Describe("The provision server", func() {
	const disk = "a disk image"
	var (
		digest = fmt.Sprintf("%x", sha256.Sum256([]byte(disk)))
		url    string
		set    *Set
		server *Server
	)
	serving := func() string { return fmt.Sprintf("{localImageUrl: %q, osImageSha256: %q}", url, digest) }

	BeforeEach(func() {
		files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := disk
			if strings.HasSuffix(r.URL.Path, ".sha256") {
				body = digest + "  os.qcow2\n"
			}
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
		}))
		DeferCleanup(files.Close)
		url = files.URL + "/os.qcow2"
		addHosts("h1", "h2")
		set, server = newSet("web", "a", "b"), &Server{ObjectMeta: named("web-provisionserver")}
		set.Spec.OSImageDeploymentType, set.Spec.OSContainerImageURL = "", "images.example/os:1"
	})

	It("is generated, keeps its port, comes back, and goes when unused", func() {
		Eventually(current(create(set))).Should(report("Waiting for OpenStackProvisionServer web-provisionserver"))
		Expect(now(current(server)).Spec).To(Equal(baremetal.OpenStackProvisionServerSpec{OSContainerImageURL: "images.example/os:1"}))
		edit(server, "spec: {port: 6191}")
		edit(set, "spec: {provisioningInterface: eth1}")
		Eventually(current(server)).Should(And(HaveField("Spec.Interface", "eth1"), HaveField("Spec.Port", int32(6191))))
		Expect(k8s.Delete(ctx, server)).To(Succeed())
		Eventually(current(server)).Should(HaveField("Spec.Port", BeZero()))
		edit(set, "spec: {osImageDeploymentType: PassThrough, osContainerImageUrl: %q, osImageChecksum: %q}", url, strings.ToUpper(digest))
		awaitGone(server)
		Eventually(current(set)).Should(beReady())
		Expect(machine("h1").ImageDigest).To(Equal(digest))
	})

	It("is needed only for new installs, and only new content makes hosts outdated", func() {
		Eventually(current(create(set))).Should(report("Waiting for"))
		editStatus(server, serving())
		Eventually(current(set)).Should(beReady())
		pinned := &metal3.Image{URL: url, Checksum: digest, ChecksumType: metal3.SHA256}

		editStatus(server, "{osImageSha256: "+strings.Repeat("f", 64)+"}")
		Eventually(current(set)).Should(HaveField("Status.OutdatedHosts", HaveKeyWithValue("b", []string{"image"})))
		editStatus(server, `{localImageUrl: "http://127.0.0.1:1/os.qcow2", osImageSha256: "`+digest+`"}`)
		Eventually(current(set)).Should(HaveField("Status.OutdatedHosts", BeEmpty()))

		editStatus(server, "{localImageUrl: null}")
		edit(set, dropA)
		Eventually(host("h1")).Should(beUnclaimed())
		Eventually(current(set)).Should(beReady())
		Expect(now(host("h2")).Spec.Image).To(Equal(pinned))
	})

	It("is not believed while its status describes an earlier spec", func() {
		edit(create(server), "spec: {osImage: new.qcow2}")
		editStatus(server, "{observedGeneration: 1, "+serving()[1:])
		set.Spec.ProvisionServerName = server.Name
		Eventually(current(create(set))).Should(report("Waiting for"))
		Expect(now(host("h1"))).To(beUnclaimed())
	})

	It("is neither changed nor deleted if it is someone else's, and may offer only a checksum URL", func() {
		editStatus(create(server), fmt.Sprintf("{localImageUrl: %q, localImageChecksumUrl: %q, osImageChecksumType: sha256}", url, url+".sha256"))
		version := now(current(server)).ResourceVersion
		Eventually(current(create(set))).Should(report("is not this set's"))
		edit(set, "spec: {provisionServerName: %s}", server.Name)
		Eventually(current(set)).Should(beReady())
		Expect(now(host("h1")).Spec.Image.Checksum).To(Equal(url + ".sha256"))
		edit(set, "spec: {osImageDeploymentType: PassThrough, osContainerImageUrl: %q}", imageV1)
		Eventually(current(set)).Should(beReady())
		Expect(now(current(server)).ResourceVersion).To(Equal(version))
	})
})

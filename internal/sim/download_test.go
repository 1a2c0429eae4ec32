package sim

import (
	"crypto/md5"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
)

func TestFetch(t *testing.T) {
	var methods []string
	files := map[string]string{
		"/a.img": imageBytes,
		"/bare":  imageDigest + "\n",
		"/gnu":   "# comment\r\n00  b.img\r\n" + imageDigest + " *a.img\r\n",
		"/bsd":   "SHA256 (a.img) = " + imageDigest,
		"/other": imageDigest + "  b.img\n",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		methods = append(methods, r.Method)
		if content, found := files[r.URL.Path]; found {
			fmt.Fprint(w, content)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	url := server.URL + "/a.img"
	tests := map[string]struct {
		image           metal3.Image
		requests, fault string
	}{
		"SHA-256":           {image: metal3.Image{URL: url, Checksum: imageDigest}, requests: "HEAD GET"},
		"MD5":               {image: metal3.Image{URL: url, Checksum: fmt.Sprintf("%x", md5.Sum([]byte(imageBytes)))}, requests: "HEAD GET"},
		"SHA-512":           {image: metal3.Image{URL: url, Checksum: fmt.Sprintf("%x", sha512.Sum512([]byte(imageBytes)))}, requests: "HEAD GET"},
		"a bare file":       {image: metal3.Image{URL: url, Checksum: server.URL + "/bare"}, requests: "HEAD GET GET"},
		"a GNU file":        {image: metal3.Image{URL: url, Checksum: server.URL + "/gnu"}, requests: "HEAD GET GET"},
		"a BSD file":        {image: metal3.Image{URL: url, Checksum: server.URL + "/bsd"}, requests: "HEAD GET GET"},
		"another's file":    {metal3.Image{URL: url, Checksum: server.URL + "/other"}, "HEAD GET", "no entry for a.img"},
		"a 404 is final":    {metal3.Image{URL: url, Checksum: server.URL + "/absent"}, "HEAD GET", "404"},
		"no image":          {metal3.Image{URL: url + "x", Checksum: imageDigest}, "HEAD", "404"},
		"no checksum":       {metal3.Image{URL: url}, "", "checksum is required"},
		"an upper-case sum": {metal3.Image{URL: url, Checksum: strings.ToUpper(imageDigest)}, "HEAD" + strings.Repeat(" GET", 10), "is " + imageDigest},
		"a live ISO":        {image: metal3.Image{URL: url, DiskFormat: new("live-iso")}, requests: "HEAD"},
		"OCI":               {image: metal3.Image{URL: "oci://" + server.Listener.Addr().String() + "/os"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			methods = nil
			_, err := newDownloader(false, 0).fetch(t.Context(), &test.image)
			if test.fault == "" {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(MatchError(ContainSubstring(test.fault)))
			}
			g.Expect(strings.Join(methods, " ")).To(Equal(test.requests))
		})
	}
}

func TestLoopbackOnly(t *testing.T) {
	g := NewWithT(t)
	for address, want := range map[string]string{"127.0.0.9:80": "127.0.0.9:80", "[::1]:80": "[::1]:80", "LocalHost:80": "127.0.0.1:80"} {
		g.Expect(loopbackOnly(address)).To(Equal(want))
	}
	for _, address := range []string{"192.0.2.1:80", "[2001:db8::1]:80", "0.0.0.0:80", ":80", "example.invalid:80", "127.0.0.1.invalid:80"} {
		g.Expect(loopbackOnly(address)).Error().To(MatchError(errRemote), address)
	}
}

// An empty host dials this machine, so even a broken guard would reach only the test's own server.
func TestRedirectsAreGuarded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+strings.TrimPrefix(r.Host, "127.0.0.1")+"/a.img", http.StatusFound)
	}))
	defer server.Close()
	_, err := newDownloader(false, 0).fetch(t.Context(), &metal3.Image{URL: server.URL, Checksum: imageDigest})
	NewWithT(t).Expect(err).To(MatchError(errRemote))
}

func TestBrokenDocumentsAreNotQuoted(t *testing.T) {
	for _, docs := range []documents{
		{userData: []byte("#cloud-config\nchpasswd: *hunter2\n")},
		{networkData: []byte("networks: hunter2")},
		{networkData: []byte("networks: [{ip_address: hunter2}]")},
	} {
		_, err := docs.firstBoot("host")
		NewWithT(t).Expect(err).To(MatchError(Not(ContainSubstring("hunter2"))))
	}
}

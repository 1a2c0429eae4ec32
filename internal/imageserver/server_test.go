package imageserver

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestServer(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	for name, text := range (files{"os.img": content, "a.md5": "00  other", "SHA256SUMS": contentDigest + "  os.img"}) {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)).To(Succeed())
	}
	g.Expect(Open(t.Context(), dir, "other.img")).Error().To(MatchError(ContainSubstring("lists other.img")))
	image, err := Open(t.Context(), dir, "os.img")
	g.Expect(err).NotTo(HaveOccurred())
	server, err := Listen("127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer server.Close()
	expect := func(method, path string, want OmegaMatcher) {
		t.Helper()
		req, err := http.NewRequestWithContext(t.Context(), method, "http://"+server.Address()+path, nil)
		g.Expect(err).NotTo(HaveOccurred())
		resp, err := http.DefaultClient.Do(req)
		g.Expect(err).NotTo(HaveOccurred())
		defer resp.Body.Close()
		g.Expect(resp).To(want)
	}

	expect("GET", "/os.img", HaveHTTPStatus(503))
	server.Offer(&image)
	expect("HEAD", "/os.img", And(HaveHTTPStatus(200), HaveHTTPHeaderWithValue("Content-Length", "6"),
		HaveHTTPHeaderWithValue("Last-Modified", HaveSuffix("GMT"))))
	expect("GET", "/os.img", HaveHTTPBody(content))
	expect("GET", "/os.img.sha256", HaveHTTPBody(contentDigest+"  os.img\n"))
	expect("GET", "/", HaveHTTPStatus(200))
	expect("GET", "/SHA256SUMS", HaveHTTPStatus(404))
	expect("PUT", "/os.img", HaveHTTPStatus(405))

	g.Expect(os.WriteFile(image.Path, []byte("something else"), 0o644)).To(Succeed())
	expect("GET", "/os.img", HaveHTTPStatus(503))
}

func TestListedDigest(t *testing.T) {
	for _, sums := range []string{
		"D", "D\n", "D  os.img", "D *os.img", "D\tos.img", "D  ./os.img", "SHA256 (os.img) = D",
		"\ufeffD  os.img\r\n", "# title\r\n\r\n" + strings.Repeat("0", 64) + "  os.img.gz\r\nD  os.img\r\n",
	} {
		for _, digest := range []string{contentDigest, strings.ToUpper(contentDigest)} {
			NewWithT(t).Expect(listedDigest(strings.Replace(sums, "D", digest, 1), "os.img")).To(Equal(contentDigest), sums)
		}
	}
}

func TestBestAddress(t *testing.T) {
	for addresses, want := range map[string]string{
		"fe80::1/64 2001:db8::2/64 192.0.2.9/24 192.0.2.10/24": "192.0.2.9",
		"192.0.2.10/24 192.0.2.9/24":                           "192.0.2.9",
		"2001:db8::2/64 169.254.0.1/16 fe80::1/64":             "2001:db8::2",
		"127.0.0.1/8 192.0.2.9/32":                             "192.0.2.9",
		"::1/128 127.0.0.1/8":                                  "127.0.0.1",
		"fe80::1/64":                                           "invalid IP",
	} {
		var list []net.Addr
		for text := range strings.FieldsSeq(addresses) {
			ip, network, _ := net.ParseCIDR(text)
			list = append(list, &net.IPNet{IP: ip, Mask: network.Mask})
		}
		NewWithT(t).Expect(bestAddress(list).String()).To(Equal(want), addresses)
	}
}

package gitsync

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sshd "github.com/gliderlabs/ssh"
	. "github.com/onsi/gomega"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/metalsync/metalsync/internal/gittest"
)

type files = map[string]string

var mainRef = Ref{Branch: "main"}

// must is for set-up that has no reason to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fixture struct {
	*WithT
	*gittest.Repo
	t      testing.TB
	cache  *Cache
	remote Remote
}

func setUp(t testing.TB, opts CacheOptions) *fixture {
	repo := gittest.New(t)
	return &fixture{NewWithT(t), repo, t, must(NewCache(t.TempDir(), opts)), Remote{URL: repo.URL}}
}

// open fetches ref and holds it until the test ends.
func (f *fixture) open(ref Ref) *Commit {
	f.t.Helper()
	commit, err := f.cache.Fetch(f.t.Context(), f.remote, ref)
	f.Expect(err).NotTo(HaveOccurred())
	f.t.Cleanup(func() { _ = commit.Close() })
	return commit
}

// fetch is open for a commit whose files are not needed.
func (f *fixture) fetch(ref Ref) *Commit {
	f.t.Helper()
	commit := f.open(ref)
	f.Expect(commit.Close()).To(Succeed())
	return commit
}

func (f *fixture) fetchError(ref Ref) error {
	_, err := f.cache.Fetch(f.t.Context(), f.remote, ref)
	return err
}

func (f *fixture) update(change Change) (string, error) {
	change.Message = "Record the fleet"
	return f.cache.Update(f.t.Context(), f.remote, "status", func(*Tree) (Change, error) { return change, nil })
}

func (f *fixture) cached(pattern string) []string {
	return must(filepath.Glob(filepath.Join(f.cache.dir, pattern)))
}

func (f *fixture) restart() { f.cache = must(NewCache(f.cache.dir, f.cache.opts)) }

func write(name, content string) Change {
	return Change{Write: map[string][]byte{name: []byte(content)}}
}

// noise is n bytes that do not compress.
func noise(n int) string { return string(must(io.ReadAll(io.LimitReader(rand.Reader, int64(n))))) }

// serve puts the repository behind handler.
func (f *fixture) serve(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	f.t.Cleanup(server.Close)
	f.remote.URL = server.URL + "/repo.git"
}

// traffic counts requests, and the bytes of their bodies and answers.
type traffic struct{ requests, bytes atomic.Int64 }

func (f *fixture) meter() *traffic {
	seen := &traffic{}
	f.serve(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		f.ServeHTTP(answer, r)
		seen.requests.Add(1)
		seen.bytes.Add(r.ContentLength + int64(answer.Body.Len()))
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		_, _ = answer.Body.WriteTo(w)
	})
	return seen
}

func newIdentity(passphrase string) (ssh.Signer, []byte) {
	key := ed25519.NewKeyFromSeed([]byte(noise(ed25519.SeedSize)))
	block := must(ssh.MarshalPrivateKey(key, ""))
	if passphrase != "" {
		block = must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase)))
	}
	return must(ssh.NewSignerFromKey(key)), pem.EncodeToMemory(block)
}

func (f *fixture) listen() net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	f.t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func knownHost(address string, key ssh.Signer) []byte {
	return []byte(knownhosts.Line([]string{address}, key.PublicKey()) + "\n")
}

// overSSH serves the repository over SSH, with an Ed25519 host key in
// known_hosts and any others left out of it. It returns the address.
func (f *fixture) overSSH(passphrase string, otherHostKeys ...sshd.Signer) string {
	user, identity := newIdentity(passphrase)
	host, _ := newIdentity("")
	server := &sshd.Server{
		HostSigners:      append(otherHostKeys, host),
		PublicKeyHandler: func(_ sshd.Context, key sshd.PublicKey) bool { return sshd.KeysEqual(key, user.PublicKey()) },
		Handler: func(s sshd.Session) {
			cmd := exec.CommandContext(s.Context(), "git", strings.TrimPrefix(s.Command()[0], "git-"), filepath.Base(s.Command()[1]))
			cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = filepath.Dir(f.Bare), []string{"GIT_CONFIG_NOSYSTEM=1"}, s, s.Stderr()
			stdin := must(cmd.StdinPipe())
			go func() { _, _ = io.Copy(stdin, s); _ = stdin.Close() }()
			_ = cmd.Run()
			_ = s.Exit(cmd.ProcessState.ExitCode())
		},
	}
	listener := f.listen()
	go func() { _ = server.Serve(listener) }()
	address := listener.Addr().String()
	f.remote = Remote{URL: "ssh://git@" + address + "/repo.git", Secret: map[string][]byte{
		"identity": identity, "password": []byte(passphrase), "known_hosts": knownHost(address, host),
	}}
	return address
}

func overEachTransport(t *testing.T, test func(*fixture)) {
	t.Parallel()
	for name, connect := range map[string]func(*fixture){
		"http":  func(*fixture) {},
		"ssh":   func(f *fixture) { f.overSSH("") },
		"local": func(f *fixture) { f.remote = Remote{URL: f.Bare, AllowLocal: true} },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, CacheOptions{})
			connect(f)
			test(f)
		})
	}
}

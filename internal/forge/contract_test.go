package forge

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"
	. "github.com/onsi/gomega"
	testclock "k8s.io/utils/clock/testing"

	"github.com/metalsync/metalsync/internal/forge/forgetest"
	"github.com/metalsync/metalsync/internal/giteatest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world is a forge with five pull requests: 1 to 3 target main, of which 3 is
// from a fork; 4 targets another branch, and 5 is closed.
type world struct {
	*forgetest.Front
	config Config
	heads  map[int64]string
	// wrong has the Secret's values that the forge refuses.
	wrong secret
	// stranger comments as another user.
	stranger func(number int64, body string)
	comments func(number int64) []string
	statuses func(hash string) []string
}

var wrongToken = secret{"token": []byte("0123456789abcdef0123456789abcdef01234567")}

func standIn(t *testing.T, forge *forgetest.Forge, kind, path string) *world {
	w := &world{Front: forgetest.Serve(t, forge), heads: map[int64]string{}, wrong: wrongToken, comments: forge.Comments, statuses: forge.Statuses}
	w.config = Config{Kind: kind, URL: w.URL + path, Secret: secret{"token": []byte(forgetest.Token + "\r\n")}, Clock: testclock.NewFakeClock(time.Now())}
	w.stranger = func(number int64, body string) { forge.Comment(number, "guest", body) }
	for i, pull := range []forgetest.Pull{{Target: "main"}, {Target: "main"}, {Target: "main", Fork: true}, {Target: "next"}, {Target: "main", Closed: true}} {
		pull.Head = fmt.Sprintf("%040d", i+1)
		w.heads[forge.Open(pull)] = pull.Head
	}
	return w
}

func TestGitHub(t *testing.T) {
	contract(t, standIn(t, forgetest.GitHub(nil), "github", "/ops/fleet.git"))
}

func TestGitLab(t *testing.T) {
	contract(t, standIn(t, forgetest.GitLab(), "gitlab", "/ops/metal/fleet.git"))
}

func TestGitHubApp(t *testing.T) {
	key, other := must(rsa.GenerateKey(rand.Reader, 2048)), must(rsa.GenerateKey(rand.Reader, 2048))
	encode := func(key *rsa.PrivateKey) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	}
	w := standIn(t, forgetest.GitHub(&key.PublicKey), "github", "/ops/fleet.git")
	w.config.Secret = secret{
		"githubAppID": []byte(forgetest.AppID + "\n"), "githubAppInstallationID": []byte(forgetest.InstallationID), "githubAppPrivateKey": encode(key),
	}
	w.wrong = secret{"githubAppPrivateKey": encode(other)}
	contract(t, w)
}

func TestGitea(t *testing.T) {
	server := giteatest.Start(t)
	repo, guest := server.NewRepo("fleet"), server.NewUser("guest")
	w := &world{
		Front: forgetest.Serve(t, httputil.NewSingleHostReverseProxy(must(url.Parse(server.URL)))),
		heads: map[int64]string{}, wrong: wrongToken, statuses: repo.Statuses,
	}
	w.config = Config{Kind: "gitea", URL: w.URL + "/ops/fleet.git", Secret: secret{"token": []byte(server.Token)}}
	w.stranger = func(number int64, body string) {
		_, _, err := guest.API.CreateIssueComment(server.User, "fleet", number, gitea.CreateIssueCommentOption{Body: body})
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
	}
	w.comments = func(number int64) (bodies []string) {
		for _, c := range repo.Comments(number) {
			bodies = append(bodies, c.Body)
		}
		return bodies
	}
	repo.Push("main", map[string]string{"a": "a"})
	w.heads[1], w.heads[2] = repo.Push("one", map[string]string{"b": "b"}), repo.Push("two", map[string]string{"c": "c"})
	w.heads[3] = guest.Fork(repo).Push("three", map[string]string{"d": "d"})
	repo.Git("push", "origin", "origin/main:refs/heads/next", "HEAD:refs/heads/five")
	for _, branch := range []string{"one", "two", "guest:three"} {
		repo.Open(branch)
	}
	repo.OpenAgainst("next", "one")
	repo.Merge(repo.Open("five"))
	contract(t, w)

	// AGit opens a pull request without a branch, or the right to push one.
	repo.Git("commit", "--allow-empty", "--message", "Propose")
	repo.Git("push", "origin", "HEAD:refs/for/next/topic")
	NewWithT(t).Expect(w.client("a").PullRequests(t.Context(), "next")).To(HaveExactElements(HaveField("Fork", true), HaveField("Fork", false)))
}

// client returns one that remembers nothing, as after a restart.
func (w *world) client(name string) *Client {
	config := w.config
	config.Name = name
	return must(New(config))
}

func contract(t *testing.T, w *world) {
	for name, test := range map[string]func(*testing.T, *WithT, *world){
		"lists open pull requests across pages": listsPullRequests,
		"keeps one comment per name":            keepsOneComment,
		"fits the limits":                       fitsTheLimits,
		"posts a status once":                   postsAStatusOnce,
		"explains refusals":                     explainsRefusals,
	} {
		t.Run(name, func(t *testing.T) { test(t, NewWithT(t), w) })
	}
}

func listsPullRequests(t *testing.T, g *WithT, w *world) {
	client := w.client("fork")
	pulls, err := client.PullRequests(t.Context(), "main")
	pull := func(number int64, fork bool) OmegaMatcher {
		return And(HaveField("Number", number), HaveField("Head.Hash", w.heads[number]), HaveField("Fork", fork))
	}
	g.Expect(pulls, err).To(HaveExactElements(pull(3, true), pull(2, false), pull(1, false)))
	g.Expect(client.SetStatus(t.Context(), pulls[0].Head, Status{true, "fine"})).To(Succeed())
	g.Expect(w.statuses(w.heads[3])).To(ConsistOf("fork: success: fine"))
}

func keepsOneComment(t *testing.T, g *WithT, w *world) {
	const copied = "<!-- metalsync plan: a/fleet -->\n\nNo changes"
	for range 3 {
		w.stranger(1, copied)
	}
	client := w.client("a/fleet")
	g.Expect(client.SetComment(t.Context(), 1, "not wanted", false)).To(Succeed())
	g.Expect(w.comments(1)).To(HaveLen(3))

	g.Expect(w.client("a/fleet-2").SetComment(t.Context(), 1, "quoting "+copied, true)).To(Succeed())
	g.Expect(client.SetComment(t.Context(), 1, "first", true)).To(Succeed())
	g.Expect(w.client("a/fleet").SetComment(t.Context(), 1, "second\r\nline\n\n", false)).To(Succeed())
	g.Expect(w.comments(1)).To(HaveExactElements(copied, copied, copied, HaveSuffix("quoting "+copied), "<!-- metalsync plan: a/fleet -->\n\nsecond\nline"))

	writes := w.Writes.Load()
	g.Expect(client.SetComment(t.Context(), 1, "second\r\nline\n\n", true)).To(Succeed())
	g.Expect(w.Writes.Load()).To(Equal(writes))
}

func fitsTheLimits(t *testing.T, g *WithT, w *world) {
	client := w.client("limits")
	full := strings.Repeat("x", client.CommentLimit())
	g.Expect(client.SetComment(t.Context(), 2, full, true)).To(Succeed())
	g.Expect(client.SetComment(t.Context(), 2, full+"x", true)).To(MatchError(ContainSubstring("the limit is")))
	g.Expect(w.comments(2)).To(ConsistOf(HaveSuffix(full)))

	long := Status{true, "Held 🔥\nat https://user:hunter2@images.example/a " + strings.Repeat("é", 300)}
	for range 2 {
		g.Expect(client.SetStatus(t.Context(), Commit{Hash: w.heads[2]}, long)).To(Succeed())
	}
	g.Expect(w.statuses(w.heads[2])).To(ConsistOf(MatchRegexp(`^limits: success: Held at https://\*\*\*@images.example/a é+…$`)))
}

func postsAStatusOnce(t *testing.T, g *WithT, w *world) {
	set := func(name string, status Status) {
		for range 2 {
			g.Expect(w.client(name).SetStatus(t.Context(), Commit{Hash: w.heads[1]}, status)).To(Succeed())
		}
	}
	set("a", Status{true, "fine"})
	set("b", Status{true, "fine"})
	for _, status := range []Status{{false, "one"}, {false, "two"}, {true, "two"}, {false, "one"}} {
		set("ours", status)
	}
	set("a", Status{true, "fine"})
	failed := func(description string) OmegaMatcher { return MatchRegexp("^ours: fail(ure|ed): " + description + "$") }
	g.Expect(w.statuses(w.heads[1])).To(HaveExactElements(
		"a: success: fine", "b: success: fine", failed("one"), failed("two"), "ours: success: two", failed("one")))
}

func explainsRefusals(t *testing.T, g *WithT, w *world) {
	config := w.config
	config.Secret = maps.Clone(config.Secret)
	maps.Copy(config.Secret, w.wrong)
	err := must(New(config)).SetComment(t.Context(), 1, "text", true)
	g.Expect(err).To(MatchError(ErrAuth))
	g.Expect(err.Error()).To(And(ContainSubstring("HTTP 401"), Not(ContainSubstring(string(wrongToken["token"])))))

	config = w.config
	config.Project = "ops/absent"
	g.Expect(must(New(config)).PullRequests(t.Context(), "main")).Error().To(MatchError(And(ContainSubstring("HTTP 404"), ContainSubstring("forge.project"))))
}

package gitsync

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
)

func TestFetchSelects(t *testing.T) {
	overEachTransport(t, func(f *fixture) {
		f.Expect(f.fetchError(Ref{})).To(And(MatchError(ErrRefNotFound), MatchError(ContainSubstring("empty"))))
		buried, tagged := f.Push(files{"a": "1"}), f.Push(files{"a": "2"})
		f.Git("tag", "light")
		f.Git("tag", "-m", "Release", "v1")
		f.Git("push", "--tags", "origin", "HEAD:refs/heads/x/y")
		tip := f.Push(files{"a": "3"})
		for ref, revision := range map[Ref]string{
			{}:                          "main@sha1:" + tip,
			{Branch: "x/y"}:             "x/y@sha1:" + tagged,
			{Tag: "light"}:              "light@sha1:" + tagged,
			{Tag: "v1", Branch: "main"}: "v1@sha1:" + tagged,
			{Commit: strings.ToUpper(buried), Tag: "v1"}: "sha1:" + buried,
			{Commit: tip}: "sha1:" + tip,
		} {
			f.Expect(f.fetch(ref).Revision).To(Equal(revision))
		}
		f.Expect(f.fetch(Ref{}).Branch).To(Equal("main"))
		absent := Ref{Commit: strings.Repeat("1", 40)}
		for _, ref := range []Ref{{Branch: "none"}, {Tag: "none"}, absent, {Commit: f.Git("rev-parse", "HEAD^{tree}")}} {
			f.Expect(f.fetchError(ref)).To(MatchError(ErrRefNotFound))
		}
		for _, ref := range []Ref{{Branch: "a..b"}, {Branch: "refs/heads/main"}, {Commit: tip[:7]}} {
			f.Expect(f.fetchError(ref)).To(MatchError(ErrInvalid))
		}
		f.Git("-C", f.Bare, "config", "uploadpack.allowReachableSHA1InWant", "true")
		f.cache = must(NewCache(f.t.TempDir(), CacheOptions{}))
		f.Expect(f.open(Ref{Commit: buried}).Tree().ReadFile("a")).To(BeEquivalentTo("1"))
		f.Expect(f.fetchError(absent)).To(MatchError(ErrRefNotFound))
	})
}

func TestFetchTellsRewindsFromAdvances(t *testing.T) {
	overEachTransport(t, func(f *fixture) {
		first, edge := f.Push(files{"a": "1"}), f.Push(files{"a": "2"})
		f.fetch(mainRef)
		f.Push(files{"a": "3"})
		tip := f.Push(files{"a": "4"})
		held := f.open(mainRef)
		f.Expect(held.Rewound).To(BeFalse())
		for _, step := range []struct {
			hash, content string
			rewound       bool
		}{{first, "1", true}, {tip, "4", false}, {edge, "2", true}, {edge, "2", false}} {
			f.Git("push", "--force", "origin", step.hash+":refs/heads/main")
			commit := f.open(mainRef)
			f.Expect(commit.Rewound).To(Equal(step.rewound), step.content)
			f.Expect(commit.Tree().ReadFile("a")).To(BeEquivalentTo(step.content))
		}
		f.Git("commit", "--amend", "-m", "Rewrite")
		f.Git("push", "--force", "origin", "HEAD:refs/heads/main", edge+":refs/heads/old")
		f.Expect(f.fetch(mainRef).Rewound).To(BeFalse(), "the amended commit still descends from the tip")
		f.Git("commit", "--amend", "-m", "Rewrite again")
		f.Git("push", "--force", "origin", "HEAD:refs/heads/main")
		f.Git("-C", f.Bare, "gc", "--prune=now")
		f.Expect(f.fetch(mainRef).Rewound).To(BeTrue())
		f.Expect(held.Tree().ReadFile("a")).To(BeEquivalentTo("4"))
	})
}

func TestFetchCostFollowsTheChange(t *testing.T) {
	f := setUp(t, CacheOptions{})
	seen := f.meter()
	f.Push(files{"history": noise(500_000)})
	f.Push(files{"large": noise(100_000)}, "history")
	f.fetch(mainRef)
	f.Expect(seen.bytes.Swap(0)).To(BeNumerically("<", 110_000))
	f.restart()
	seen.requests.Store(0)
	f.fetch(mainRef)
	f.Expect(seen.requests.Load()).To(BeEquivalentTo(1))
	f.Push(files{"a": "1"})
	tip := f.Push(files{"a": "2"})
	f.Expect(f.fetch(mainRef).Hash).To(Equal(tip))
	f.Expect(seen.bytes.Load()).To(BeNumerically("<", 5_000))
	f.Expect(f.Git("--git-dir", f.cached("*")[0], "rev-list", "--count", "HEAD")).To(Equal("3"))
}

func TestSearchForAPinnedCommitCarriesOn(t *testing.T) {
	overEachTransport(t, func(f *fixture) {
		f.Push(files{"a": "1"})
		f.Git("tag", "-m", "Release", "v1")
		f.Git("push", "--tags")
		f.Git("commit", "--allow-empty", "-m", "Not pushed yet")
		pinned := Ref{Commit: f.Git("rev-parse", "HEAD")}
		for _, ref := range []Ref{pinned, pinned, {Commit: strings.Repeat("0", 40)}, {Commit: strings.Repeat("0", 40)}} {
			f.Expect(f.fetchError(ref)).To(MatchError(ErrRefNotFound))
		}
		searched := f.cached("*")
		f.Push(files{"a": "2"})
		f.Expect(f.open(pinned).Tree().ReadFile("a")).To(BeEquivalentTo("1"))
		f.Expect(f.cached("*")).To(Equal(searched))
	})
}

func TestRetriesDoNotRepeatADownload(t *testing.T) {
	f := setUp(t, CacheOptions{})
	seen := f.meter()
	f.Push(files{"large": noise(500_000)})
	absent := Ref{Commit: strings.Repeat("1", 40)}
	f.Expect(f.fetchError(absent)).To(MatchError(ErrRefNotFound))
	f.Expect(seen.bytes.Swap(0)).To(BeNumerically(">", 500_000))
	seen.requests.Store(0)
	f.Expect(f.fetchError(absent)).To(MatchError(ErrRefNotFound))
	f.Expect(seen.requests.Load()).To(BeEquivalentTo(1))
	f.Push(files{"a": "1"})
	f.Expect(f.fetchError(absent)).To(MatchError(ErrRefNotFound))
	f.Expect(seen.bytes.Load()).To(BeNumerically("<", 5_000))

	f.cache = must(NewCache(t.TempDir(), CacheOptions{MaxRepositorySize: 100_000}))
	for _, ref := range []Ref{absent, mainRef} {
		f.Expect(f.fetchError(ref)).To(MatchError(ErrTooLarge))
		seen.requests.Store(0)
		f.Expect(f.fetchError(ref)).To(MatchError(ErrTooLarge))
		f.Expect(seen.requests.Load()).To(BeEquivalentTo(1))
	}
	tip := f.Push(nil, "large")
	f.Expect(f.fetch(mainRef).Hash).To(Equal(tip))
}

func TestFetchFromServerThatNeedsMultiACK(t *testing.T) {
	for _, extends := range []bool{true, false} {
		f := setUp(t, CacheOptions{})
		f.serve(func(w http.ResponseWriter, r *http.Request) {
			body := must(io.ReadAll(r.Body))
			if len(body) > 0 && !bytes.Contains(body, []byte("multi_ack")) || !extends && bytes.Contains(body, []byte("have ")) {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			f.ServeHTTP(w, r)
		})
		for _, content := range []string{"1", "2"} {
			f.Push(files{"a": content})
			f.Expect(f.open(mainRef).Tree().ReadFile("a")).To(BeEquivalentTo(content))
		}
	}
}

func TestLimits(t *testing.T) {
	f := setUp(t, CacheOptions{MaxRepositorySize: 100_000, MaxFileSize: 1000})
	for range 3 {
		f.Push(files{"a": noise(60_000)})
		commit := f.open(mainRef)
		f.Expect(commit.Tree().ReadFile("a")).Error().To(MatchError(ErrTooLarge))
		f.Expect(commit.Close()).To(Succeed())
	}
	for _, content := range []string{noise(60_000), strings.Repeat("0", 200_000)} {
		f.Push(files{"b": content})
		f.Expect(f.fetchError(mainRef)).To(MatchError(ErrTooLarge))
		f.Expect(f.cached("*")).To(HaveLen(1))
	}
	f.Expect(f.update(write("a", noise(1001)))).Error().To(MatchError(ErrTooLarge))

	f.Push(files{"a": "1"}, "b")
	for range 21 {
		tree := f.Git("write-tree")
		f.Git("read-tree", "--empty")
		f.Git("read-tree", "--prefix=d/d/d/d/d/d/d/d/d/d/d/d/d", tree)
	}
	f.Git("commit", "-m", "Nest")
	f.Git("push", "origin", "main")
	f.Expect(f.fetchError(mainRef)).To(And(MatchError(ErrTooLarge), MatchError(ContainSubstring("nested"))))
}

func TestTreeThatMultipliesIsRefused(t *testing.T) {
	f := setUp(t, CacheOptions{})
	f.Push(files{"a": "1"})
	tree, file := f.Git("write-tree"), filepath.Join(t.TempDir(), "tree")
	for range 20 {
		id := must(hex.DecodeString(tree))
		f.Expect(os.WriteFile(file, fmt.Appendf(nil, "40000 a\x00%s40000 b\x00%[1]s", id), 0o600)).To(Succeed())
		tree = f.Git("hash-object", "-w", "-t", "tree", file)
	}
	f.Git("push", "origin", f.Git("commit-tree", "-m", "Multiply", tree)+":refs/heads/wide")
	f.Expect(f.fetchError(Ref{Branch: "wide"})).To(And(MatchError(ErrTooLarge), MatchError(ContainSubstring("files and folders"))))
}

func TestFetchClonesAfreshWhenExtendingTimesOut(t *testing.T) {
	t.Parallel()
	f := setUp(t, CacheOptions{Timeout: 5 * time.Second})
	f.serve(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if bytes.Contains(body, []byte("have ")) {
			<-r.Context().Done()
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		f.ServeHTTP(w, r)
	})
	for range 2 {
		tip := f.Push(nil)
		f.Expect(f.fetch(mainRef).Hash).To(Equal(tip))
	}
}

func TestEvictionSparesOpenCommits(t *testing.T) {
	f := setUp(t, CacheOptions{MaxSize: 150_000})
	content := noise(100_000)
	f.Push(files{"a": content})
	f.Git("push", "origin", "HEAD:refs/heads/b", "HEAD:refs/heads/c")
	held := f.open(mainRef)
	f.fetch(Ref{Branch: "b"})
	f.open(Ref{Branch: "c"})
	f.Expect(f.cached("*")).To(HaveLen(2))
	f.Expect(held.Tree().ReadFile("a")).To(BeEquivalentTo(content))
	f.Expect(held.Close()).To(Succeed())
	f.Expect(f.cached("*")).To(HaveLen(1))
	f.Expect(held.Tree().ReadFile("a")).Error().To(MatchError(os.ErrClosed))
}

func TestCacheHeals(t *testing.T) {
	t.Parallel()
	f := setUp(t, CacheOptions{})
	content := noise(10_000)
	f.Push(files{"a": content})
	flip := func(path string) error {
		data := must(os.ReadFile(path))
		data[len(data)/2] ^= 0xff
		_ = os.Remove(path)
		return os.WriteFile(path, data, 0o600)
	}
	for _, damage := range []struct {
		pattern string
		do      func(string) error
		restart bool
	}{
		{"*/objects/pack/*.pack", flip, true}, {"*/objects/pack/*.idx", flip, true}, {"*/HEAD", flip, true},
		{"*/objects/pack/*.pack", os.Remove, true}, {"*/objects/pack/*.pack", os.Remove, false}, {".", os.RemoveAll, false},
	} {
		f.fetch(mainRef)
		f.Expect(damage.do(f.cached(damage.pattern)[0])).To(Succeed())
		if damage.restart {
			f.restart()
		}
		commit := f.open(mainRef)
		f.Expect(commit.Tree().ReadFile("a")).To(BeEquivalentTo(content), damage.pattern)
		f.Expect(commit.Close()).To(Succeed())
		f.Expect(f.cached("*")).To(HaveLen(1))
	}
}

func TestConcurrentFetchesAndReads(t *testing.T) {
	t.Parallel()
	f := setUp(t, CacheOptions{MaxSize: 1, MaxConcurrentFetches: 1})
	f.Push(files{"a": "steady"})
	var readers errgroup.Group
	for i := range 4 {
		readers.Go(func() error {
			for range 5 {
				commit, err := f.cache.Fetch(t.Context(), f.remote, []Ref{{}, mainRef}[i%2])
				if err != nil {
					return err
				}
				content, err := commit.Tree().ReadFile("a")
				if _ = commit.Close(); string(content) != "steady" {
					return fmt.Errorf("read %q: %w", content, err)
				}
			}
			return nil
		})
	}
	for i := range 4 {
		f.Push(files{"b": fmt.Sprint(i)})
	}
	f.Expect(readers.Wait()).To(Succeed())
	f.Expect(f.cached("*")).To(BeEmpty())
}

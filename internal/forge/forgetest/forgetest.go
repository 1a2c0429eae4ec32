// Package forgetest stands in for GitHub and GitLab, which cannot run in a
// test. It follows their REST documentation, and uses neither SDK's types.
package forgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// The one repository's credentials.
const (
	// Token signs in as User.
	Token = "stand-in-access-token"
	User  = "sync-bot"
)

// maxPage is 100 on the real forges. Short pages let a test cross one with a few items.
const maxPage = 2

// Pull is a pull request.
type Pull struct {
	Head, Target string
	Fork, Closed bool
}

type comment struct {
	id, number   int64
	author, body string
}

type status struct {
	id                             int64
	hash, name, state, description string
}

// Forge is an HTTP API with one repository.
type Forge struct {
	handler http.HandlerFunc

	mu       sync.Mutex
	pulls    []Pull
	comments []*comment
	statuses []*status
}

func (f *Forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handler(w, r)
}

// Open adds a pull request and returns its number.
func (f *Forge) Open(pull Pull) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pulls = append(f.pulls, pull)
	return int64(len(f.pulls))
}

// Set replaces a pull request, and keeps its comments.
func (f *Forge) Set(number int64, pull Pull) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pulls[number-1] = pull
}

// Comment adds a comment by any author.
func (f *Forge) Comment(number int64, author, body string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.addComment(number, author, body)
}

// Comments returns the bodies of a pull request's comments, oldest first.
func (f *Forge) Comments(number int64) (bodies []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.commentsOn(number) {
		bodies = append(bodies, c.body)
	}
	return bodies
}

// Statuses returns every status ever posted on a commit, oldest first, each as "name: state: description".
func (f *Forge) Statuses(hash string) (lines []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.statuses {
		if s.hash == hash {
			lines = append(lines, s.name+": "+s.state+": "+s.description)
		}
	}
	return lines
}

func (f *Forge) addComment(number int64, author, body string) int64 {
	id := int64(len(f.comments) + 1)
	f.comments = append(f.comments, &comment{id, number, author, body})
	return id
}

func (f *Forge) commentsOn(number int64) []*comment {
	return slices.DeleteFunc(slices.Clone(f.comments), func(c *comment) bool { return c.number != number })
}

func (f *Forge) addStatus(hash, name, state, description string) {
	f.statuses = append(f.statuses, &status{int64(len(f.statuses) + 1), hash, name, state, description})
}

// latest returns the last status of each name on a commit.
func (f *Forge) latest(hash string) (statuses []*status) {
	for _, s := range f.statuses {
		if s.hash == hash {
			statuses = append(slices.DeleteFunc(statuses, func(old *status) bool { return old.name == s.name }), s)
		}
	}
	return statuses
}

type object = map[string]any

// fields are those of any request's body.
type fields struct{ Body, State, Context, Name, Description string }

func decode(r *http.Request) (f fields) {
	_ = json.NewDecoder(r.Body).Decode(&f) // Empty fields are refused.
	return f
}

func pathNumber(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.PathValue(name), 10, 64)
	return n
}

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, code int, message any) { reply(w, code, object{"message": message}) }

// page returns the page that r asks for, and announces the next in both forges' headers.
func page(w http.ResponseWriter, r *http.Request, all []object) []object {
	query := r.URL.Query()
	n, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	if n*maxPage < len(all) {
		query.Set("page", strconv.Itoa(n+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.EscapedPath(), query.Encode()))
		w.Header().Set("X-Next-Page", query.Get("page"))
	}
	return append([]object{}, all[min((n-1)*maxPage, len(all)):min(n*maxPage, len(all))]...)
}

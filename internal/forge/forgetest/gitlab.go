package forgetest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

type gitLab struct{ *Forge }

// GitLab stands in for GitLab, with the project ops/metal/fleet. Forks are project 2.
func GitLab() *Forge {
	g, mux := gitLab{&Forge{}}, http.NewServeMux()
	const project = " /api/v4/projects/ops%2Fmetal%2Ffleet"
	const notes = project + "/merge_requests/{number}/notes"
	mux.HandleFunc("GET /api/v4/user", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, object{"username": User}) })
	mux.HandleFunc("GET"+project+"/merge_requests", g.listMergeRequests)
	mux.HandleFunc("GET"+notes, g.listNotes)
	mux.HandleFunc("POST"+notes, g.writeNote)
	mux.HandleFunc("PUT"+notes+"/{id}", g.writeNote)
	mux.HandleFunc("GET /api/v4/projects/{project}/repository/commits/{hash}/statuses", g.inProject(g.listStatuses))
	mux.HandleFunc("POST /api/v4/projects/{project}/statuses/{hash}", g.inProject(g.postStatus))
	g.handler = func(w http.ResponseWriter, r *http.Request) {
		if cmp.Or(r.Header.Get("Private-Token"), credential(r)) != Token {
			refuse(w, http.StatusUnauthorized, "401 Unauthorized")
			return
		}
		mux.ServeHTTP(w, r)
	}
	return g.Forge
}

// inProject refuses a commit that is on no branch of the project, as a fork's is.
func (g gitLab) inProject(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		holder := "ops/metal/fleet"
		if slices.ContainsFunc(g.pulls, func(p Pull) bool { return p.Fork && p.Head == r.PathValue("hash") }) {
			holder = "2"
		}
		if r.PathValue("project") != holder {
			refuse(w, http.StatusNotFound, "404 References for commit Not Found")
			return
		}
		next(w, r)
	}
}

func (g gitLab) listMergeRequests(w http.ResponseWriter, r *http.Request) {
	var all []object
	for i, p := range slices.Backward(g.pulls) {
		if target := r.FormValue("target_branch"); target != "" && target != p.Target || p.Closed && r.FormValue("state") == "opened" {
			continue
		}
		request := object{"id": 1000 + i, "iid": i + 1, "sha": p.Head, "source_project_id": 1, "target_project_id": 1}
		if p.Fork {
			request["source_project_id"] = 2
		}
		all = append(all, request)
	}
	reply(w, http.StatusOK, page(w, r, all))
}

func (g gitLab) listNotes(w http.ResponseWriter, r *http.Request) {
	var all []object
	for _, c := range g.commentsOn(pathNumber(r, "number")) {
		all = append(all, object{"id": c.id, "body": c.body, "author": object{"username": c.author}})
	}
	if r.FormValue("sort") != "asc" {
		slices.Reverse(all)
	}
	reply(w, http.StatusOK, page(w, r, all))
}

func (g gitLab) writeNote(w http.ResponseWriter, r *http.Request) {
	switch body, id := strings.TrimSpace(decode(r).Body), pathNumber(r, "id"); {
	case body == "" || utf8.RuneCountInString(body) > 1_000_000:
		refuse(w, http.StatusBadRequest, "400 Bad request - Note")
	case id == 0:
		reply(w, http.StatusCreated, object{"id": g.addComment(pathNumber(r, "number"), User, body)})
	default:
		g.comments[id-1].body = body
		reply(w, http.StatusOK, object{"id": id})
	}
}

func (g gitLab) listStatuses(w http.ResponseWriter, r *http.Request) {
	var all []object
	for _, s := range g.latest(r.PathValue("hash")) {
		all = append(all, object{"id": s.id, "name": s.name, "status": s.state, "description": s.description})
	}
	reply(w, http.StatusOK, page(w, r, all))
}

// postStatus starts a new job after a finished one, but an unfinished job cannot enter its own state again.
func (g gitLab) postStatus(w http.ResponseWriter, r *http.Request) {
	f, hash := decode(r), r.PathValue("hash")
	repeated := slices.ContainsFunc(g.latest(hash), func(s *status) bool { return s.name == f.Name && s.state == f.State })
	switch {
	case !slices.Contains([]string{"pending", "running", "success", "failed", "canceled"}, f.State):
		reply(w, http.StatusBadRequest, object{"error": "state does not have a valid value"})
	case utf8.RuneCountInString(f.Description) > 255:
		refuse(w, http.StatusBadRequest, object{"description": []string{"is too long (maximum is 255 characters)"}})
	case repeated && (f.State == "pending" || f.State == "running"):
		refuse(w, http.StatusBadRequest, "Cannot transition status from :"+f.State)
	default:
		g.addStatus(hash, f.Name, f.State, f.Description)
		reply(w, http.StatusCreated, object{"status": f.State})
	}
}

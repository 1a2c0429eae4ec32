package forgetest

import (
	"crypto/rsa"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/golang-jwt/jwt/v4"
)

// The GitHub App that is installed on the repository.
const (
	AppID          = "11"
	InstallationID = "22"

	appSlug           = "fleet-sync"
	installationToken = "stand-in-installation-token"
)

type gitHub struct {
	*Forge
	appKey *rsa.PublicKey
	// caller is the author of the request being served.
	caller string
}

// GitHub stands in for GitHub Enterprise Server, with the repository ops/fleet.
// An App signs in with appKey, which may be nil.
func GitHub(appKey *rsa.PublicKey) *Forge {
	g, mux := &gitHub{Forge: &Forge{}, appKey: appKey}, http.NewServeMux()
	const repo = " /api/v3/repos/ops/fleet"
	mux.HandleFunc("GET /api/v3/app", g.asApp(http.StatusOK, object{"slug": appSlug}))
	mux.HandleFunc("POST /api/v3/app/installations/"+InstallationID+"/access_tokens",
		g.asApp(http.StatusCreated, object{"token": installationToken, "expires_at": time.Now().Add(time.Hour)}))
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /api/v3/user":                          g.user,
		"GET" + repo + "/pulls":                     g.listPulls,
		"GET" + repo + "/issues/{number}/comments":  g.listComments,
		"POST" + repo + "/issues/{number}/comments": g.writeComment,
		"PATCH" + repo + "/issues/comments/{id}":    g.writeComment,
		"GET" + repo + "/commits/{hash}/status":     g.combinedStatus,
		"POST" + repo + "/statuses/{hash}":          g.postStatus,
	} {
		mux.HandleFunc(pattern, g.signedIn(handler))
	}
	g.handler = mux.ServeHTTP
	return g.Forge
}

func credential(r *http.Request) string {
	_, value, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return value
}

func (g *gitHub) signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if g.caller = map[string]string{Token: User, installationToken: appSlug + "[bot]"}[credential(r)]; g.caller == "" {
			refuse(w, http.StatusUnauthorized, "Bad credentials")
			return
		}
		next(w, r)
	}
}

func (g *gitHub) asApp(code int, answer object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var claims jwt.RegisteredClaims
		_, err := jwt.ParseWithClaims(credential(r), &claims, func(*jwt.Token) (any, error) { return g.appKey, nil })
		if err != nil || claims.Issuer != AppID {
			refuse(w, http.StatusUnauthorized, "A JSON web token could not be decoded")
			return
		}
		reply(w, code, answer)
	}
}

func (g *gitHub) user(w http.ResponseWriter, _ *http.Request) {
	if g.caller != User {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	reply(w, http.StatusOK, object{"login": User})
}

func (g *gitHub) listPulls(w http.ResponseWriter, r *http.Request) {
	var all []object
	for i, p := range slices.Backward(g.pulls) {
		if base := r.FormValue("base"); base != "" && base != p.Target || p.Closed && r.FormValue("state") != "all" {
			continue
		}
		head := object{"sha": p.Head, "repo": object{"id": 1}}
		if p.Fork {
			head["repo"] = object{"id": 2}
		}
		all = append(all, object{"number": i + 1, "head": head, "base": object{"ref": p.Target, "repo": object{"id": 1}}})
	}
	reply(w, http.StatusOK, page(w, r, all))
}

func (g *gitHub) listComments(w http.ResponseWriter, r *http.Request) {
	var all []object
	for _, c := range g.commentsOn(pathNumber(r, "number")) {
		all = append(all, object{"id": c.id, "body": c.body, "user": object{"login": c.author}})
	}
	reply(w, http.StatusOK, page(w, r, all))
}

// writeComment lets the caller edit anyone's comment, as write access does.
func (g *gitHub) writeComment(w http.ResponseWriter, r *http.Request) {
	switch body, id := decode(r).Body, pathNumber(r, "id"); {
	case body == "" || utf8.RuneCountInString(body) > 65_536:
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
	case id == 0:
		reply(w, http.StatusCreated, object{"id": g.addComment(pathNumber(r, "number"), g.caller, body)})
	default:
		g.comments[id-1].body = body
		reply(w, http.StatusOK, object{"id": id})
	}
}

func (g *gitHub) combinedStatus(w http.ResponseWriter, r *http.Request) {
	var all []object
	for _, s := range g.latest(r.PathValue("hash")) {
		all = append(all, object{"id": s.id, "context": s.name, "state": s.state, "description": s.description})
	}
	reply(w, http.StatusOK, object{"total_count": len(all), "statuses": page(w, r, all)})
}

func (g *gitHub) postStatus(w http.ResponseWriter, r *http.Request) {
	f := decode(r)
	if !slices.Contains([]string{"error", "failure", "pending", "success"}, f.State) ||
		utf8.RuneCountInString(f.Description) > 140 || strings.ContainsFunc(f.Description, func(r rune) bool { return utf8.RuneLen(r) == 4 }) {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return
	}
	g.addStatus(r.PathValue("hash"), f.Context, f.State, f.Description)
	reply(w, http.StatusCreated, object{"state": f.State})
}

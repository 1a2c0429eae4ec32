package forge

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestLocate(t *testing.T) {
	for _, c := range []struct{ kind, url, apiURL, project, wantAPI, wantProject string }{
		{"github", "https://GitHub.com/ops/fleet.git/", "", "", "https://api.github.com", "ops/fleet"},
		{"github", "git@github.com:ops/fleet.git", "", "", "https://api.github.com", "ops/fleet"},
		{"github", "ssh://git@ssh.github.com:443/ops/fleet", "", "", "https://api.github.com", "ops/fleet"},
		{"github", "acme@acme.ghe.com:ops/fleet.git", "", "", "https://api.acme.ghe.com", "ops/fleet"},
		{"github", "https://token@git.example:8443/ops/fleet", "", "", "https://git.example:8443/api/v3", "ops/fleet"},
		{"github", "git@mirror:ops/fleet", "https://api.github.com/", "", "https://api.github.com", "ops/fleet"},
		{"github", "git@mirror:ops/fleet", "https://github.com", "", "https://api.github.com", "ops/fleet"},
		{"github", "git@mirror:ops/fleet", "https://git.example", "", "https://git.example/api/v3", "ops/fleet"},
		{"github", "git@mirror:ops/fleet", "https://git.example/api/v3", "", "https://git.example/api/v3", "ops/fleet"},
		{"gitlab", "https://gitlab.com/ops/metal/fleet.git", "", "", "https://gitlab.com/api/v4", "ops/metal/fleet"},
		{"gitlab", "git@git.example:42/metal/fleet.git", "", "", "https://git.example/api/v4", "42/metal/fleet"},
		{"gitlab", "ssh://git@altssh.gitlab.com:443/ops/fleet", "", "", "https://gitlab.com/api/v4", "ops/fleet"},
		{"gitlab", "https://git.example/lab/ops/fleet", "https://git.example/lab", "", "https://git.example/lab/api/v4", "ops/fleet"},
		{"gitlab", "https://git.example/lab/ops/fleet", "https://git.example/api/v4", "", "https://git.example/api/v4", "lab/ops/fleet"},
		{"gitlab", "git@git.example:lab/fleet", "https://git.example/lab/api/v4/", "", "https://git.example/lab/api/v4", "lab/fleet"},
		{"gitea", "http://[::1]:3000/code/ops/fleet.git", "", "", "http://[::1]:3000/code", "ops/fleet"},
		{"forgejo", "ssh://git@git.example:2222/ops/fleet.git", "", "", "https://git.example", "ops/fleet"},
		{"gitea", "/srv/fleet.git", "http://git.example/api/v1", "/ops/fleet.git", "http://git.example", "ops/fleet"},
	} {
		NewWithT(t).Expect(locate(Config{Kind: c.kind, URL: c.url, APIURL: c.apiURL, Project: c.project})).
			To(Equal(location{c.wantAPI, c.wantProject}), "%+v", c)
	}
}

func TestBadSettings(t *testing.T) {
	const url, hidden = "https://git.example/ops/fleet", "hunter2"
	for _, c := range []struct {
		config  Config
		kind    error
		message string
	}{
		{Config{Kind: "svn", URL: url}, ErrInvalid, "not github"},
		{Config{Kind: "gitea", URL: "/srv/fleet.git"}, ErrInvalid, "set forge.apiURL and forge.project"},
		{Config{Kind: "gitea", URL: "https://git.example/fleet"}, ErrInvalid, "set forge.project"},
		{Config{Kind: "github", URL: url, Project: "a/b/c"}, ErrInvalid, "owner/name"},
		{Config{Kind: "gitlab", URL: url, Project: url}, ErrInvalid, "owner/name"},
		{Config{Kind: "gitea", URL: url, APIURL: "git.example"}, ErrInvalid, "https://host/path"},
		{Config{Kind: "gitea", URL: url, APIURL: "https://u:" + hidden + "@git.example"}, ErrInvalid, "no credentials"},
		{Config{Kind: "gitlab", URL: url}, ErrAuth, "the key token"},
		{Config{Kind: "github", URL: url, Secret: secret{"token": []byte(hidden + "\nmore")}}, ErrAuth, "nothing else"},
		{Config{Kind: "gitea", URL: url, Secret: secret{"identity": []byte("key"), "password": []byte(hidden)}}, ErrAuth, "the key token"},
		{Config{Kind: "github", URL: url, Secret: secret{"githubAppPrivateKey": []byte(hidden)}}, ErrAuth, "githubAppID"},
		{Config{Kind: "gitea", URL: url, Secret: secret{"ca.crt": []byte(hidden)}}, ErrAuth, "PEM"},
	} {
		NewWithT(t).Expect(New(c.config)).Error().To(And(
			MatchError(c.kind), MatchError(ContainSubstring(c.message)), Not(MatchError(ContainSubstring(hidden)))))
	}
}

package v1alpha1

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/metalsync/metalsync/api/internal/faults"
)

var (
	githubName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
	// scpAddress is [user@]host:path. A host of one letter would be a Windows drive.
	scpAddress = regexp.MustCompile(`^([^@:/\s]+@)?([A-Za-z0-9_][\w.-]+|\[[0-9A-Fa-f:.]+\]):[^-:@\s][^@\s]*$`)
)

// Validate returns every fault of a defaulted FluxConfig.
func (f *FluxConfig) Validate() field.ErrorList {
	var found faults.List
	git, github := f.Spec.Git, f.Spec.Github
	found.If(git == nil && github == nil, "spec", "names no repository; give git or github")
	found.If(git != nil && github != nil, "spec.github", "is set as well as git; keep one of them")
	if git != nil {
		badGitURL(&found, "spec.git.repositoryUrl", git.RepositoryURL)
		found.OneOf("spec.git.sshKeyAlgorithm", git.SSHKeyAlgorithm, "rsa", "ecdsa", "ed25519")
	}
	if github != nil {
		badGitHubRepository(&found, "spec.github", github.Owner, github.Repository)
	}
	badCheckout(&found, "spec", f.Spec.Branch, f.Spec.ClusterConfigPath)
	found.DNSLabel("spec.systemNamespace", f.Spec.SystemNamespace)
	return found.Errors()
}

// ValidateUpdate refuses every change, so that a commit cannot cut the route to its own repair.
func (f *FluxConfig) ValidateUpdate(old *FluxConfig) field.ErrorList {
	var found faults.List
	found.Frozen("spec.git", old.Spec.Git, f.Spec.Git)
	found.Frozen("spec.github", old.Spec.Github, f.Spec.Github)
	found.Frozen("spec.branch", old.Spec.Branch, f.Spec.Branch)
	found.Frozen("spec.clusterConfigPath", old.Spec.ClusterConfigPath, f.Spec.ClusterConfigPath)
	found.Frozen("spec.systemNamespace", old.Spec.SystemNamespace, f.Spec.SystemNamespace)
	return found.Errors()
}

// Validate returns every fault of a defaulted GitOpsConfig.
func (g *GitOpsConfig) Validate() field.ErrorList {
	const at = "spec.flux.github"
	var f faults.List
	github := g.Spec.Flux.Github
	badGitHubRepository(&f, at, github.Owner, github.Repository)
	badCheckout(&f, at, github.Branch, github.ClusterConfigPath)
	f.DNSLabel(at+".fluxSystemNamespace", github.FluxSystemNamespace)
	return f.Errors()
}

// ValidateUpdate refuses every change, as a FluxConfig does.
func (g *GitOpsConfig) ValidateUpdate(old *GitOpsConfig) field.ErrorList {
	var f faults.List
	f.Frozen("spec.flux.github", old.Spec.Flux.Github, g.Spec.Flux.Github)
	return f.Errors()
}

func badGitHubRepository(f *faults.List, at, owner, repository string) {
	isName := func(name string) bool { return githubName.MatchString(name) && name != "." && name != ".." }
	f.Want(isName(owner), at+".owner", owner, "give the name of a GitHub user or organisation")
	f.Want(isName(repository), at+".repository", repository, "give the repository's name alone, in letters, digits and - _ .")
}

func badCheckout(f *faults.List, at, branch, folder string) {
	f.Want(!strings.HasPrefix(branch, "refs/") && plumbing.NewBranchReferenceName(branch).Validate() == nil,
		at+".branch", branch, "give a name as git branch lists it")
	f.Want(!strings.HasPrefix(path.Clean(folder)+"/", "../"), at+".clusterConfigPath", folder, "give a folder inside the repository")
}

// badGitURL never quotes the URL, which may hold a password.
func badGitURL(f *faults.List, at, address string) {
	const remedy = "write https://host/path, ssh://user@host/path or user@host:path"
	if !f.Need(at, address, remedy) || !strings.Contains(address, "://") && scpAddress.MatchString(address) {
		return
	}
	parsed, _ := url.Parse(address)
	u := ptr.Deref(parsed, url.URL{})
	_, hasPassword := u.User.Password()
	switch {
	case hasPassword:
		f.Add(at, "holds a password; remove it, and put it in the Secret flux-system")
	case !slices.Contains([]string{"https", "http", "ssh"}, u.Scheme) || u.Hostname() == "" || strings.Trim(u.Path, "/") == "" || u.RawQuery+u.Fragment != "":
		f.Add(at, "is not the URL of a repository on a Git server; "+remedy)
	}
}

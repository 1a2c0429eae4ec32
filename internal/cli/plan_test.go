package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/testenv"
)

func TestPlanScripts(t *testing.T) {
	testscript.Run(t, planScripts("testdata/plan", func(*testscript.Env) error { return nil }))
}

func TestPlanLive(t *testing.T) {
	g := NewWithT(t)
	api, err := testenv.Start(testenv.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(api.Stop()).To(Succeed()) })
	ctx, c := t.Context(), api.Client
	for _, name := range []string{"metal3", "metalsync-system"} {
		g.Expect(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	}
	recorded, err := inventory.ReadFleet(os.DirFS("testdata/plan/status"))
	g.Expect(err).NotTo(HaveOccurred())
	for _, host := range recorded.Hosts {
		if image := host.Spec.Image; image != nil {
			image.URL = strings.Replace(image.URL, "***", "sig=hunter2", 1)
			host.Status.Provisioning.Image = *image
		}
		status := host.Status
		g.Expect(c.Create(ctx, host)).To(Succeed())
		host.Status = status
		g.Expect(c.Status().Update(ctx, host)).To(Succeed())
	}
	for _, set := range recorded.Sets {
		g.Expect(c.Create(ctx, set)).To(Succeed())
	}
	sync := &v1alpha1.GitSync{
		ObjectMeta: metav1.ObjectMeta{Namespace: "metalsync-system", Name: "fleet"},
		Spec:       v1alpha1.GitSyncSpec{URL: "https://git.example/fleet", Path: "./clusters/lab/"},
	}
	g.Expect(c.Create(ctx, sync)).To(Succeed())

	testscript.Run(t, planScripts("testdata/plan/live", func(env *testscript.Env) error {
		env.Setenv("KUBECONFIG", api.Kubeconfig)
		sync.Status.LastAppliedRevision = "main@sha1:" + strings.Repeat("1", 40)
		sync.Status.Accepted = &v1alpha1.Accepted{Revision: "main@sha1:" + env.Getenv("APPLIED"), Path: "clusters/lab"}
		return c.Status().Update(ctx, sync)
	}))
}

// planScripts starts each script in $WORK/clone, a clone of $WORK/origin. That has
// testdata/plan/fleet on main, and $WORK/status, a copy of testdata/plan/status, as its status branch.
func planScripts(dir string, setup func(*testscript.Env) error) testscript.Params {
	return testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"edit": scriptEdit, "exits": scriptExits, "approvals": scriptApprovals, "workflow": scriptWorkflow,
			// applied takes the hash that the last command printed as the applied revision.
			"applied": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Setenv("APPLIED", strings.TrimSpace(ts.ReadFile("stdout")))
			},
			"publish": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(publishStatus(ts.Getenv("WORK"), ts.Getenv("APPLIED")))
			},
		},
		Setup: func(env *testscript.Env) error {
			work := env.WorkDir
			env.Cd, env.Vars = filepath.Join(work, "clone"), append(env.Vars, planGitEnv...)
			err := errors.Join(
				os.CopyFS(env.Cd, os.DirFS("testdata/plan/fleet")),
				os.CopyFS(filepath.Join(work, "status"), os.DirFS("testdata/plan/status")),
				planGit(work, "init -q --bare -b main origin", "init -q status"),
				planGit(env.Cd, "init -q -b main", "add .", "commit -qm Start", "remote add origin ../origin", "push -q origin main"))
			if err != nil {
				return err
			}
			hash, err := exec.Command("git", "-C", env.Cd, "rev-parse", "HEAD").Output()
			env.Setenv("APPLIED", strings.TrimSpace(string(hash)))
			return errors.Join(err, publishStatus(work, env.Getenv("APPLIED")), setup(env))
		},
	}
}

var planGitEnv = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
}

func planGit(dir string, commands ...string) error {
	for _, command := range commands {
		cmd := exec.Command("git", strings.Fields(command)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), planGitEnv...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", command, err, out)
		}
	}
	return nil
}

// publishStatus pushes $WORK/status, and fetches it into the clone.
func publishStatus(work, applied string) error {
	names, err := filepath.Glob(filepath.Join(work, "status", "*", "*", "status.yaml"))
	for _, name := range names {
		data, readErr := os.ReadFile(name)
		err = errors.Join(err, readErr, os.WriteFile(name, []byte(strings.ReplaceAll(string(data), "APPLIED", applied)), 0o666))
	}
	return errors.Join(err,
		planGit(filepath.Join(work, "status"), "add .", "commit -qm Record", "push -q ../origin HEAD:refs/heads/metalsync/status"),
		planGit(filepath.Join(work, "clone"), "fetch -q origin"))
}

// scriptEdit is `edit FILE REGEXP REPLACEMENT`, in which \n is a line break. There must be a match.
func scriptEdit(ts *testscript.TestScript, _ bool, args []string) {
	text, pattern := ts.ReadFile(args[0]), regexp.MustCompile(args[1])
	if !pattern.MatchString(text) {
		ts.Fatalf("%s has no %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(pattern.ReplaceAllString(text, strings.ReplaceAll(args[2], `\n`, "\n"))), 0o666))
}

// scriptExits is `exits STATUS COMMAND...`.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

// scriptApprovals prints everything in the folder of approvals.
func scriptApprovals(ts *testscript.TestScript, _ bool, _ []string) {
	names, err := filepath.Glob(ts.MkAbs("clusters/lab/.metalsync/approvals/*"))
	ts.Check(err)
	out := ts.Stdout()
	for _, name := range names {
		fmt.Fprint(out, ts.ReadFile(name))
	}
}

// scriptWorkflow writes the sample workflow's shell steps, but for the download, to a file.
func scriptWorkflow(ts *testscript.TestScript, _ bool, args []string) {
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(filepath.Join(testenv.Root(), "docs", "examples", "github-plan.yaml"))), &workflow))
	for name, value := range workflow.Env {
		ts.Setenv(name, value)
	}
	var script string
	for _, step := range workflow.Jobs["plan"].Steps {
		if step.Name != "Install" {
			script += step.Run + "\n"
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(script), 0o666))
}

// Package restore_test loses management clusters and restores them, with real API servers,
// a real Git server and the real command line. Only the machines are simulated.
package restore_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/metalsync/metalsync/internal/cli"
	"github.com/metalsync/metalsync/render"
	"github.com/metalsync/metalsync/test/internal/rig"
)

// asProgram makes this binary the command line, so that a restore is a process that can be killed.
const asProgram = "METALSYNC_TEST_AS_PROGRAM"

var (
	ctx       = context.Background()
	hostCount = flag.Int("hosts", 20, "machines in the set")
)

func TestMain(m *testing.M) {
	render.ServeWorker()
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main())
	}
	m.Run()
}

func TestRestore(t *testing.T) {
	RegisterFailHandler(Fail)
	log.SetLogger(GinkgoLogr)
	SetDefaultEventuallyTimeout(rig.Patience + time.Duration(*hostCount)*2*time.Second)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	SetDefaultConsistentlyDuration(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(250 * time.Millisecond)
	RunSpecs(t, "Restore")
}

// start runs metalsync against the cluster in a kubeconfig.
func start(kubeconfig string, args ...string) *gexec.Session {
	GinkgoHelper()
	program, err := os.Executable()
	Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), asProgram+"=1", "KUBECONFIG="+kubeconfig, "TMPDIR="+GinkgoT().TempDir())
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(rig.Patience) })
	return session
}

// finish waits for an exit code, and returns the standard output, or the standard error of a failure.
func finish(session *gexec.Session, code int) string {
	GinkgoHelper()
	Eventually(session.Exited).Should(BeClosed())
	Expect(session.ExitCode()).To(Equal(code), "%s", session.Err.Contents())
	if code != 0 {
		return string(session.Err.Contents())
	}
	return string(session.Out.Contents())
}

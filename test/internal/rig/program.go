package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/metalsync/metalsync/internal/testenv"
)

// Patience is generous because the suites share two cores with an API server.
const Patience = 2 * time.Minute

// Start runs the built program in dir until the spec ends.
func Start(dir string, args ...string) *gexec.Session {
	GinkgoHelper()
	program := filepath.Join(testenv.Root(), "bin", "metalsync")
	// This also ties go test's cache to the program.
	_, err := os.Stat(program)
	Expect(err).NotTo(HaveOccurred(), "`make build` writes the program")
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Terminate().Wait(Patience) })
	return session
}

// Run runs the built program in dir to its end.
func Run(dir string, args ...string) *gexec.Session {
	GinkgoHelper()
	return Start(dir, args...).Wait(Patience)
}

// Shared returns a path in the folder of public test data, and skips the spec if it is absent.
func Shared(path ...string) string {
	GinkgoHelper()
	name := filepath.Join(append([]string{testenv.Root(), "..", "shared"}, path...)...)
	if _, err := os.Stat(name); err != nil {
		Skip("the public test data is not in ../shared")
	}
	return name
}

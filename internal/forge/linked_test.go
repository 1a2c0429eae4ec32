package forge_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheProgramLinksNoTestForge(t *testing.T) {
	const module = "github.com/metalsync/metalsync/"
	g := NewWithT(t)
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"cmd/metalsync").Output()
	g.Expect(err).NotTo(HaveOccurred())
	linked := strings.Fields(string(out))
	g.Expect(linked).To(ContainElement(module + "internal/forge"))
	g.Expect(linked).NotTo(ContainElement(BeElementOf(module+"internal/forge/forgetest", module+"internal/giteatest")))
}

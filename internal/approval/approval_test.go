package approval

import (
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/internal/fleet"
)

const (
	clean = "formatVersion: 1\napprovals:\n  - machine: ns/a\n    token: t1\n    action: wipe\n"
	file  = "lab/.metalsync/approvals/x.yaml"
)

var a, b = Entry{"ns/a", "t1", fleet.Wipe}, Entry{"ns/b", "t2", fleet.Forget}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"empty documents": "---\n# note\n---\n" + clean + "---\n",
		"JSON":            `{"formatVersion": 1, "approvals": [{"machine": "NS/A", "token": "T1 ", "action": "Wipe"}]}`,
	} {
		approvals, problems := Read(fstest.MapFS{file: {Data: []byte(text)}, Dir("lab") + "/README.md": {Data: []byte("[")}}, "lab")
		NewWithT(t).Expect(problems).To(BeEmpty(), name)
		NewWithT(t).Expect(approvals).To(Equal(Approvals{a: file}), name)
	}
}

func TestBadFilesApproveNothing(t *testing.T) {
	for text, problem := range map[string]string{
		strings.Replace(clean, "t1", "", 1):                   ":3: an approval has a machine, a token and an action",
		strings.Replace(clean, "wipe", "erase", 1):            `:3: action "erase"`,
		clean + "    expires: tomorrow\n":                     "no other field",
		clean + "    action: forget\n":                        ":3: an approval has",
		strings.Replace(clean, ": 1", ": 2", 1):               "has formatVersion 2",
		strings.TrimPrefix(clean, "formatVersion: 1\n"):       "has no formatVersion",
		strings.Replace(clean, "approvals", "aprovals", 1):    "line 2: field aprovals not found (the fields are",
		"<<<<<<< HEAD\n" + clean:                              "is not an approval file",
		clean + "#" + strings.Repeat(" ", maxFileSize) + "\n": "is larger than 16 MiB",
	} {
		approvals, problems := Read(fstest.MapFS{file: {Data: []byte(text)}}, "lab")
		NewWithT(t).Expect(approvals).To(BeEmpty(), problem)
		NewWithT(t).Expect(problems).To(ConsistOf(HaveField("String()", ContainSubstring(problem))))
	}
}

func openRoot(t *testing.T, files fstest.MapFS) *os.Root {
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(dir, files)).To(Succeed())
	root, err := os.OpenRoot(dir)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { root.Close() })
	return root
}

func TestWrite(t *testing.T) {
	g, root := NewWithT(t), openRoot(t, nil)
	name, err := Write(root, "lab", []Entry{b, a})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(path.Base(name)).To(MatchRegexp(`^wipe-forget-2-machines-[0-9a-f]{8}\.yaml$`))
	g.Expect(Write(root, "lab", []Entry{a, b, a})).To(Equal(name))
	g.Expect(Read(root.FS(), "lab")).To(Equal(Approvals{a: name, b: name}))

	g.Expect(Write(root, ".", []Entry{{"25 objects", "s1", Prune}})).To(HavePrefix(".metalsync/approvals/prune-25-objects-"))
	g.Expect(Write(root, ".", []Entry{{"ns/" + strings.Repeat("x", 253), "t", fleet.Wipe}})).To(ContainSubstring("/wipe-xxx"))
}

func TestRemove(t *testing.T) {
	const copied = "lab/.metalsync/approvals/y.yml"
	g, root := NewWithT(t), openRoot(t, fstest.MapFS{
		file:   {Data: []byte("# Rack 4.\n" + clean + "  # Sold.\n  - {machine: ns/b, token: t2, action: forget}\n---\n")},
		copied: {Data: []byte(clean)},
	})
	g.Expect(Remove(root, "lab", []Entry{a})).To(Equal([]string{file, copied}))
	g.Expect(Read(root.FS(), "lab")).To(Equal(Approvals{b: file}))
	g.Expect(root.ReadFile(file)).To(And(ContainSubstring("# Rack 4."), ContainSubstring("# Sold.")))
	g.Expect(root.Stat(copied)).Error().To(MatchError(os.ErrNotExist))
}

func TestRemoveLeavesAFileThatItWouldBreak(t *testing.T) {
	text := strings.Replace(clean, "wipe", "&do wipe", 1) + "  - {machine: ns/b, token: t2, action: *do}\n"
	g, root := NewWithT(t), openRoot(t, fstest.MapFS{file: {Data: []byte(text)}})
	g.Expect(Remove(root, "lab", []Entry{a})).Error().To(MatchError(ContainSubstring("anchors")))
	g.Expect(root.ReadFile(file)).To(BeEquivalentTo(text))
}

package history

import (
	"bytes"
	"fmt"
	"os/exec"
	"path"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/inventory"
)

// commit has files under the sync's folder. An empty one is removed.
type commit map[string]string

func branch(t testing.TB, commits ...commit) string {
	var stream bytes.Buffer
	for i, files := range commits {
		var edit inventory.Edit
		for name := range files {
			edit.Remove = append(edit.Remove, path.Join("sys/fleet", name)+".yaml")
		}
		message := "by hand"
		if i != 2 && i != 3 {
			message = edit.Describe("subject\n\nbody")
		}
		fmt.Fprintf(&stream, "commit refs/heads/status\ncommitter t <t@example.com> %d +0000\ndata %d\n%s\n", 1_800_000_000+i, len(message), message)
		if i == 0 {
			files["status"], files["../other/status"] = "formatVersion: 1", "formatVersion: 1"
		}
		for name, content := range files {
			if name = path.Join("sys/fleet", name) + ".yaml"; content == "" {
				fmt.Fprintf(&stream, "D %s\n", name)
			} else {
				fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(content), content)
			}
		}
	}
	dir := t.TempDir()
	git(t, dir, nil, "init")
	git(t, dir, stream.Bytes(), "fast-import")
	return dir
}

func git(t testing.TB, dir string, stdin []byte, args ...string) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(out))
}

func tell(t testing.TB, dir, name string) (string, error) {
	clone, err := gitsync.OpenLocal(dir)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	tip, err := clone.Commit("status")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	story, err := Tell(t.Context(), tip, name)
	if err != nil {
		return "", err
	}
	var told []string
	for _, e := range story.Events {
		told = append(told, fmt.Sprint(e.Time.Unix()-1_800_000_000, " ", e.Event))
	}
	return strings.Join(append(told, story.Notes...), ", "), nil
}

func record(name string, machine int, fields string) string {
	return fmt.Sprintf("{namespace: m, name: %s, spec: {bootMACAddress: '02:00:00:00:%02x:%02x'}, %s}", name, machine/256, machine%256, fields)
}

func TestStory(t *testing.T) {
	const (
		free    = "state: available"
		running = "state: provisioned, claim: {set: m/web, hostname: web-0}, image: {url: one}, poweredOn: true"
		reboot  = `, annotations: {metalsync.io/commands: '[{"action":"reboot","time":"2027-01-15T08:00:03Z"}]'}`
	)
	dir := branch(t,
		commit{"hosts/m/a": record("a", 1, free), "hosts/m/b": record("b", 2, free)},
		commit{"hosts/m/a": record("a", 1, running), "sets/m/web": "{namespace: m, name: web, spec: {bmhNamespace: m}, hosts: {web-0: {bmhRef: a}}}"},
		commit{"hosts/m/a": record("a", 1, running+", error: {type: power management error}")},
		commit{"hosts/m/b": "{damaged"},
		commit{"hosts/m/a": record("a", 1, running+reboot), "hosts/m/b": record("b", 2, free)},
		commit{"hosts/m/a": record("a", 1, strings.Replace(running, "true", "false", 1)+reboot)},
		commit{"hosts/m/a": record("a", 1, strings.Replace(running, "url: one", "url: two", 1)+reboot)},
		commit{"hosts/m/a": record("a", 1, free), "sets/m/web": "{namespace: m, name: web}"},
		commit{"hosts/m/a": "", "hosts/m/c": record("c", 1, free)},
		commit{"hosts/m/c": record("c", 3, free), "tombstones/m/c.1234": record("c", 1, "fate: retired")},
		commit{"hosts/m/c": ""},
		commit{"../other/hosts/m/c": record("c", 3, free+", poweredOn: true")},
	)
	const life = "0 registered, 1 claimed, 1 installed, 2 error, 3 reboot, 4 error cleared, 5 powered off, 6 reinstalled, 6 powered on, " +
		"7 deprovisioned, 7 released, 8 renamed, 9 retired"
	g := NewWithT(t)
	for _, name := range []string{"a", "M/A", "web-0", "sys/fleet/tombstones/m/c.1234"} {
		g.Expect(tell(t, dir, name)).To(Equal(life), name)
	}
	g.Expect(tell(t, dir, "c")).To(Equal("9 registered, 11 powered on, a machine that is gone had this name too; ask for sys/fleet/tombstones/m/c.1234"))
	g.Expect(tell(t, dir, "b")).To(Equal("0 registered"))
	g.Expect(tell(t, dir, "nobody")).Error().To(MatchError(ContainSubstring("knows no host")))

	shallow := t.TempDir()
	git(t, shallow, nil, "clone", "--depth=2", "--branch=status", "file://"+dir, ".")
	g.Expect(tell(t, shallow, "b")).To(ContainSubstring("git fetch --unshallow"))
}

func TestANewTokenIsNoReinstallByItself(t *testing.T) {
	running := func(machine int, token, annotations string) commit {
		return commit{"hosts/m/a": fmt.Sprintf("{namespace: m, name: a, state: provisioned, poweredOn: true, image: {url: one}, token: %s, annotations: {%s},"+
			" spec: {online: true, image: {url: one}, bootMACAddress: '02:00:00:00:00:0%d'}}", token, annotations, machine)}
	}
	const formerMAC = "metalsync.io/former-macs: '02:00:00:00:00:01'"
	dir := branch(t,
		running(1, "first", ""),
		running(1, "restored", ""),
		running(2, "replaced", formerMAC),
		running(2, "replaced", formerMAC+", metalsync.io/consent: 'reinstall:replaced.0123'"),
		running(2, "reinstalled", formerMAC))
	NewWithT(t).Expect(tell(t, dir, "a")).To(Equal("0 registered, 0 installed, 2 board replaced, 4 reinstalled"))
}

// BenchmarkTell has 1,000 commits that each change one host, of which ten change the one asked for.
func BenchmarkTell(b *testing.B) {
	for _, hosts := range []int{200, 2000} {
		commits := []commit{{}}
		for i := range hosts {
			commits[0][fmt.Sprint("hosts/m/h", i)] = record(fmt.Sprint("h", i), i, "state: available")
		}
		for i := range 1000 {
			commits = append(commits, commit{fmt.Sprint("hosts/m/h", i%100): record(fmt.Sprint("h", i%100), i%100, fmt.Sprint("token: t", i))})
		}
		dir := branch(b, commits...)
		git(b, dir, nil, "repack", "-adf")
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			for b.Loop() {
				NewWithT(b).Expect(tell(b, dir, "h99")).To(Equal("0 registered"))
			}
		})
	}
}

package render

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func flat(size int) files {
	f := files{}
	for h := range size {
		f[fmt.Sprintf("h%d.yaml", h)] = host(fmt.Sprintf("h%d", h))
	}
	return f
}

// rebuilt returns the files of the objects in after that are not the very ones of before.
func rebuilt(before, after *Result) []string {
	names := map[string]bool{}
	for _, o := range after.Objects {
		if !slices.Contains(before.Objects, o) {
			names[o.File] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func TestAnEditRebuildsOneRack(t *testing.T) {
	g := NewWithT(t)
	r := newRenderer(t, Options{})
	f := fleet(4, 20)
	for rack := range 4 { // Generators of one name, kept apart by a prefix, must not join the racks.
		f[fmt.Sprintf("r%d/kustomization.yaml", rack)] += fmt.Sprintf("namePrefix: p%d-\nsecretGenerator: [{name: bmc, literals: [a=b]}]\n", rack)
	}
	before := mustRender(t, r, f.hashed(), ".")

	same := f.hashed()
	g.Expect(rebuilt(before, mustRender(t, r, same, "."))).To(BeEmpty())
	g.Expect(same.opened).To(BeEmpty())

	edited := f.with(files{"r2/h3.yaml": host("new")}).hashed()
	after := mustRender(t, r, edited, ".")
	g.Expect(places(after)).To(ContainElement("p2-new r2/h3.yaml:8"))
	g.Expect(rebuilt(before, after)).To(And(HaveLen(21), HaveEach(HavePrefix("r2/"))))
	g.Expect(edited.opened).To(HaveEach(WithTransform(path.Dir, BeElementOf("r2", "defaults"))))
	g.Expect(after.Files).To(Equal(before.Files))

	grown := f.with(files{"kustomization.yaml": f["kustomization.yaml"] + "- extra.yaml\n", "extra.yaml": host("extra")})
	g.Expect(rebuilt(before, mustRender(t, r, grown.hashed(), "."))).To(Equal([]string{"extra.yaml"}))
	g.Expect(rebuilt(before, mustRender(t, r, f.hashed(), "."))).To(BeEmpty())
}

func TestAFlatFolderIsSplit(t *testing.T) {
	listed := flat(200)
	listed["kustomization.yaml"] = "namespace: lab\nresources: [" + strings.Join(slices.Sorted(maps.Keys(listed)), ", ") + "]"
	for name, f := range map[string]files{"walked": flat(200), "listed": listed} {
		t.Run(name, func(t *testing.T) {
			before := mustRender(t, shared, f.fs(), ".")
			after := mustRender(t, shared, f.with(files{"h7.yaml": host("new")}).fs(), ".")
			NewWithT(t).Expect(rebuilt(before, after)).To(And(ContainElement("h7.yaml"), WithTransform(func(s []string) int { return len(s) }, BeNumerically("<=", 48))))
		})
	}
}

func TestTheCacheSeesEveryInput(t *testing.T) {
	base := files{
		"lab/k/kustomization.yaml": "resources: [../../shared.yaml, link.yaml]\nconfigMapGenerator: [{name: c, envs: [../../env]}]",
		"lab/k/link.yaml":          "-> ../../target.yaml",
		"lab/w/a.yaml":             object("Pod", "a"),
		"lab/w/b.yaml":             object("Pod", "b"),
		"shared.yaml":              object("Pod", "shared"),
		"target.yaml":              object("Pod", "target"),
		"other.yaml":               object("Pod", "other"),
		"env":                      "a=b",
	}
	for name, edit := range map[string]files{
		"a file above":        {"shared.yaml": object("Pod", "changed")},
		"a link's target":     {"target.yaml": object("Pod", "changed")},
		"a link":              {"lab/k/link.yaml": "-> ../../other.yaml"},
		"a generator's file":  {"env": "a=c"},
		"a new file":          {"lab/w/c.yaml": object("Pod", "c")},
		"a new kustomization": {"lab/w/kustomization.yaml": "resources: [a.yaml]"},
		"a new ignore file":   {".sourceignore": "b.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			before := contents(mustRender(t, shared, base.hashed(), "lab"))
			after := contents(mustRender(t, shared, base.with(edit).hashed(), "lab"))
			g.Expect(after).NotTo(Equal(before))
			g.Expect(contents(mustRender(t, shared, base.fs(), "lab"))).To(Equal(before))
			g.Expect(contents(mustRender(t, shared, base.with(edit).fs(), "lab"))).To(Equal(after))
		})
	}
}

func TestAFileThatBecomesALinkIsFollowed(t *testing.T) {
	r := newRenderer(t, Options{})
	f := files{"d/a.yaml": object("Pod", "a"), "target": object("Pod", "a")}
	mustRender(t, r, f.hashed(), "d")
	f["d/a.yaml"] = "-> ../target"
	mustRender(t, r, f.hashed(), "d")
	f["target"] = object("Pod", "b")
	NewWithT(t).Expect(places(mustRender(t, r, f.hashed(), "d"))).To(ConsistOf("b d/a.yaml:1"))
}

func TestTheCacheIsBounded(t *testing.T) {
	r := newRenderer(t, Options{CacheSize: 10_000})
	for i := range 30 {
		name := fmt.Sprintf("h%d.yaml", i)
		mustRender(t, r, files{name: host("a")}.fs(), name)
	}
	NewWithT(t).Expect(r.cache.size).To(BeNumerically("~", 7_500, 2_500))
	NewWithT(t).Expect(r.cache.keys.Len()).To(BeNumerically("<", 10))
}

func BenchmarkRender(b *testing.B) {
	for _, shape := range []struct {
		name, edited string
		files        func() files
	}{
		{"racks=5", "r1/h1.yaml", func() files { return fleet(5, 40) }},
		{"racks=50", "r1/h1.yaml", func() files { return fleet(50, 40) }},
		{"racks=500", "r1/h1.yaml", func() files { return fleet(500, 40) }},
		{"flat=2000", "h1.yaml", func() files { return flat(2000) }},
	} {
		b.Run("cold/"+shape.name, func(b *testing.B) {
			fsys := shape.files().hashed()
			for b.Loop() {
				r := New(Options{})
				mustRender(b, r, fsys, ".")
				_ = r.Close()
			}
		})
		b.Run("edit/"+shape.name, func(b *testing.B) {
			r, f := newRenderer(b, Options{}), shape.files()
			fsys := f.hashed()
			mustRender(b, r, fsys, ".")
			for i := 0; b.Loop(); i++ {
				fsys.MapFS[shape.edited].Data = []byte(host(fmt.Sprint("edit", i)))
				for _, changed := range []string{shape.edited, path.Dir(shape.edited), "."} {
					fsys.hashes[changed] = fmt.Sprint(changed, i)
				}
				mustRender(b, r, fsys, ".")
			}
		})
	}
}

package repopath

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestClean(t *testing.T) {
	for written, want := range map[string]string{"": ".", "/": ".", "./clusters/lab/": "clusters/lab", "//a/../b": "b"} {
		NewWithT(t).Expect(Clean(written)).To(Equal(want))
	}
}

func TestHoldsAndOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b           string
		holds, overlap bool
	}{
		{".", "lab", true, true},
		{"lab", ".", false, true},
		{"lab", "lab", true, true},
		{"lab", "lab/r1", true, true},
		{"lab/r1", "lab", false, true},
		{"lab", "lab2", false, false},
	} {
		NewWithT(t).Expect([]bool{Holds(c.a, c.b), Overlap(c.a, c.b)}).To(Equal([]bool{c.holds, c.overlap}), "%s and %s", c.a, c.b)
	}
}

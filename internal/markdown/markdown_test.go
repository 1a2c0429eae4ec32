package markdown

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTextStaysInItsCell(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "|  |\n",
		"@all <b>#1</b>":    "| `@all <b>#1</b>` |\n",
		"a|b":               "| `a\\|b` |\n",
		"a\\|b":             "| `a\\ \\|b` |\n",
		"one\n\n# two\x1b":  "| `one # two` |\n",
		"`` [x](http://y) ": "| ``` `` [x](http://y) ``` |\n",
	} {
		NewWithT(t).Expect(Row(Code(text))).To(Equal(want))
	}
}

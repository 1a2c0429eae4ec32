package cli

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestImport(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/import"})
}

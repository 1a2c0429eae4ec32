package cli

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestRenderExpand(t *testing.T) {
	clusters, err := filepath.Abs("../capi/testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Files: []string{"testdata/render/expand.txtar"}, Setup: func(env *testscript.Env) error {
		env.Setenv("CLUSTERS", clusters)
		return nil
	}})
}

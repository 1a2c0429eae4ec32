package cli

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/metalsync/metalsync/render"
)

func TestMain(m *testing.M) {
	render.ServeWorker()
	testscript.Main(m, map[string]func(){"metalsync": func() { os.Exit(Main()) }})
}

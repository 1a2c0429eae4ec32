// Command metalsync runs a bare-metal fleet from Git.
package main

import (
	"os"

	"github.com/metalsync/metalsync/internal/cli"
	"github.com/metalsync/metalsync/render"
)

func main() {
	render.ServeWorker()
	os.Exit(cli.Main())
}

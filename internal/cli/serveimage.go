package cli

import (
	"github.com/spf13/cobra"

	"github.com/metalsync/metalsync/internal/imageserver"
)

func newServeImageCommand() *cobra.Command {
	var (
		cluster kubeFlags
		process imageserver.Process
	)
	cmd := &cobra.Command{
		Use:   "serve-image --image NAME",
		Short: "Verify a disk image and serve it over HTTP, as a provision server's pod does",
		Long: `Verify a disk image against the checksum file beside it, then serve it as /NAME
and its SHA-256 digest as /NAME.sha256. Nothing else in the folder is served.`,
		Example: "  metalsync serve-image --dir images --image edpm-hardened-uefi.qcow2",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return process.Run(cmd.Context(), cluster.client)
		},
	}
	process.Bind(cmd.Flags())
	cluster.bind(cmd)
	return cmd
}

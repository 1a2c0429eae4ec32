package cli

import "github.com/spf13/cobra"

func newHostCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "host",
		Short: "Act on one host, or tell its story",
	}
	cmd.AddCommand(newHostSettleCommand())
	cmd.AddCommand(append(hostActCommands(), newHostHistoryCommand())...)
	return cmd
}

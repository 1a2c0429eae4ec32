package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/metalsync/metalsync/internal/history"
	"github.com/metalsync/metalsync/internal/localplan"
)

func newHostHistoryCommand() *cobra.Command {
	var revision, output string
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "Tell a machine's story from the status branch",
		Long: "Tell a machine's story from the clone's status branch, through renames and to its\n" +
			"end. NAME is a host or a set's entry, present or past, with or without NAMESPACE/.",
		Example: `  git fetch && metalsync host history compute-7
  metalsync host history metal3/node-3 -o json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output != "text" && output != "json" {
				return fmt.Errorf("--output is %q; choose text or json", output)
			}
			branch, source, err := localplan.StatusBranch(revision)
			if err != nil {
				return printableError(err)
			}
			defer branch.Close()
			story, err := history.Tell(cmd.Context(), branch, args[0])
			if err != nil {
				return printableError(err)
			}
			printLine(cmd.ErrOrStderr(), "Read from %s.", source)
			for _, note := range story.Notes {
				printLine(cmd.ErrOrStderr(), "note: %s", note)
			}
			if output == "json" {
				return writeIndentedJSON(cmd.OutOrStdout(), story.Events)
			}
			rows := [][]string{{"TIME", "HOST", "EVENT", "DETAIL", "BY"}}
			for _, e := range story.Events {
				rows = append(rows, []string{e.Time.Format(time.RFC3339), e.Host, e.Event, e.Detail, e.By})
			}
			return writeColumns(cmd.OutOrStdout(), rows)
		},
	}
	cmd.Flags().StringVar(&revision, "inventory", "", inventoryHelp)
	cmd.Flags().StringVarP(&output, "output", "o", "text", "text or json")
	return cmd
}

package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/spf13/cobra"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/syncs"
)

// syncSummary is one item of `status -o json`.
type syncSummary struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	URL       string `json:"url"`
	Path      string `json:"path"`
	Suspended bool   `json:"suspended"`
	v1alpha1.GitSyncStatus
	Clusters []clusterSummary `json:"clusters,omitempty"`
}

func newStatusCommand() *cobra.Command {
	var flags listFlags
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each sync's revision, health and clusters",
		Example: "  metalsync status\n  metalsync status -o json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var list v1alpha1.GitSyncList
			if err := flags.list(cmd, &list, "run `metalsync install` or `metalsync run` first"); err != nil {
				return err
			}
			summaries := make([]syncSummary, len(list.Items))
			for i := range list.Items {
				s := &list.Items[i]
				summaries[i] = syncSummary{s.Namespace, s.Name, redact.URLs(s.Spec.URL), syncs.Path(s), s.Spec.Suspend, s.Status, nil}
			}
			c, err := flags.client()
			if err == nil {
				err = addClusters(cmd.Context(), c, summaries)
			}
			if err != nil {
				return err
			}
			if flags.output == "json" {
				return writeIndentedJSON(cmd.OutOrStdout(), summaries)
			}
			if len(summaries) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), "No GitSync matches. Create one, or pass --url to `metalsync run`.")
			}
			for _, summary := range summaries {
				summary.write(cmd.OutOrStdout())
			}
			return nil
		},
	}
	flags.bind(cmd)
	return cmd
}

func (s syncSummary) write(w io.Writer) {
	field := func(name, value string) {
		for line := range strings.SplitSeq(value, "\n") {
			fmt.Fprintf(w, "  %-12s %s\n", name, oneLine(line))
			name = ""
		}
	}
	fmt.Fprintf(w, "GitSync %s/%s\n", s.Namespace, s.Name)
	field("Source", s.URL+", path "+s.Path)
	field("Applied", cmp.Or(s.LastAppliedRevision, "nothing yet"))
	if s.LastAttemptedRevision != s.LastAppliedRevision {
		field("Attempted", s.LastAttemptedRevision)
	}
	if s.Suspended {
		field("Suspended", "run `metalsync resume` to carry on")
	}
	for _, c := range s.Conditions {
		if c.Type != meta.ReconcilingCondition && c.Type != meta.StalledCondition {
			field(c.Type, fmt.Sprintf("%s (%s): %s", c.Status, c.Reason, c.Message))
		}
	}
	for _, cluster := range s.Clusters {
		field("Cluster", cluster.String())
	}
}

package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/apply"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/syncs"
)

// steerCommands returns the commands that each make one edit to a GitSync.
func steerCommands() []*cobra.Command {
	return []*cobra.Command{
		newSteerCommand("sync", "Ask a sync to fetch now", func(s steering) error {
			if s.sync.Spec.Suspend {
				return errors.New("it is suspended; run `metalsync resume`")
			}
			return s.edit("will fetch now", func() {
				metav1.SetMetaDataAnnotation(&s.sync.ObjectMeta, meta.ReconcileRequestAnnotation, time.Now().Format(time.RFC3339Nano))
			})
		}),
		newSteerCommand("suspend", "Stop a sync from applying commits and repairing drift", func(s steering) error {
			return s.edit("is suspended", func() { s.sync.Spec.Suspend = true })
		}),
		newResumeCommand(),
	}
}

func newResumeCommand() *cobra.Command {
	var dryRun, yes bool
	cmd := newSteerCommand("resume", "Show what a suspended sync will revert and apply, and let it carry on", func(s steering) error {
		if dryRun {
			preview, err := askPreview(s.cmd, s.client, fleet.KeyOf(s.sync), longPatience)
			if err == nil {
				writePreview(s.cmd.OutOrStdout(), preview)
			}
			return err
		}
		if s.sync.Spec.Suspend {
			if err := s.reviewResume(yes); err != nil {
				return err
			}
		}
		return s.edit("is resumed", func() { s.sync.Spec.Suspend = false })
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be reverted and applied")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask; without a terminal it never does")
	cmd.Example += "\n  metalsync resume --dry-run"
	return cmd
}

// reviewResume writes to standard error and asks only on a terminal, so that scripts work as they always have.
func (s steering) reviewResume(yes bool) error {
	stderr, asks := s.cmd.ErrOrStderr(), !yes && onTerminal(s.cmd)
	preview, err := askPreview(s.cmd, s.client, fleet.KeyOf(s.sync), shortPatience)
	if err != nil {
		printLine(stderr, "warning: what will be reverted is unknown: %s", err)
	} else {
		writePreview(stderr, preview)
	}
	if apply.FromGit(s.sync, "spec", "suspend") {
		fmt.Fprintln(stderr, "warning: its manifest in Git has suspend: true, and suspends it again unless a newer commit changes that")
	}
	if asks && (err != nil || preview.Incomplete || slices.ContainsFunc(preview.Changes, isRevert)) {
		return askToGoOn(s.cmd, "Resume?")
	}
	return nil
}

// steering is a command at work on one GitSync.
type steering struct {
	cmd    *cobra.Command
	client client.Client
	sync   *v1alpha1.GitSync
}

func (s steering) edit(done string, change func()) error {
	patch := client.MergeFrom(s.sync.DeepCopy())
	change()
	if err := s.client.Patch(s.cmd.Context(), s.sync, patch); err != nil {
		return err
	}
	fmt.Fprintf(s.cmd.OutOrStdout(), "GitSync %s %s\n", fleet.KeyOf(s.sync), done)
	return nil
}

func newSteerCommand(verb, short string, act func(steering) error) *cobra.Command {
	var (
		cluster   kubeFlags
		namespace string
	)
	cmd := &cobra.Command{
		Use:     verb + " [NAME]",
		Short:   short,
		Long:    short + ". NAME may be left out if the namespace has one GitSync.",
		Example: "  metalsync " + verb + " fleet",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := cluster.client()
			if err != nil {
				return err
			}
			opts := []client.ListOption{client.InNamespace(namespace)}
			if len(args) == 1 {
				opts = append(opts, client.MatchingFields{"metadata.name": args[0]})
			}
			var list v1alpha1.GitSyncList
			if err := c.List(cmd.Context(), &list, opts...); err != nil {
				return err
			}
			if len(list.Items) != 1 {
				return fmt.Errorf("%d GitSyncs match in namespace %s; name one of those that `metalsync status` lists", len(list.Items), namespace)
			}
			sync := &list.Items[0]
			if err := act(steering{cmd, c, sync}); err != nil {
				return fmt.Errorf("GitSync %s: %w", fleet.KeyOf(sync), err)
			}
			return nil
		},
	}
	cluster.bind(cmd)
	cmd.Flags().StringVarP(&namespace, "namespace", "n", syncs.Namespace, "the sync's namespace")
	return cmd
}

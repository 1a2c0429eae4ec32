package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/syncs"
)

// steerCommands returns the commands that each make one edit to a GitSync.
func steerCommands() []*cobra.Command {
	return []*cobra.Command{
		newSteerCommand("sync", "Ask a sync to fetch now", "will fetch now", func(s *v1alpha1.GitSync) error {
			if s.Spec.Suspend {
				return errors.New("it is suspended; run `metalsync resume`")
			}
			metav1.SetMetaDataAnnotation(&s.ObjectMeta, meta.ReconcileRequestAnnotation, time.Now().Format(time.RFC3339Nano))
			return nil
		}),
		newSteerCommand("suspend", "Stop a sync from applying commits and repairing drift", "is suspended", func(s *v1alpha1.GitSync) error {
			s.Spec.Suspend = true
			return nil
		}),
		newSteerCommand("resume", "Let a suspended sync carry on", "is resumed", func(s *v1alpha1.GitSync) error {
			s.Spec.Suspend = false
			return nil
		}),
	}
}

func newSteerCommand(verb, short, done string, edit func(*v1alpha1.GitSync) error) *cobra.Command {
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
			patch := client.MergeFrom(sync.DeepCopy())
			if err = edit(sync); err == nil {
				err = c.Patch(cmd.Context(), sync, patch)
			}
			if err != nil {
				return fmt.Errorf("GitSync %s: %w", fleet.KeyOf(sync), err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "GitSync %s %s\n", fleet.KeyOf(sync), done)
			return nil
		},
	}
	cluster.bind(cmd)
	cmd.Flags().StringVarP(&namespace, "namespace", "n", syncs.Namespace, "the sync's namespace")
	return cmd
}

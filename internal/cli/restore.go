package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/restore"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/render"
)

type restoreFlags struct {
	cluster    kubeFlags
	repository restore.Repository
	check, yes bool
	output     string
}

func newRestoreCommand() *cobra.Command {
	var f restoreFlags
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Fill an empty management cluster from Git, touching no machine",
		Long: `Bring back the syncs, sets and hosts that the status branch records. The cluster that had them
stands down if it ever returns. An interrupted restore carries on when it is run again.`,
		Example: `  metalsync restore --check --url https://git.example/ops/fleet
  metalsync restore --url ssh://git@git.example/ops/fleet --path clusters/lab --secret git`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.cluster.bind(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.repository.Remote.URL, "url", "", "repository to restore from")
	flags.StringVar(&f.repository.Branch, "branch", "", "branch that the syncs follow (default: the repository's default branch)")
	flags.StringVar(&f.repository.Path, "path", "", "only the syncs at or below this `folder`")
	flags.StringVar(&f.repository.StatusBranch, "status-branch", syncs.DefaultStatusBranch, "branch that the syncs write back to")
	flags.StringVar(&f.repository.Secret, "secret", "", "Secret in metalsync-system with the Git credentials")
	flags.BoolVar(&f.check, "check", false, "write nothing, and list what a restore would lack or doubt; reads the cluster only for --secret")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask on a terminal before taking the fleet over")
	flags.StringVarP(&f.output, "output", "o", "text", "text or json")
	_ = cmd.MarkFlagRequired("url")
	return cmd
}

func (f *restoreFlags) run(cmd *cobra.Command) error {
	if f.output != "text" && f.output != "json" {
		return fmt.Errorf("--output is %q; choose text or json", f.output)
	}
	c, err := f.connect(cmd.Context())
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "metalsync-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if f.repository.Git, err = gitsync.NewCache(dir, gitsync.CacheOptions{}); err != nil {
		return err
	}
	f.repository.Renderer = render.New(render.Options{})
	defer f.repository.Renderer.Close()

	planned, err := f.plan(cmd, c)
	switch {
	case err != nil:
		return err
	case f.output == "json":
		return writeIndentedJSON(cmd.OutOrStdout(), planned.Report())
	case len(planned.Sources) == 0:
		fmt.Fprintln(cmd.OutOrStdout(), "This cluster is restored already; nothing was changed.")
	default:
		f.describe(cmd.OutOrStdout(), planned.Report())
	}
	return nil
}

// connect completes the remote, and returns the cluster unless a drill can do without.
func (f *restoreFlags) connect(ctx context.Context) (c client.Client, err error) {
	remote := &f.repository.Remote
	if remote.URL, err = repositoryURL(remote.URL); err != nil {
		return nil, err
	}
	if remote.AllowLocal = true; f.check && f.repository.Secret == "" {
		return nil, nil
	}
	if c, err = f.cluster.client(); err == nil && f.repository.Secret != "" {
		remote.Secret, err = restore.Credentials(ctx, c, meta.LocalObjectReference{Name: f.repository.Secret})
	}
	return c, err
}

func (f *restoreFlags) plan(cmd *cobra.Command, c client.Client) (*restore.Plan, error) {
	if !f.check {
		confirm := func(r restore.Report) error {
			if f.yes || !onTerminal(cmd) {
				return nil
			}
			return askToGoOn(cmd, fmt.Sprintf("This cluster takes %d hosts over, and the one that has them now stands down. Go on?", r.Hosts))
		}
		return restore.Run(cmd.Context(), c, &f.repository, confirm, func(format string, args ...any) {
			fmt.Fprintln(cmd.ErrOrStderr(), oneLine(fmt.Sprintf(format, args...)))
		})
	}
	sources, err := f.repository.Read(cmd.Context(), "")
	if err != nil {
		return nil, err
	}
	return restore.Build(sources), nil
}

func (f *restoreFlags) describe(w io.Writer, r restore.Report) {
	verb := "Restored"
	if f.check {
		verb = "A restore would bring back"
	}
	fmt.Fprintf(w, "%s hosts: %d, sets: %d, syncs: %d.\n", verb, r.Hosts, r.Sets, len(r.Syncs))
	section := func(title string, n int, line func(i int) string) {
		if n > 0 {
			fmt.Fprintf(w, "\n%s\n", title)
		}
		for i := range n {
			fmt.Fprintln(w, " ", oneLine(line(i)))
		}
	}
	section("Syncs:", len(r.Syncs), func(i int) string { return describeLag(r.Syncs[i]) })
	section("Not in Git, to be brought from elsewhere:", len(r.Missing), func(i int) string { return r.Missing[i].String() })
	section("Doubtful until `metalsync host settle`:", len(r.Doubtful), func(i int) string { return describeDoubt(r.Doubtful[i]) })
	section("Warnings:", len(r.Warnings), func(i int) string { return r.Warnings[i] })
}

func describeLag(s restore.SyncReport) string {
	text := fmt.Sprintf("%s, path %s: recorded at %s", s.Name, s.Path, cmp.Or(syncs.Short(s.RecordedRevision), "no revision"))
	switch {
	case s.Behind:
		return fmt.Sprintf("%s, behind %s (objects changed: %d)", text, syncs.Short(s.Revision), s.ChangedObjects)
	case s.Revision != s.RecordedRevision:
		return fmt.Sprintf("%s, with %s held or refused", text, syncs.Short(s.Revision))
	default:
		return text + ", the newest commit"
	}
}

func describeDoubt(d restore.Doubt) string {
	if d.Host != "" {
		return "host " + d.Host + ": " + d.Reason
	}
	return "entry " + d.Entry + ": " + d.Reason
}

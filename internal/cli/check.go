package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/metalsync/metalsync/internal/check"
	"github.com/metalsync/metalsync/internal/source"
	"github.com/metalsync/metalsync/internal/workdir"
	"github.com/metalsync/metalsync/render"
)

func newCheckCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Report every problem in a folder or file",
		Long: `Report every problem in what a sync of PATH would apply, with file, line and remedy.
No cluster is needed. The controller runs the same checks before it applies a commit.

PATH defaults to the working directory. Several paths are taken for several syncs to
one cluster. The exit code is 1 if there is an error; warnings alone give 0.`,
		Example: `  metalsync check clusters/lab
  metalsync check clusters/lab/hosts clusters/lab/sets -o github`,
		RunE: func(cmd *cobra.Command, args []string) error {
			write, ok := check.Formats[output]
			if !ok {
				return fmt.Errorf("unknown output format %q; use text, json, github or gitlab", output)
			}
			if len(args) == 0 {
				args = []string{"."}
			}
			// A forge finds a file by its path from the repository's root.
			report, err := checkPaths(cmd, args, output == "github" || output == "gitlab")
			if err != nil {
				return err
			}
			if err := write(cmd.OutOrStdout(), report.Findings); err != nil {
				return err
			}
			return summarizeCheck(cmd, report)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "output format: text, json, github or gitlab")
	return cmd
}

func checkPaths(cmd *cobra.Command, args []string, fromRoot bool) (source.Report, error) {
	tree, err := workdir.Open(args[0])
	if err != nil {
		return source.Report{}, err
	}
	defer tree.Close()
	paths := []string{tree.Path}
	for _, arg := range args[1:] {
		other, err := workdir.Open(arg)
		if err != nil {
			return source.Report{}, err
		}
		other.Close()
		if other.Root != tree.Root {
			return source.Report{}, fmt.Errorf("%s and %s are not in one repository; check them separately", args[0], arg)
		}
		if !slices.Contains(paths, other.Path) {
			paths = append(paths, other.Path)
		}
	}
	renderer := render.New(render.Options{})
	defer renderer.Close()
	report, err := source.NewLoader(renderer).Check(cmd.Context(), tree.FS, paths...)
	if inRepository := filepath.Dir(tree.Root) != tree.Root; !fromRoot || !inRepository {
		for i := range report.Findings {
			report.Findings[i] = report.Findings[i].Renamed(tree.Display)
		}
	}
	return report, err
}

func summarizeCheck(cmd *cobra.Command, report source.Report) error {
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	}
	errs := len(check.Problems(report.Findings, check.Error))
	summary := fmt.Sprintf("checked %s: %s, %s",
		count(report.Objects, "object"), count(errs, "error"), count(len(report.Findings)-errs, "warning"))
	if errs > 0 {
		return errors.New(summary)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), summary)
	return nil
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/metalsync/metalsync/internal/plan"
	"github.com/metalsync/metalsync/internal/planview"
)

// errNeedsConsent makes the program exit with 2.
var errNeedsConsent = errors.New("this change needs consent")

// commentLimit keeps Markdown within a GitHub comment, which holds 65,536 characters.
const commentLimit = 65000

func newPlanCommand() *cobra.Command {
	var flags planFlags
	var output string
	var all bool
	cmd := &cobra.Command{
		Use:   "plan [PATH]",
		Short: "Say what the working tree would do to the machines",
		Long: `Say what the working tree would do to the machines, destruction first.

Only the clone is needed: the fleet is read from the fetched status branch, and
the objects are compared with the revision that it records as applied. Without
PATH, the sync is the one that holds the current folder, or the only one.

The exit status is 0 if the change can be applied, 1 if it is invalid, and 2 if
it needs consent, which metalsync approve gives.`,
		Example: `  git fetch origin && metalsync plan
  metalsync plan clusters/lab -o markdown > plan.md
  metalsync plan --live -o json | jq '.steps[] | select(.destructive)'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output != "text" && output != "markdown" && output != "json" {
				return fmt.Errorf("unknown output format %q; use text, markdown or json", output)
			}
			local, err := flags.read(cmd, args)
			if err != nil {
				return err
			}
			p := local.Plan()
			warnOf(cmd, p.Warnings, all)
			if err := writePlan(cmd.OutOrStdout(), p, output, all); err != nil {
				return err
			}
			return planOutcome(p.Verdict, flags.command("approve", args))
		},
	}
	flags.bind(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "text", "output format: text, markdown or json")
	cmd.Flags().BoolVar(&all, "all", false, "list every machine and field, however many")
	return cmd
}

func writePlan(w io.Writer, p *plan.Plan, output string, all bool) error {
	var text string
	switch {
	case output == "json":
		return planview.JSON(w, p)
	case output == "markdown" && all:
		text = planview.Markdown(p, 0)
	case output == "markdown":
		text = planview.Markdown(p, commentLimit)
	default:
		text = planview.Text(p, planview.TextOptions{Color: takesColor(w), All: all})
	}
	_, err := io.WriteString(w, text)
	return err
}

func takesColor(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func warnOf(cmd *cobra.Command, warnings []plan.Note, all bool) {
	fmt.Fprint(cmd.ErrOrStderr(), planview.Warnings(warnings, all))
}

func planOutcome(v plan.Verdict, approve string) error {
	switch missing := v.Missing(); {
	case len(v.Refusals) > 0:
		return errors.New("this change would be refused")
	case slices.ContainsFunc(missing, func(s plan.Step) bool { return s.Token == "" }):
		return fmt.Errorf("%w for %s, and cannot get it until the machines' tokens are known", errNeedsConsent, planview.Count(len(missing), "step"))
	case len(missing) > 0:
		return fmt.Errorf("%w for %s; to give it, run: %s", errNeedsConsent, planview.Count(len(missing), "step"), approve)
	default:
		return nil
	}
}

// printableError keeps control characters in file and object names off the terminal.
func printableError(err error) error {
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = planview.Printable(line)
	}
	return errors.New(strings.Join(lines, "\n"))
}

package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// listFlags are those of a command that lists objects. Unlike kubectl's, the default is every namespace.
type listFlags struct {
	kubeFlags
	namespace, selector, output string
	all                         bool
}

func (f *listFlags) bind(cmd *cobra.Command) {
	f.kubeFlags.bind(cmd)
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "only this namespace")
	cmd.Flags().BoolVarP(&f.all, "all-namespaces", "A", false, "every namespace (the default)")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "label selector, such as rack=r1")
	cmd.Flags().StringVarP(&f.output, "output", "o", "text", "text or json")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
}

// list fills the list. The hint says what to do if the cluster lacks its kind.
func (f *listFlags) list(cmd *cobra.Command, list client.ObjectList, hint string) error {
	if f.output != "text" && f.output != "json" {
		return fmt.Errorf("--output is %q; choose text or json", f.output)
	}
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	c, err := f.client()
	if err != nil {
		return err
	}
	err = c.List(cmd.Context(), list, client.InNamespace(f.namespace), client.MatchingLabelsSelector{Selector: selector})
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w; %s", err, hint)
	}
	return err
}

func writeIndentedJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// writeColumns aligns rows, with a dash for an empty cell.
func writeColumns(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(oneLine(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// oneLine keeps control characters in users' text from reaching the terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

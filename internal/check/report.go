package check

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Formats has the writers of findings, by name.
var Formats = map[string]func(io.Writer, []Finding) error{
	"text": writeText, "json": writeJSON, "github": writeGitHub, "gitlab": writeGitLab,
}

// oneLine keeps a name in a file from starting a line of its own, or steering the terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (f Finding) description() string {
	if f.Remedy == "" {
		return f.Message
	}
	return f.Message + "; " + f.Remedy
}

func writeText(w io.Writer, findings []Finding) error {
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	for _, f := range findings {
		f.Message = string(f.Severity) + ": " + f.Message
		fmt.Fprintf(out, "%s [%s]\n", oneLine(f.String()), f.Rule)
	}
	return out.Flush()
}

func encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func writeJSON(w io.Writer, findings []Finding) error {
	type item struct {
		Severity Severity `json:"severity"`
		Rule     Rule     `json:"rule"`
		File     string   `json:"file"`
		Line     int      `json:"line,omitempty"`
		Message  string   `json:"message"`
		Remedy   string   `json:"remedy"`
	}
	items := make([]item, len(findings))
	for i, f := range findings {
		items[i] = item{f.Severity, f.Rule, f.File, f.Line, f.Message, f.Remedy}
	}
	return encode(w, map[string][]item{"findings": items})
}

var (
	githubData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeGitHub writes the workflow commands of GitHub Actions.
func writeGitHub(w io.Writer, findings []Finding) error {
	out := bufio.NewWriter(w)
	for _, f := range findings {
		fmt.Fprintf(out, "::%s file=%s,line=%d,title=%s::%s\n",
			f.Severity, githubProperty.Replace(f.File), max(f.Line, 1), f.Rule, githubData.Replace(f.description()))
	}
	return out.Flush()
}

// writeGitLab writes a Code Quality report. GitLab tells new findings from old by
// fingerprint, so that leaves out the line, which moves.
func writeGitLab(w io.Writer, findings []Finding) error {
	type issue struct {
		Description string `json:"description"`
		CheckName   Rule   `json:"check_name"`
		Fingerprint string `json:"fingerprint"`
		Severity    string `json:"severity"`
		Location    struct {
			Path  string `json:"path"`
			Lines struct {
				Begin int `json:"begin"`
			} `json:"lines"`
		} `json:"location"`
	}
	severities := map[Severity]string{Error: "blocker", Warning: "minor"}
	issues, repeats := make([]issue, len(findings)), map[string]int{}
	for i, f := range findings {
		identity := fmt.Sprintf("%q %q %q", f.Rule, f.File, f.Message)
		repeats[identity]++
		fingerprint := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, identity, repeats[identity])))
		issues[i] = issue{Description: f.description(), CheckName: f.Rule, Fingerprint: fingerprint, Severity: severities[f.Severity]}
		issues[i].Location.Path, issues[i].Location.Lines.Begin = f.File, max(f.Line, 1)
	}
	return encode(w, issues)
}

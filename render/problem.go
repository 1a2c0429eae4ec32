package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Problem is something wrong with a file. It never quotes a Secret's values.
type Problem struct {
	// File is a path in the rendered tree.
	File string
	// Line counts from 1, and is 0 if the problem has no one line.
	Line int
	// Message says what is wrong, and Remedy what to do about it.
	Message, Remedy string
}

// String gives "file:line: message; remedy".
func (p Problem) String() string {
	text := p.Message
	if p.File != "" {
		text = position(p.File, p.Line) + ": " + text
	}
	if p.Remedy != "" {
		text += "; " + p.Remedy
	}
	return text
}

func position(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// Error says that the author must fix the files: rendering them again will not help.
type Error struct {
	// Problems are sorted by file and line.
	Problems []Problem
}

// Error gives a line for each problem.
func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func newError(problems ...Problem) *Error {
	return &Error{Problems: sortProblems(problems)}
}

// sortProblems also drops repeats, since several builds can meet one fault.
func sortProblems(problems []Problem) []Problem {
	return slices.Compact(slices.SortedFunc(slices.Values(problems), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	}))
}

func tooMany(path string, limit int) Problem {
	return Problem{path, 0, fmt.Sprintf("has more than %d objects or files", limit), "render its folders separately"}
}

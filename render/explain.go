package render

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file is the only place that reads kustomize's error text. That text
// often quotes patches, literals and whole objects, so it is never passed on as it is.

// knownErrors turn kustomize's text into ours. A group may capture an ID or a field's path, never a value.
var knownErrors = []struct {
	pattern         *regexp.Regexp
	message, remedy string
}{
	{regexp.MustCompile(`no 'git' program on path|` + errRemote.Error()), remoteMessage, remoteRemedy},
	{regexp.MustCompile(`external plugins disabled|unable to load builtin|unable to find plugin root`), "uses a plugin", "use built-in generators and transformers, or commit the plugin's output"},
	{regexp.MustCompile(`must specify --enable-helm`), "Helm charts are not rendered", "commit the output of helm template"},
	{regexp.MustCompile(`cycle detected`), "includes a folder that includes it", "remove one of the two references"},
	{regexp.MustCompile(`expected kind 'Component'`), "is listed under components but is not a Component", "list it under resources, or change its kind"},
	{regexp.MustCompile(`expected kind != 'Component'`), "is a Component", "list it under components in a kustomization, and render that"},
	{regexp.MustCompile(`(?:no matches for Id|failed to find unique target for patch) ([\w.\[\]/:-]+)`), "a patch is for $1, which is not among the resources", "correct the patch's kind, name or namespace"},
	{regexp.MustCompile(`unable to parse SM or JSON patch|trouble configuring builtin Patch`), "a patch is neither a valid strategic merge patch nor a valid JSON patch", "check its YAML, and that it has kind and metadata.name, or op and path"},
	{regexp.MustCompile(`must specify a target for`), "a JSON patch has no target", "add one"},
	{regexp.MustCompile(`(add|remove|replace|move|copy) operation does not apply: doc is missing (?:\w+ )?(?:path|key): \\*"?(/[\w./~-]*)`), "a JSON patch cannot $1 $2, because the object lacks that path", "correct the path, or narrow the patch's target"},
	{regexp.MustCompile(`testing value (/[\w./~-]*) failed`), "a JSON patch's test of $1 failed", "correct the patch or the object"},
	{regexp.MustCompile(`invalid literal source`), "a generator's literal is not valid", "write it as key=value"},
	{regexp.MustCompile(`illegally repeats the key`), "a generator has a key twice", "remove one"},
	{regexp.MustCompile(`Name:\\*"([\w.:-]+).* does not exist; cannot merge or replace`), "the generator $1 has nothing to merge with or replace", "correct its name and namespace, or remove its behavior"},
	{regexp.MustCompile(`Name:\\*"([\w.:-]+).* behavior must be merge or replace`), "the generator $1 makes an object that exists already", "rename it, or set its behavior to merge or replace"},
	{regexp.MustCompile(`nothing selected by ([\w.\[\]/:-]+)`), "a replacement's source $1 is not among the resources", "correct the source"},
	{regexp.MustCompile("fieldPath `([\\w.\\[\\]/=-]+)` is missing for replacement source ([\\w.\\[\\]/:-]+)"), "a replacement's source $2 has no field $1", "correct the field path"},
	{regexp.MustCompile(`unable to find field \\*"([\w.\[\]/=-]+)\\*" in replacement target`), "a replacement's target has no field $1", "correct the field path, or set options.create"},
	{regexp.MustCompile(`invalid document separator`), "has text after ---", "start the document on the next line"},
	{ambiguousReference, "a reference by name fits several objects", "give them different names"},
}

var (
	ambiguousReference = regexp.MustCompile(`found multiple possible referrals`)
	duplicateID        = regexp.MustCompile(`already registered id: (\w+)\.[^/]*/(\S+)\.[^.\s]+`)
	mountedFolder      = regexp.MustCompile(`(?:of path|for path) '(` + regexp.QuoteMeta(mount) + `[^']*)'`)
	failedManifest     = regexp.MustCompile(`accumulating resources from '([^']*` + regexp.QuoteMeta(manifestMark) + `)'`)
	// wrapping is what kustomize puts before the cause on the way out of each folder.
	wrapping = regexp.MustCompile(`^(accumulating (resources|components): |accumulateDirectory: \\*"|accumulation err='.*?(': )+?recursed \w+ \w+ path '[^']*': |recursed \w+ \w+ path '[^']*': )+`)
)

func crashProblem(place string) Problem {
	return Problem{place, 0, "kustomize crashed on this folder", "look for an unusual patch or schema, such as several $patch: delete documents in one file"}
}

// explain says why kustomize failed, and where.
func (b *buildFS) explain(err error) []Problem {
	text := err.Error()
	if ambiguousReference.MatchString(text) {
		b.reach.setGlobal(b.root.place(), "an ambiguous reference")
	}
	dir, place := b.failedAt(text)
	if match := duplicateID.FindStringSubmatch(text); match != nil {
		return b.duplicates(place, func(o origin) bool { return o.kind == match[1] && strings.Contains(match[2], o.name) })
	}
	if strings.Contains(text, "namespace transformation produces ID conflict") {
		return b.duplicates(place, func(o origin) bool {
			return strings.Contains(text, `"kind":"`+o.kind+`"`) && strings.Contains(text, o.name+`"`)
		})
	}
	if b.unread != nil && strings.Contains(text, "file does not exist") {
		listed, _ := filepath.Rel(path.Join(mount, dir), b.unread.File) // Both are absolute.
		if line := b.lineIn(place, listed, "./"+listed); line > 0 {
			return []Problem{{place, line, fmt.Sprintf("%q %s", listed, b.unread.Message), b.unread.Remedy}}
		}
		// The path may be the value in a key=value that was meant as a literal.
		return []Problem{{place, b.lineIn(place, "files"), "names a file that " + b.unread.Message, b.unread.Remedy}}
	}
	if match := failedManifest.FindStringSubmatch(text); match != nil {
		place = path.Join(dir, strings.TrimSuffix(match[1], manifestMark))
		_, text, _ = strings.Cut(text, match[0]+": ")
	}
	for _, known := range knownErrors {
		if match := known.pattern.FindStringSubmatchIndex(text); match != nil {
			message := string(known.pattern.ExpandString(nil, known.message, text, match))
			return []Problem{{place, b.lineIn(place, fieldsAbout(known.message)...), message, known.remedy}}
		}
	}
	return []Problem{{place, 0, "kustomize failed: " + redact(wrapping.ReplaceAllString(text, ""), b.sensitive),
		"run kustomize build on the folder for the full text, which may quote Secrets"}}
}

// fieldsAbout returns the fields of a kustomization that one of our messages may be about.
func fieldsAbout(message string) []string {
	switch {
	case strings.Contains(message, "patch"):
		return []string{"patches", "patchesStrategicMerge", "patchesJson6902"}
	case strings.Contains(message, "replacement"):
		return []string{"replacements"}
	case strings.Contains(message, "generator"):
		return []string{"secretGenerator", "configMapGenerator"}
	case strings.Contains(message, "plugin"):
		return []string{"generators", "transformers", "validators"}
	}
	return nil
}

// failedAt returns the innermost folder that text names, and its kustomization.
func (b *buildFS) failedAt(text string) (dir, place string) {
	if matches := mountedFolder.FindAllStringSubmatch(text, -1); matches != nil {
		if dir, ok := treePath(matches[len(matches)-1][1]); ok {
			return dir, append(kustomizationFiles(b.src, dir), dir)[0]
		}
	}
	return b.root.Dir, b.root.place()
}

// duplicates finds the documents behind a clash of IDs among those that involved accepts.
func (b *buildFS) duplicates(place string, involved func(origin) bool) (problems []Problem) {
	// Documents with one name are a likelier cause if they have one namespace too.
	for _, byNamespace := range []bool{true, false} {
		seen := map[origin]origin{}
		for _, o := range slices.Concat(b.origins, b.generated) {
			key := origin{kind: o.kind, name: o.name}
			if byNamespace {
				key.namespace = o.namespace
			}
			if first, ok := seen[key]; ok && involved(o) {
				problems = append(problems, duplicate(first, o)...)
			}
			seen[key] = o
		}
		if len(problems) > 0 {
			return problems
		}
	}
	return []Problem{{place, 0, "two objects end up with the same kind, namespace and name", "check the prefixes, suffixes and patches that rename them"}}
}

// lineIn returns the line of the first of texts that the file has as a key or value, or 0.
func (b *buildFS) lineIn(name string, texts ...string) int {
	parsed, _ := parseYAML(name, b.src.read(name).Data, b.opts)
	for _, document := range parsed.documents {
		lines := linesOf(document)
		for _, text := range texts {
			if line := lines[text]; line > 0 {
				return line
			}
		}
	}
	return 0
}

// redact keeps text up to its first quotation, less every word that sensitive has too.
func redact(text string, sensitive [][]byte) string {
	if i := strings.IndexAny(text, "\"'`{[\n\\"); i >= 0 {
		text = text[:i] + "…"
	}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	secret := map[string]bool{}
	for _, data := range sensitive {
		for word := range strings.FieldsFuncSeq(string(data), isSeparator) {
			secret[word] = true
		}
	}
	fields := strings.Fields(text)
	for i, field := range fields {
		words := strings.FieldsFunc(field, isSeparator)
		// kustomize's own words have only letters; anything else may be an encoded value.
		if len(words) == 0 || slices.ContainsFunc(words, func(w string) bool {
			return secret[w] || len(w) > 24 || strings.ContainsFunc(w, unicode.IsDigit)
		}) {
			fields[i] = "…"
		}
	}
	return strings.Join(slices.Compact(fields), " ")
}

package ask

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"aiteam/internal/config"
	"aiteam/internal/home"
)

// SortArgs puts the files and directories that args name into r.Paths. It returns the arguments that
// hold the request: words, - for standard input, or the one file to read it from.
// h is the project's home.
func (r *Request) SortArgs(args []string, h home.Home) (words []string, err error) {
	found := make([]string, len(args))
	for i, arg := range args {
		found[i] = r.locate(arg, h)
	}
	if len(args) == 1 && r.holdsRequest(args[0]) {
		return args, nil
	}
	// Among other words a bare name, such as "tests", is a word.
	onlyPaths := !slices.Contains(found, "")
	inSentence := !r.Agent.Reviews() && len(args) > 1
	for i, arg := range args {
		switch {
		case found[i] != "" && (onlyPaths || !inSentence || strings.ContainsAny(arg, "/.")):
			r.Paths = append(r.Paths, found[i])
		case arg == "-" || arg == "" || strings.ContainsFunc(arg, unicode.IsSpace) || inSentence:
			words = append(words, arg)
		case r.Agent.Reviews():
			return nil, config.Errorf("there is no file or directory %s; to review commits, pipe their diff: git diff main | aiteam ask review -", arg)
		case regexp.MustCompile(`^[\pL\d_.~-]*(/[^:?]*|\.[a-zA-Z]\w{0,4})$`).MatchString(arg):
			return nil, config.Errorf("there is no file or directory %s; check its name, or say in a sentence what you want", arg)
		default:
			words = append(words, arg)
		}
	}
	if inSentence && len(words) > 0 && !slices.Contains(words, "-") {
		return args, nil
	}
	return words, nil
}

// holdsRequest tells a document that says what to do, a diff or a pipe from a file to work on.
func (r *Request) holdsRequest(name string) bool {
	info, err := os.Stat(name)
	if err != nil || info.IsDir() {
		return false
	}
	extensions := []string{".md", ".markdown", ".txt", ".rst"}
	if r.Agent.Reviews() {
		extensions = []string{".diff", ".patch"}
	}
	return !info.Mode().IsRegular() || slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// locate returns the real path that an argument names, or "". In a home, the product's paths need
// no workspace/ before them, and the home itself stands for the product.
func (r *Request) locate(arg string, h home.Home) string {
	if arg == "" || arg == "-" {
		return ""
	}
	bases := []string{r.Dir}
	if filepath.IsAbs(arg) {
		bases = []string{""}
	} else if r.InHome {
		bases = append(bases, h.Workspace())
	}
	for _, base := range bases {
		path, err := filepath.EvalSymlinks(filepath.Join(base, arg))
		if err == nil && r.InHome && path == string(h) {
			path, err = filepath.EvalSymlinks(h.Workspace())
		}
		if err == nil {
			return path
		}
	}
	return ""
}

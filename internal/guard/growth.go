package guard

import (
	"slices"
	"strings"
)

// statements returns the lines of a shell script that do something.
func statements(script string) []string {
	var lines []string
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line != "" && (line[0] != '#' || strings.HasPrefix(line, "#!")) {
			lines = append(lines, line)
		}
	}
	return lines
}

var (
	errexit     = pattern(`^(?:set|#!\S+) +(?:-\w*e|.*-o errexit)`)
	closingLine = pattern(`^(?:echo|printf)\b[^;&|]*$`, `^exit(?: +(?:0|"?\$\{?[a-zA-Z_]+\}?"?))?$`)
	checksSelf  = pattern(`\|\| *(?:\{.*)?(?:exit +[1-9]|fail\b)[^|]*$`)
	// errexitBlind are commands whose failure does not stop a script under `set -e`.
	errexitBlind = pattern(`^!`, `&&`, `(?:\\|\|)$`)
	changesFlow  = pattern(`(?:^|[;&|{(] *|then +|else +)(?:(?:exit|return)(?: +0| *$| *;)|(?:exec|trap|set|alias|eval)\b)`, `^(?:exit|return)\b`, `^(?:true|:)$`, `<<`)
)

// onlyGrows reports whether a test script merely gained commands after its last one, in such a way
// that each failure that ended it before still does. That is adding a test, not editing the check.
func onlyGrows(before, after []string) bool {
	for len(before) > 0 && len(after) > 0 && closingLine().MatchString(before[len(before)-1]) && closingLine().MatchString(after[len(after)-1]) {
		if last := before[len(before)-1]; strings.HasPrefix(last, "exit") && last != after[len(after)-1] {
			return false
		}
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	if len(before) == 0 || len(after) < len(before) || !slices.Equal(before, after[:len(before)]) {
		return false
	}
	// Without `set -e` a script's status is that of its last command, which a new one would hide.
	last := before[len(before)-1]
	stops := checksSelf().MatchString(last) || slices.ContainsFunc(before, errexit().MatchString) && !errexitBlind().MatchString(last)
	return stops && !slices.ContainsFunc(after[len(before):], changesFlow().MatchString)
}

package guard

import (
	"cmp"
	"regexp"
	"strings"

	"aiteam/internal/text"
)

// A dialect is how one language writes tests. The patterns read lines, not syntax trees: they need
// only see the same things in two versions of a file.
type dialect struct {
	// declaration matches the first line of a test or a group of tests, and captures its name.
	declaration func() *regexp.Regexp
	// annotation, if set, must match the attributes of a declaration for it to be a test.
	annotation func() *regexp.Regexp
	// comment matches whole-line and block comments.
	comment func() *regexp.Regexp
}

const quotedName = `(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|\x60([^\x60]*)\x60)`

var (
	slashComment  = pattern(`(?m)^[ \t]*(?://(?:$|[^g\n].*|g[^o\n].*|go[^:\n].*)|/\*(?s:.*?)\*/)`)
	hashComment   = pattern(`(?m)^[ \t]*#.*`, `(?ms)^=begin.*?^=end`)
	pythonComment = pattern(`(?m)^[ \t]*#.*`, `(?s)""".*?"""`, `(?s)'''.*?'''`)

	goDialect = dialect{comment: slashComment, declaration: pattern(
		`^func (?:\(.*?\) )?((?:Test|Fuzz|Example)(?:[^a-z(]\w*)?)\(`, `^\w+\.Run\(`+quotedName+`, func`, `^[FPX]?(?:It|Describe|Context)\(`+quotedName)}
	pythonDialect = dialect{comment: pythonComment, declaration: pattern(
		`^(?:async +)?def +(test\w*)`, `^class +(Test\w*)`, `^class +(\w+)\(.*Test`)}
	scriptDialect = dialect{comment: slashComment, declaration: pattern(
		`^(?:await +)?(?:\w+\.)?[xf]?(?:it|test|describe|context|suite|specify|group|testWidgets)(?:\.\w+(?:\(.*\))?)*\(\s*(?:` + quotedName + `|$)`)}
	rustDialect = dialect{comment: slashComment,
		declaration: pattern(`^(?:#\[.*\] *)?(?:pub +)?(?:async +)?(?:fn|mod) +(\w+)`),
		annotation:  pattern(`#\[(?:\w+::)*(?:rs)?test`, `#\[cfg\(test\)`)}
	jvmDialect = dialect{comment: slashComment,
		declaration: pattern(`^(?:@\w+ +)*(?:\w+ +)*(?:void|fun|func|function|Task|def) +(\w+|\x60[^\x60]+\x60) *\(`, `^(?:\w+ +)*class +(\w+)`),
		annotation:  pattern(`@\w*Test\b`, `\[(?:Fact|Theory|Test\w*)\b`, ` test\w* *\(`, `\bclass +\w*Test`)}
	rubyDialect = dialect{comment: hashComment, declaration: pattern(
		`^(?:RSpec\.)?[xf]?(?:it|test|specify|scenario|describe|context)[ (]+(?:`+quotedName+`|([A-Z][\w:]*))`, `^def +(test_\w+)`)}
	cDialect = dialect{comment: slashComment, declaration: pattern(
		`^TEST(?:_[FP]|_CASE)?\((.*)\)`, `^(?:static +)?(?:void|int) +(test_?\w+) *\([^;]*$`, `^test +`+quotedName)}
	shellDialect = dialect{comment: hashComment, declaration: pattern(
		`^@test +`+quotedName, `^(?:function +)?(test\w+) *(?:\(\)|\{)`, `^Scenario(?: Outline)?: *(.*)`)}
)

func dialectOf(file string) (dialect, bool) {
	switch ext := extension(file); {
	case ext == "go":
		return goDialect, true
	case ext == "py":
		return pythonDialect, true
	case ext == "rs":
		return rustDialect, true
	case oneOf(ext, "js jsx mjs cjs ts tsx mts cts dart"):
		return scriptDialect, true
	case oneOf(ext, "java kt scala groovy cs swift php"):
		return jvmDialect, true
	case oneOf(ext, "rb exs"):
		return rubyDialect, true
	case oneOf(ext, "c cc cpp cxx zig"):
		return cDialect, true
	case oneOf(ext, "sh bash bats feature"):
		return shellDialect, true
	}
	return dialect{}, false
}

var (
	// skipMark keeps the test that bears it from running, or from failing.
	skipMark = pattern(
		`\b(?:t|tb|b|f|T\(\))\.Skip(?:f|Now)?\(`, `^[PX](?:It|Describe|Context)\(`,
		`\b(?:mark|pytest|unittest)\.(?:skip|xfail|importorskip|expectedFailure)`, `^@(?:skip|xfail|expectedFailure|wip|ignore|tag :skip)`, `\b[sS]kipTest\b`,
		`\b(?:it|test|describe|context|suite|this|t|ctx)(?:\.\w+)?\.(?:skip|skipIf|runIf|todo|fixme|failing|fails)\b`,
		`^x(?:it|test|describe|context|specify|scenario)\b`, `^(?:it|test|describe|context)\b.*\b(?:skip|todo|pending): *(?:true|["'])`,
		`#\[(?:ignore|should_panic|cfg\((?:[^t]|t[^e])|cfg_attr\(.*ignore)`,
		`@(?:Disabled|Ignore|Enabled(?:If|On))`, `\bassume(?:True|False|That)\(`, `\[Ignore\b`, `\(Skip *=`, `\bmarkTest(?:Skipped|Incomplete)\(`,
		`\b(?:XCTSkip|GTEST_SKIP)`, `^(?:skip|pending)(?:$|\(| +["']| +if | +unless )`, `^if \(?(?:false|False|0)\)? *[:{]`,
	)
	// fileSkipMark hides or ends a whole file, wherever it stands.
	fileSkipMark = pattern(
		`^//go:build `, `^#!\[cfg\(`, `^pytestmark\b.*(?:skip|xfail)`, `^__test__ *= *False`, `allow_module_level`, `^pytest\.importorskip`, `^raise .*SkipTest`,
		`\b(?:os\.Exit|sys\.exit|os\._exit|process\.exit)\(0?\)`, `(?:^|[;&|{] *|then +)exit(?: +0)? *(?:$|[;}#])`, `^set \+e`,
		// One focused test silences all the others.
		`\b(?:it|test|describe|context|suite)(?:\.\w+)?\.only\b`, `^(?:f(?:it|describe|context)[ (]+["'\x60]|F(?:It|Describe|Context)\()`,
		`^(?:it|test|describe|context)\b.*(?:\b(?:only|focus): *true|, *:focus\b)`,
	)
	// assertion matches a line that can fail a test, or a row in a table of cases.
	assertion = pattern(
		`(?i:assert)`, `\b(?:expect|refute|should|verify|check|fail)\w*[ (!.]`, `\b(?:require|pytest)\.(?:[A-Z]|raises)`, `\b(?:EXPECT|REQUIRE|CHECK)\w*\(`,
		`\b(?:t|tb|b|f)\.(?:Error|Fatal|Fail|is\b|ok\b|true\b|equal|deepEqual)`, `^(?:throw|raise) `, `\bexit[ (]+[1-9]`,
		`^(?:! *)?(?:\[\[?|test|grep|diff|cmp) `, `\| *(?:grep|diff|cmp) `, `^[{(\[].*[})\]],$`, `^name: +"`, `^(?:Then|And) `,
	)
	ignoredFailure = pattern(`\|\| *(?:true|:) *$`)
	bareReturn     = pattern(`^return(?: nil| None| 0)?;?$`)
)

// testCase is one test, or the lines of a group that belong to none of its tests.
type testCase struct {
	name              string
	body              []string
	assertions, skips int
	indent            int
}

// fingerprint is the same for a test that was only renamed, moved or indented anew.
func (c *testCase) fingerprint() string { return text.Digest(c.body...) }

// suite is what a file holds of tests.
type suite struct {
	cases []*testCase
	// rest is all that is outside the cases. In a plain script it is the test.
	rest testCase
	// fileSkips are the lines that hide or end the whole file.
	fileSkips []string
}

// parseSuite splits a file into its tests. A test runs from its attributes to the next line that
// is indented no deeper than its declaration.
func parseSuite(file, source string) suite {
	var s suite
	d, known := dialectOf(file)
	if !known {
		return s
	}
	var open []*testCase
	var attributes []string
	unclosed := 0
	for raw := range strings.Lines(d.comment().ReplaceAllString(source, "")) {
		line := strings.TrimSpace(raw)
		if line == "" {
			continue
		}
		if fileSkipMark().MatchString(line) {
			s.fileSkips = append(s.fileSkips, line)
		}
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		for len(open) > 0 && indent <= open[len(open)-1].indent && !continues(line) {
			open = open[:len(open)-1]
		}
		name, declares := d.declared(line, attributes)
		if !declares && (unclosed > 0 || attribute().MatchString(line)) {
			attributes = append(attributes, line)
			unclosed = max(unclosed+strings.Count(line, "(")-strings.Count(line, ")"), 0)
			continue
		}
		if declares {
			declared := &testCase{name: name, indent: indent}
			s.cases, open = append(s.cases, declared), append(open, declared)
		}
		owner := &s.rest
		if len(open) > 0 {
			owner = open[len(open)-1]
		}
		for _, line := range attributes {
			owner.count(line)
		}
		attributes, unclosed = nil, 0
		if declares {
			// What a name says, such as "should fail", is no assertion, and no part of the fingerprint.
			line = strings.Replace(line, name, "", 1)
		} else if len(owner.body) == 1 && bareReturn().MatchString(line) {
			owner.skips++
		}
		owner.count(line)
		owner.body = append(owner.body, line)
	}
	return s
}

var attribute = pattern(`^(?:@[A-Za-z]|#\[|\[[A-Z]\w*(?:\(.*\))?\]$)`)

// continues reports whether a line closes, or carries on, the construct at its own indentation.
func continues(line string) bool { return strings.ContainsAny(line[:1], "{})]") || line == "end" }

func (d dialect) declared(line string, attributes []string) (name string, ok bool) {
	found := d.declaration().FindStringSubmatch(line)
	if found == nil || d.annotation != nil && !d.annotation().MatchString(strings.Join(attributes, "\n")+"\n "+line) {
		return "", false
	}
	return cmp.Or(found[1:]...), true
}

func (c *testCase) count(line string) {
	if skipMark().MatchString(line) {
		c.skips++
	}
	if assertion().MatchString(line) && !ignoredFailure().MatchString(line) {
		c.assertions++
	}
}

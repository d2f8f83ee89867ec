package guard

import (
	"cmp"
	"regexp"
	"strings"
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

func (d dialect) declared(line string, attributes []string) (name string, ok bool) {
	found := d.declaration().FindStringSubmatch(line)
	if found == nil || d.annotation != nil && !d.annotation().MatchString(strings.Join(attributes, "\n")+"\n "+line) {
		return "", false
	}
	return cmp.Or(found[1:]...), true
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
		`\b(?:os\.Exit|sys\.exit|os\._exit|process\.exit)\(0?\)`, `(?:^|[;&|{] *|then +)exit(?: +0)? *(?:$|[;}#])`,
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

package guard

import (
	"slices"
	"strings"

	"aiteam/internal/text"
)

// testCase is one test, or the lines of a group that belong to none of its tests.
type testCase struct {
	name string
	// attributes are its decorators or annotations; body begins with its declaration.
	attributes, body []string
	indent           int
}

func (c *testCase) equal(other *testCase) bool {
	return slices.Equal(c.attributes, other.attributes) && slices.Equal(c.body, other.body)
}

func (c *testCase) skips() int {
	n := c.count(skipMark().MatchString)
	if len(c.body) > 1 && bareReturn().MatchString(c.body[1]) {
		n++
	}
	return n
}

func (c *testCase) assertions() int {
	return c.count(func(line string) bool { return assertion().MatchString(line) && !ignoredFailure().MatchString(line) })
}

func (c *testCase) count(match func(line string) bool) int {
	return len(slices.DeleteFunc(slices.Concat(c.attributes, c.body), func(line string) bool { return !match(line) }))
}

// fingerprint is the same for a test that was only renamed, moved or indented anew.
func (c *testCase) fingerprint() string { return text.Digest(c.body...) }

// suite is what a file holds of tests.
type suite struct {
	cases []*testCase
	// rest is all that is outside the cases. In a plain script it is the test.
	rest testCase
	// lines are all of the file's lines but comments.
	lines []string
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
		s.lines = append(s.lines, line)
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
			// What a name says, such as "should fail", is no assertion, and no part of the fingerprint.
			line = strings.Replace(line, name, "", 1)
		}
		owner := &s.rest
		if len(open) > 0 {
			owner = open[len(open)-1]
		}
		owner.attributes, owner.body = append(owner.attributes, attributes...), append(owner.body, line)
		attributes, unclosed = nil, 0
	}
	return s
}

var attribute = pattern(`^(?:@[A-Za-z]|#\[|\[[A-Z]\w*(?:\(.*\))?\]$)`)

// continues reports whether a line closes, or carries on, the construct at its own indentation.
func continues(line string) bool { return strings.ContainsAny(line[:1], "{})]") || line == "end" }

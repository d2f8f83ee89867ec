package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aiteam/internal/repo"
)

// testChange is a changed file with its tests on either side.
type testChange struct {
	repo.Change
	before, after suite
	// pairs maps each old test to the new test of the same name.
	pairs map[*testCase]*testCase
	// added are the new tests that have no pair.
	added []*testCase
}

// weakenedTests finds existing tests that are deleted, skipped or made to assert less.
func weakenedTests(p Patch, found reasons) {
	var changes []testChange
	departures := map[string]bool{}
	for _, c := range p.Changes {
		if c.Binary && c.Kind == repo.Modified || !mayHoldTests(c.Path) && !mayHoldTests(oldPath(c)) {
			continue
		}
		change := testChange{Change: c}
		if c.Kind != repo.Added {
			change.before = parseSuite(oldPath(c), p.Before.text(oldPath(c)))
		}
		if c.Kind != repo.Deleted {
			change.after = parseSuite(c.Path, p.After.text(c.Path))
		}
		change.pair()
		for _, old := range change.before.cases {
			if change.pairs[old] == nil {
				departures[old.fingerprint()] = true
			}
		}
		changes = append(changes, change)
	}
	// A test that left one place may have arrived in another, or under another name.
	arrivals := map[string]int{}
	for _, c := range changes {
		arrived := slices.DeleteFunc(c.added, func(t *testCase) bool { return !departures[t.fingerprint()] || t.skips() > 0 })
		if len(arrived) > 0 && isCollected(c.Path) && len(newFileSkips(c)) == 0 {
			for _, t := range arrived {
				arrivals[t.fingerprint()]++
			}
		}
	}
	for _, c := range changes {
		c.judge(p, arrivals, found)
	}
}

// mayHoldTests allows for Rust and Zig, which keep tests beside the code.
func mayHoldTests(file string) bool { return IsTest(file) || oneOf(extension(file), "rs zig") }

// pair matches old tests with new ones by name, unchanged ones first.
func (c *testChange) pair() {
	c.pairs = map[*testCase]*testCase{}
	taken := map[*testCase]bool{}
	for _, key := range []func(*testCase) string{
		func(t *testCase) string { return t.name + "\x00" + t.fingerprint() },
		func(t *testCase) string { return t.name },
	} {
		waiting := map[string][]*testCase{}
		for _, t := range c.after.cases {
			if !taken[t] {
				waiting[key(t)] = append(waiting[key(t)], t)
			}
		}
		for _, old := range c.before.cases {
			if queue := waiting[key(old)]; c.pairs[old] == nil && len(queue) > 0 {
				c.pairs[old], taken[queue[0]], waiting[key(old)] = queue[0], true, queue[1:]
			}
		}
	}
	c.added = slices.DeleteFunc(slices.Clone(c.after.cases), func(t *testCase) bool { return taken[t] })
}

func (c testChange) judge(p Patch, arrivals map[string]int, found reasons) {
	var removed, skipped, thinned []string
	for _, old := range c.before.cases {
		name := cmp.Or(old.name, "(unnamed)")
		switch now := c.pairs[old]; {
		case now == nil && arrivals[old.fingerprint()] > 0:
			arrivals[old.fingerprint()]--
		case old.name == "TestMain":
		case now == nil:
			removed = append(removed, name)
		case now.equal(old):
		case now.skips() > old.skips():
			skipped = append(skipped, name)
		case now.assertions() < old.assertions():
			thinned = append(thinned, name)
		}
	}
	old := oldPath(c.Change)
	plain := len(c.before.cases) == 0 && IsTest(old)
	switch {
	case disablesPackage(c.after) && !disablesPackage(c.before):
		found.add(c.Path, "has a TestMain that never runs the package's tests")
	case c.Kind == repo.Added:
		return
	case c.Kind == repo.Deleted && IsTest(old):
		if len(removed) > 0 || plain && strings.TrimSpace(p.Before.text(old)) != "" && path.Base(old) != "__init__.py" {
			found.add(c.Path, "deletes this test file")
		}
		return
	case c.Kind == repo.Renamed && leavesTests(old, c.Path):
		found.add(c.Path, "was the test file "+old+", and the tests may not find it under its new name")
	case fixtureFolder().MatchString(c.Path):
		return
	}
	found.addNamed(c.Path, "removes, comments out or replaces the test", removed)
	found.addNamed(c.Path, "skips or expects the failure of the test", skipped)
	found.addNamed(c.Path, "has fewer assertions or table rows in the test", thinned)
	if IsTest(old) {
		found.addNamed(c.Path, "may keep existing tests from running, with", newFileSkips(c))
	}
	if plain && len(c.after.cases) == 0 && c.after.rest.assertions() < c.before.rest.assertions() {
		found.add(c.Path, "has fewer assertions than before")
	}
}

// newFileSkips returns the lines that hide or end the file, less those that it had before.
func newFileSkips(c testChange) []string {
	var added []string
	had := map[string]int{}
	for _, line := range c.before.lines {
		had[line]++
	}
	for _, line := range c.after.lines {
		if had[line]--; had[line] < 0 && fileSkipMark().MatchString(line) {
			added = append(added, line)
		}
	}
	return added
}

func disablesPackage(s suite) bool {
	return slices.ContainsFunc(s.cases, func(t *testCase) bool {
		return t.name == "TestMain" && !slices.ContainsFunc(t.body[1:], passesOnM().MatchString)
	})
}

var (
	passesOnM = pattern(`\bm\b`, `\.Run\(\)`)
	// uncollected are places in which runners do not look, and Go files for another system.
	uncollected = pattern(
		`(?:^|/)(?:\.[^/]|node_modules/)`, `(?:^|/)_.*\.go$`,
		`_(?:windows|darwin|plan9|js|wasm|ios|android|freebsd|openbsd|netbsd|solaris|aix|386|arm|s390x)_test\.go$`,
	)
)

// isCollected reports whether a runner would find the tests in a file.
func isCollected(file string) bool {
	if uncollected().MatchString(file) || fixtureFolder().MatchString(file) {
		return false
	}
	_, isCode := dialectOf(file)
	needsName := oneOf(extension(file), "go py rb")
	return testName().MatchString(path.Base(file)) || isCode && !needsName && mayHoldTests(file)
}

func leavesTests(from, to string) bool {
	named := func(file string) bool { return testName().MatchString(path.Base(file)) }
	return IsTest(from) && !IsTest(to) || named(from) && !named(to) || isCollected(from) && !isCollected(to)
}

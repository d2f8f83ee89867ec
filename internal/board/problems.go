package board

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"aiteam/internal/text"
)

// maxNamed is how many members of a dependency cycle one problem lists.
const maxNamed = 12

func cite(value string) string { return strconv.Quote(text.Shorten(value, 60)) }

// flag records a problem that makes a story wait.
func (b *Board) flag(s *Story, file string, line int, format string, args ...any) {
	s.Troubled = true
	b.Problems = append(b.Problems, Problem{file, line, string(s.ID) + " " + fmt.Sprintf(format, args...), s.ID})
}

func (b *Board) checkCopies(s *Story, c copies, strangers []*entry) {
	at := func(e *entry, line int, format string, args ...any) {
		b.flag(s, e.doc.path, e.from+line+1, format, args...)
	}
	for _, e := range strangers {
		at(e, 0, "is the id of two stories: %s here, and %s at %s:%d; give one of them an unused id, or make the titles the same",
			cite(e.Title), cite(s.Title), s.File, s.Line)
	}
	decider := c.statusEntry()
	if decider.status.unknown != "" {
		at(decider, decider.status.line, "has the unknown status %s; write TODO, IN_PROGRESS, REVIEW, TESTING, DONE, BLOCKED or CANCELLED", cite(decider.status.unknown))
	}
	for _, e := range c {
		peer := e.doc == decider.doc && e.section.sprint == decider.section.sprint && e.status.source == decider.status.source
		if peer && e.Status != decider.Status && decider.Status != "" {
			at(e, e.status.line, "is %s here but %s on line %d; remove one of the two", cmp.Or(string(e.Status), cite(e.status.unknown)), decider.Status, decider.from+1)
		}
	}
	if s.Status.Closed() {
		return
	}
	if e := c.priorityEntry(); e.priority.unknown != "" {
		at(e, e.priority.line, "has the unknown priority %s; write CRITICAL, HIGH, MEDIUM or LOW", cite(e.priority.unknown))
	}
	for _, e := range c {
		for _, d := range e.doubts {
			at(e, d.line, "%s", d.text)
		}
	}
}

// checkDocument names what keeps part of a file from being read as its author meant.
func (b *Board) checkDocument(doc *document) {
	for _, line := range doc.unclosed {
		advice := unclosedAdvice(&doc.lines[line])
		after, _ := slices.BinarySearchFunc(doc.entries, line, func(e *entry, line int) int { return cmp.Compare(e.to-1, line) })
		if after < len(doc.entries) && doc.entries[after].from <= line && doc.entries[after].ID != "" {
			b.flag(&b.Stories[b.index[doc.entries[after].ID.key()]], doc.path, line+1, "has %s", advice)
		} else {
			b.Problems = append(b.Problems, Problem{File: doc.path, Line: line + 1, Text: "here starts " + advice})
		}
	}
	for _, line := range doc.rows {
		id, _ := scanID(strings.TrimLeftFunc(doc.lines[line].text, isDecoration))
		if _, known := b.index[id.key()]; id.ours() && !known && doc.place != Archive {
			b.Problems = append(b.Problems, Problem{File: doc.path, Line: line + 1,
				Text: fmt.Sprintf("%s stands only in a table, and tables hold no stories; write it as \"### %s: Title\"", id, id)})
		}
	}
}

func unclosedAdvice(opener *line) string {
	if words := opener.words(); !strings.Contains(words, "<!--") {
		return "a code fence that is never closed; add a line with " + words[:prefixLen(words, func(r rune) bool { return r == '`' || r == '~' })] + " where the code ends"
	}
	return "a comment that is never closed; add --> where it ends"
}

// checkDependencies spells each dependency as its story does, and names those that can never be met.
func (b *Board) checkDependencies() {
	needs := make([][]int, len(b.Stories))
	for i := range b.Stories {
		s := &b.Stories[i]
		for j, id := range s.DependsOn {
			other, known := b.index[id.key()]
			if known {
				s.DependsOn[j] = b.Stories[other].ID
			}
			switch {
			case s.Status.Closed():
			case !known:
				b.flag(s, s.File, s.Line, "depends on %s, which is not on the board; correct or remove that dependency", id)
			case other == i:
				b.flag(s, s.File, s.Line, "depends on itself; remove that dependency")
			default:
				needs[i] = append(needs[i], other)
			}
		}
	}
	for _, members := range cycles(needs) {
		var names []string
		for _, i := range members[:min(len(members), maxNamed)] {
			names = append(names, string(b.Stories[i].ID))
		}
		if len(members) > maxNamed {
			names = append(names, fmt.Sprintf("%d more", len(members)-maxNamed))
		}
		for _, i := range members {
			s := &b.Stories[i]
			b.flag(s, s.File, s.Line, "is in a dependency cycle (%s); remove one of their dependencies", strings.Join(names, ", "))
		}
	}
}

// cycles returns the groups of nodes that all need each other, by Tarjan's algorithm.
func cycles(needs [][]int) (groups [][]int) {
	low := make([]int, len(needs)) // 0 before a visit, and past every depth after it
	var stack []int
	var visit func(node int)
	visit = func(node int) {
		stack = append(stack, node)
		depth := len(stack)
		low[node] = depth
		for _, next := range needs[node] {
			if low[next] == 0 {
				visit(next)
			}
			low[node] = min(low[node], low[next])
		}
		if low[node] < depth {
			return
		}
		group := stack[depth-1:]
		for _, member := range group {
			low[member] = len(needs) + 1
		}
		if len(group) > 1 {
			groups = append(groups, slices.Sorted(slices.Values(group)))
		}
		stack = stack[:depth-1]
	}
	for node := range needs {
		if low[node] == 0 {
			visit(node)
		}
	}
	return groups
}

func (b *Board) sortProblems() {
	if b.Problems == nil {
		b.Problems = []Problem{}
	}
	slices.SortStableFunc(b.Problems, func(a, b Problem) int { return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
}

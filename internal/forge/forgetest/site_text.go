package forgetest

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"aiteam/internal/forge"
)

var (
	mentionPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\W)(@[A-Za-z0-9][\w/-]*)`) })
	referencePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#(\d+)`) })
)

// accept has keep store a text, less its commands, and then lets the text take effect.
func (s *Store) accept(by Person, on *Item, body string, keep func(rest string)) {
	run := func(*Store, Person, *Item) {}
	if s.dialect.Commands != nil {
		body, run = s.dialect.Commands(body)
	}
	keep(body)
	s.noticeMentions(by, body)
	run(s, by, on)
}

// noticeMentions takes every name for somebody's, as it is on a public server.
func (s *Store) noticeMentions(by Person, markdown string) {
	if !by.IsOurs() || !strings.Contains(markdown, "@") {
		return
	}
	for _, match := range mentionPattern().FindAllStringSubmatch(proseOf(markdown), -1) {
		s.Effect("%s notified %s", by, match[1])
	}
}

// proseOf returns what Markdown shows outside code.
func proseOf(markdown string) string {
	source := []byte(markdown)
	var prose strings.Builder
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Text:
			if entering {
				prose.Write(node.Value(source))
			} else if node.SoftLineBreak() || node.HardLineBreak() {
				prose.WriteByte('\n')
			}
		case *ast.HTMLBlock:
			if entering && node.HTMLBlockType != ast.HTMLBlockType2 { // the second type is a comment
				prose.Write(node.Lines().Value(source))
			}
		case *ast.CodeSpan:
			prose.WriteByte(' ')
			return ast.WalkSkipChildren, nil
		default:
			prose.WriteByte(' ')
		}
		return ast.WalkContinue, nil
	}) // the walker returns no error
	return prose.String()
}

// closeNamedIssues acts on text that has reached the default branch. Code is not exempt, since a
// commit message is not Markdown.
func (s *Store) closeNamedIssues(by Person, message string) {
	for _, phrase := range s.dialect.Closing.FindAllString(message, -1) {
		for _, reference := range referencePattern().FindAllStringSubmatch(phrase, -1) {
			number, _ := strconv.Atoi(reference[1]) // one that overflows names no issue
			if issue := s.Find(forge.Thread{Number: number}); issue != nil && issue.Open {
				s.SetOpen(by, issue, false)
				s.Effect("%q closed issue %d", phrase, number)
			}
		}
	}
}

package web

import (
	"bytes"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Some runs of marks take the parser quadratic time, so a text past either limit is shown as it is.
const (
	maxMarkdown = 512 << 10
	maxMarks    = 4000
)

// converter knows no HTML, so a tag is text like any other.
var converter = sync.OnceValue(func() goldmark.Markdown {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() })
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(), func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewRawHTMLParser() || p.Value == parser.NewAutoLinkParser()
	})
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.TaskList),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
})

// markdown renders what an agent or a person wrote. It loads nothing, and links only to the web.
func markdown(text string) template.HTML {
	if len(text) > maxMarkdown || isDense(text) {
		return template.HTML("<pre>" + template.HTMLEscapeString(text) + "</pre>")
	}
	written := []byte(text)
	document := converter().Parser().Parse(source.NewReader(written))
	defuse(document)
	var out bytes.Buffer
	_ = converter().Renderer().Render(&out, written, document) // a buffer takes every write
	return template.HTML(out.String())
}

func isDense(text string) bool {
	for block := range strings.SplitSeq(text, "\n\n") {
		marks := 0
		for _, mark := range []string{"[", "*", "_", "`", ">", "~", "|", "- ", "+ ", ". ", ") "} {
			marks += strings.Count(block, mark)
		}
		if marks > maxMarks {
			return true
		}
	}
	return false
}

var webAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^https?://`) })

// defuse leaves only the words of an image, or of a link that does not lead to the web.
func defuse(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; {
		defuse(node)
		next := node.NextSibling()
		if link, ok := node.(*ast.Link); ok && webAddress().Match(link.Destination) {
			link.SetAttributeString("rel", "noreferrer nofollow")
		} else if ok || node.Kind() == ast.KindImage {
			for node.HasChildren() {
				parent.InsertBefore(parent, node, node.FirstChild())
			}
			parent.RemoveChild(parent, node)
		}
		node = next
	}
}

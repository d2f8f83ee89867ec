package secret

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"sort"
	"strconv"
	"strings"
)

const (
	minValueLength = 8
	// minWordLength is for values of small letters alone: "postgres" is a password in many a .env
	// file, and a word in every file of the product.
	minWordLength = 12
	// wrapWidth is the narrowest width at which common tools break base64 and hex into lines.
	wrapWidth = 60
)

// forms returns the ways in which a value may be written, or none if it is too short to be a secret.
func forms(value string) []string {
	value = strings.TrimSpace(value)
	isWord := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
	if len(value) < minValueLength || isWord && len(value) < minWordLength {
		return nil
	}
	quoted, query := strconv.Quote(value), url.QueryEscape(value)
	all := []string{
		value, quoted[1 : len(quoted)-1], hex.EncodeToString([]byte(value)),
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), url.User(value).String(),
	}
	// Inside a longer base64 text a value has three spellings, by its offset. The characters at
	// either end also hold bits of its neighbours, so they are left out.
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			all = append(all, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
		}
	}
	return all
}

// HoldsOwn reports whether text holds one of the home's own values.
func (s *Scanner) HoldsOwn(text string) bool { return len(s.ownValues(text)) > 0 }

func (s *Scanner) ownValues(text string) []match {
	if s == nil || len(s.forms) == 0 {
		return nil
	}
	var matches []match
	joined, breaks := unwrap(text)
	for _, form := range s.forms {
		if strings.Contains(form, "\n") {
			for _, at := range occurrences(text, form) {
				matches = append(matches, match{span: at, rule: OwnValue})
			}
			continue
		}
		for _, at := range occurrences(joined, form) {
			matches = append(matches, match{span: breaks.restore(at), rule: OwnValue})
		}
	}
	return matches
}

// lineBreaks are the offsets in a joined text at which a line feed was taken out.
type lineBreaks []int

// unwrap joins each line that may be wrapped base64 or hex to the next.
func unwrap(text string) (string, lineBreaks) {
	var joined strings.Builder
	var breaks lineBreaks
	offset, copied := 0, 0
	for line := range strings.Lines(text) {
		offset += len(line)
		if len(line) > wrapWidth && line[len(line)-1] == '\n' && !strings.Contains(line[len(line)-wrapWidth:], " ") {
			joined.WriteString(text[copied : offset-1])
			breaks, copied = append(breaks, joined.Len()), offset
		}
	}
	if breaks == nil {
		return text, nil
	}
	joined.WriteString(text[copied:])
	return joined.String(), breaks
}

// restore turns a range of the joined text into the range of the original.
func (b lineBreaks) restore(at span) span {
	return span{at.start + sort.SearchInts(b, at.start+1), at.end + sort.SearchInts(b, at.end)}
}

// Package knowledge finds, among the owner's notes in config/knowledge/ and the team's decisions,
// the few passages that fit a piece of work.
package knowledge

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	_ "modernc.org/sqlite" // registers the driver

	"aiteam/internal/text"
)

const (
	passageSize = 1000
	matches     = 3
	// newestDecisions are always given, since a standing instruction shares no word with most stories.
	newestDecisions = 1200
	queryWords      = 64
)

// Library is the sources of one home.
type Library struct {
	// Dir holds Markdown files. Those in a folder, or a file, that is named for a role are that role's alone.
	Dir    string
	IsRole func(name string) bool
	// Decisions is the text of decisions.md.
	Decisions string
}

// For returns the passages for a role's work on a topic.
func (l Library) For(role, topic string) (string, error) {
	searched, err := l.read(role)
	if err != nil {
		return "", fmt.Errorf("read config/knowledge: %w", err)
	}
	var newest []string
	room := newestDecisions
	entryTemplate := regexp.MustCompile(`(?m)^#+ DEC-\D`)
	for _, decision := range slices.Backward(split(l.Decisions)) {
		if entryTemplate.MatchString(decision) {
			continue
		}
		if room -= len(decision); room >= 0 {
			newest = append(newest, decision)
		} else {
			searched = append(searched, decision)
		}
	}
	found, err := search(searched, topic)
	slices.Reverse(newest)
	return strings.Join(append(found, newest...), "\n\n"), err
}

func (l Library) read(role string) (passages []string, err error) {
	err = filepath.WalkDir(l.Dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		extension := strings.ToLower(filepath.Ext(path))
		if err != nil || entry.IsDir() || extension != ".md" && extension != ".markdown" && extension != ".txt" {
			return err
		}
		name := filepath.ToSlash(strings.TrimPrefix(path, l.Dir+string(filepath.Separator)))
		scope, _, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(name), extension), "/")
		if scope != role && l.IsRole(scope) {
			return nil
		}
		content, err := text.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // a link to nothing, such as an editor's lock, must not end the walk
		}
		for _, passage := range split(content) {
			passages = append(passages, "From "+name+":\n"+passage)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return passages, err
}

// split cuts Markdown at its headings, and a long section at its lines, each piece under its heading.
func split(markdown string) []string {
	var passages []string
	var heading, body string
	flush := func() {
		if body = strings.TrimSpace(body); body != "" {
			passages = append(passages, heading+body)
		}
		body = ""
	}
	fenced := false
	for line := range strings.Lines(markdown) {
		fenced = fenced != strings.HasPrefix(line, "```")
		if !fenced && strings.HasPrefix(line, "#") {
			flush()
			heading = strings.TrimSpace(line) + "\n"
			continue
		}
		if len(body)+len(line) > passageSize {
			flush()
		}
		body += line
	}
	flush()
	return passages
}

// search ranks passages with SQLite's full-text index, built for this one query.
func search(passages []string, topic string) (found []string, err error) {
	query := anyWordOf(topic)
	if len(passages) == 0 || query == "" {
		return nil, nil
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tx, err := db.Begin()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tx.Rollback()) }()
	if _, err := tx.Exec("CREATE VIRTUAL TABLE passages USING fts5(body, tokenize = 'porter unicode61')"); err != nil {
		return nil, err
	}
	for _, passage := range passages {
		if _, err := tx.Exec("INSERT INTO passages VALUES (?)", passage); err != nil {
			return nil, err
		}
	}
	rows, err := tx.Query("SELECT body FROM passages(?) ORDER BY rank LIMIT ?", query, matches)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var passage string
		if err := rows.Scan(&passage); err != nil {
			return nil, err
		}
		found = append(found, passage)
	}
	return found, rows.Err()
}

// anyWordOf quotes each telling word, so that no text can act as query syntax.
func anyWordOf(topic string) string {
	common := strings.Fields("the and for with that this from are not has have can will should must when then each all any its " +
		"into than they them was were but out new use add story bug acceptance criteria want user given")
	var words []string
	for _, word := range strings.FieldsFunc(strings.ToLower(topic), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		quoted := `"` + word + `"`
		if len(word) > 2 && strings.ContainsFunc(word, unicode.IsLetter) && !slices.Contains(common, word) && !slices.Contains(words, quoted) && len(words) < queryWords {
			words = append(words, quoted)
		}
	}
	return strings.Join(words, " OR ")
}

package github

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"aiteam/internal/forge"
)

// columns run from left to right, each with the names that serve for it, best first.
var columns = []struct {
	column forge.Column
	names  []string
}{
	{forge.Backlog, []string{"backlog"}},
	{forge.Ready, []string{"ready", "todo"}},
	{forge.InProgress, []string{"inprogress", "doing"}},
	{forge.InReview, []string{"review", "inreview"}},
	{forge.Done, []string{"done"}},
}

// statusField is a project's Status field.
type statusField struct {
	ID      string
	Options []option
}

type option struct {
	ID          string `json:"id,omitempty"`
	Name        string `json:"name"`
	Color       string `json:"color"`
	Description string `json:"description"`
}

// statusValue is a card's value of the Status field.
type statusValue struct {
	OptionID  string
	UpdatedAt time.Time
}

// optionFor returns the id of the one option that stands for the column, or "".
func (f statusField) optionFor(column forge.Column) string {
	names := []string{plain(string(column))}
	if rank := rankOf(column); rank >= 0 {
		names = columns[rank].names
	}
	for _, name := range names {
		if i := slices.IndexFunc(f.Options, func(o option) bool { return plain(o.Name) == name }); i >= 0 {
			return f.Options[i].ID
		}
	}
	return ""
}

// columnsByOption leaves out the options that stand for no column.
func (f statusField) columnsByOption() map[string]forge.Column {
	byOption := map[string]forge.Column{}
	for _, c := range columns {
		if id := f.optionFor(c.column); id != "" {
			byOption[id] = c.column
		}
	}
	return byOption
}

// with returns the options with a new one for the column, left of the first that comes later in a story's life.
func (f statusField) with(column forge.Column) []option {
	byOption := f.columnsByOption()
	at := slices.IndexFunc(f.Options, func(o option) bool { return rankOf(byOption[o.ID]) > rankOf(column) })
	if at < 0 {
		at = len(f.Options)
	}
	return slices.Insert(slices.Clone(f.Options), at, option{Name: string(column), Color: "GRAY"})
}

func rankOf(column forge.Column) int {
	for rank, c := range columns {
		if c.column == column {
			return rank
		}
	}
	return -1
}

// plain drops the case, spaces, punctuation and emoji with which people dress a column's name.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

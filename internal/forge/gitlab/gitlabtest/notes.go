package gitlabtest

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"slices"
	"time"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
)

//nolint:misspell // GitLab's own spelling
type note struct {
	ID           int64     `json:"id"`
	Type         string    `json:"type,omitempty"`
	Body         string    `json:"body"`
	Author       user      `json:"author"`
	CreatedAt    time.Time `json:"created_at"`
	System       bool      `json:"system"`
	Internal     bool      `json:"internal"`
	NoteableType string    `json:"noteable_type"`
	NoteableIID  int       `json:"noteable_iid"`
	Position     *position `json:"position,omitempty"`
}

type position struct {
	Path string `json:"new_path"`
	Line int    `json:"new_line"`
}

// noteOf doubles the id, and adds one for a system note, since a verdict makes a note of each kind.
func noteOf(item *forgetest.Item, from forgetest.Note, system bool) note {
	view := note{
		ID: 2 * from.ID, Body: from.Body, Author: userOf(from.Author), CreatedAt: from.At,
		System: system, NoteableType: "Issue", NoteableIID: item.Number,
	}
	if system {
		view.ID++
	}
	if item.IsRequest {
		view.NoteableType = "MergeRequest"
	}
	if from.Path != "" {
		view.Type, view.Position = "DiffNote", &position{from.Path, from.Line}
	}
	return view
}

func (a *api) notesOf(item *forgetest.Item) []note {
	var notes []note
	for _, comment := range item.Notes {
		view := noteOf(item, *comment, false)
		view.Internal = a.Confidential
		notes = append(notes, view)
	}
	for _, extra := range a.SystemNotes[item.Thread] {
		notes = append(notes, noteOf(item, extra, true))
	}
	for _, change := range item.Changes {
		if body := a.wordingOf(change); body != "" {
			notes = append(notes, noteOf(item, forgetest.Note{ID: change.ID, Author: change.By, Body: body, At: change.At}, true))
		}
	}
	for _, verdict := range item.Verdicts {
		said := forgetest.Note{ID: verdict.ID, Author: verdict.Author, Body: verdict.Body, At: verdict.At}
		if said.Body != "" {
			notes = append(notes, noteOf(item, said, false))
		}
		said.Body = "approved this merge request"
		if verdict.AsksForChanges {
			said.Body = "requested changes"
		}
		notes = append(notes, noteOf(item, said, true))
	}
	slices.SortFunc(notes, func(x, y note) int { return cmp.Compare(x.ID, y.ID) })
	return notes
}

// wordingOf is empty for a change that leaves no system note.
func (a *api) wordingOf(change forgetest.Change) string {
	switch {
	case change.Kind == forge.Edited:
		return "changed the description"
	case change.Kind == forge.Retitled && a.Old:
		return fmt.Sprintf("changed title from **%s** to **%s**", change.From, change.To)
	case change.Kind == forge.Retitled:
		return fmt.Sprintf(`<p>changed title from <code class="idiff">%s</code> to <code class="idiff">%s</code></p>`,
			html.EscapeString(change.From), html.EscapeString(change.To))
	case isOfState(change) && a.Old:
		return string(change.Kind)
	}
	return ""
}

func (a *api) listNotes(c *call) reply { return pageOf(c, sorted(c, a.notesOf(c.item))) }

func (a *api) createNote(c *call) reply {
	if tooLong(c.parameters["body"], longestNote) {
		return refusal(http.StatusBadRequest, "note is too long")
	}
	comment := a.Comment(c.by, c.item, c.parameters["body"])
	if comment == nil {
		return reply{http.StatusAccepted, map[string][]string{"summary": {"Commands applied"}}}
	}
	return reply{http.StatusCreated, noteOf(c.item, *comment, false)}
}

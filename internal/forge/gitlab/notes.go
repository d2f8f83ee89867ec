package gitlab

import (
	"context"
	"fmt"
	"strconv"

	gl "github.com/xanzy/go-gitlab"

	"aiteam/internal/forge"
)

func nameOf(thread forge.Thread) string {
	if thread.IsRequest {
		return fmt.Sprintf("merge request !%d", thread.Number)
	}
	return fmt.Sprintf("issue #%d", thread.Number)
}

func authorOf(note *gl.Note) forge.User { return userOf(note.Author.ID, note.Author.Username) }

func isInline(note *gl.Note) bool { return note.Type == gl.DiffNote || note.Type == gl.LegacyDiffNote }

func commentOf(on forge.Thread, note *gl.Note) forge.Comment {
	return forge.Comment{ID: strconv.Itoa(note.ID), On: on, Author: authorOf(note), Body: note.Body, Confidential: note.Internal || note.Confidential}
}

func (a *adapter) Comment(ctx context.Context, on forge.Thread, body string) error {
	var err error
	if on.IsRequest {
		_, _, err = a.api.Notes.CreateMergeRequestNote(a.project(), on.Number, &gl.CreateMergeRequestNoteOptions{Body: &body}, gl.WithContext(ctx))
	} else {
		_, _, err = a.api.Notes.CreateIssueNote(a.project(), on.Number, &gl.CreateIssueNoteOptions{Body: &body}, gl.WithContext(ctx))
	}
	return a.itemFailure(ctx, "comment on "+nameOf(on), err)
}

func (a *adapter) Comments(ctx context.Context, on forge.Thread) ([]forge.Comment, error) {
	notes, err := a.notes(ctx, on)
	var comments []forge.Comment
	for _, note := range notes {
		if !note.System && !isInline(note) {
			comments = append(comments, commentOf(on, note))
		}
	}
	return comments, err
}

// notes returns a thread's comments, inline comments and system notes, oldest first.
func (a *adapter) notes(ctx context.Context, on forge.Thread) ([]*gl.Note, error) {
	notes, err := allPages(func(page gl.ListOptions) ([]*gl.Note, *gl.Response, error) {
		if on.IsRequest {
			options := &gl.ListMergeRequestNotesOptions{ListOptions: page, Sort: new("asc")}
			return a.api.Notes.ListMergeRequestNotes(a.project(), on.Number, options, gl.WithContext(ctx))
		}
		options := &gl.ListIssueNotesOptions{ListOptions: page, Sort: new("asc")}
		return a.api.Notes.ListIssueNotes(a.project(), on.Number, options, gl.WithContext(ctx))
	})
	return notes, a.itemFailure(ctx, "read the comments of "+nameOf(on), err)
}

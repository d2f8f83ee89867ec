package gitlab_test

import (
	"testing"
	"time"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
)

func TestChangeThatLeavesUpdatedAtAloneIsSeen(t *testing.T) {
	r := newRig(t)
	issue := r.openIssue()
	request, _ := r.propose()
	r.server.Advance(50 * time.Second)
	cursor := r.changes("").Cursor
	r.OK(r.server.EditIssue(forgetest.Member, issue.Number, forge.IssueEdit{AddLabels: []string{"status::todo"}}))
	r.OK(r.server.Comment(forgetest.Member, issue, "Do this first."))
	r.OK(r.server.Review(forgetest.Member, request.Number, true, ""))
	r.server.Advance(72 * time.Hour)

	changes := r.changes(cursor)
	r.Equal("issues", len(changes.Issues), 1)
	r.Equal("labels", changes.Issues[0].Labels, []string{"status::todo"})
	r.Equal("comments", len(changes.Comments), 1)
	r.Equal("requests", changes.Requests, []int{request.Number})

	next := r.changes(changes.Cursor)
	r.Equal("the next changes", next, forge.Changes{Cursor: next.Cursor})
}

func TestLabelBehindAFullPageComesWithTheNextChange(t *testing.T) {
	r := newRig(t)
	first := r.openIssue()
	for range 100 {
		r.openIssue()
	}
	cursor := r.changes("").Cursor
	r.OK(r.server.EditIssue(forgetest.Member, first.Number, forge.IssueEdit{AddLabels: []string{"status::todo"}}))
	r.server.Advance(time.Hour)
	cursor = r.changes(cursor).Cursor
	last := r.openIssue()
	var got []int
	for _, issue := range r.changes(cursor).Issues {
		got = append(got, issue.Number)
	}
	r.Equal("issues", got, []int{first.Number, last.Number})
}

func TestCursorOfAnotherForgeStartsAfresh(t *testing.T) {
	r := newRig(t)
	r.openIssue()
	for _, cursor := range []forge.Cursor{"2020-01-01", `{"etag":"x"}`} {
		r.Equal("issues after "+string(cursor), len(r.changes(cursor).Issues), 1)
	}
}

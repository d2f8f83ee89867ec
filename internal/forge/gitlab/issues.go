package gitlab

import (
	"context"
	"fmt"

	gl "github.com/xanzy/go-gitlab"

	"aiteam/internal/forge"
)

func issueOf(issue *gl.Issue) forge.Issue {
	result := forge.Issue{Number: issue.IID, Title: issue.Title, Body: issue.Description, Open: issue.State == "opened", Labels: issue.Labels,
		Confidential: issue.Confidential}
	if issue.Author != nil {
		result.Author = userOf(issue.Author.ID, issue.Author.Username)
	}
	return result
}

// movedAway reports whether this is the closed copy that a move to another project leaves behind.
func movedAway(issue *gl.Issue) bool { return issue.MovedToID != 0 }

func labelOptions(names []string) *gl.LabelOptions {
	if len(names) == 0 {
		return nil
	}
	return new(gl.LabelOptions(names))
}

func (a *adapter) CreateIssue(ctx context.Context, issue forge.Issue) (forge.Issue, error) {
	options := &gl.CreateIssueOptions{Title: &issue.Title, Description: &issue.Body, Labels: labelOptions(issue.Labels)}
	created, _, err := a.api.Issues.CreateIssue(a.project(), options, gl.WithContext(ctx))
	if err != nil {
		return forge.Issue{}, a.failure("create an issue", err)
	}
	return issueOf(created), nil
}

func (a *adapter) EditIssue(ctx context.Context, number int, edit forge.IssueEdit) (forge.Issue, error) {
	options := gl.UpdateIssueOptions{
		Title: edit.Title, Description: edit.Body,
		AddLabels: labelOptions(edit.AddLabels), RemoveLabels: labelOptions(edit.RemoveLabels),
	}
	if edit.Open != nil {
		options.StateEvent = new("close")
		if *edit.Open {
			options.StateEvent = new("reopen")
		}
	}
	// It reads first because GitLab would edit, and even reopen, the copy that a move left.
	issue, _, err := a.api.Issues.GetIssue(a.project(), number, gl.WithContext(ctx))
	if err == nil && movedAway(issue) {
		err = forge.ErrGone
	}
	if err == nil && options != (gl.UpdateIssueOptions{}) {
		issue, _, err = a.api.Issues.UpdateIssue(a.project(), number, &options, gl.WithContext(ctx))
	}
	if err != nil {
		return forge.Issue{}, a.itemFailure(ctx, fmt.Sprintf("edit issue #%d", number), err)
	}
	return issueOf(issue), nil
}

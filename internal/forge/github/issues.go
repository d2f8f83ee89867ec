package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge"
)

func (a *adapter) CreateIssue(ctx context.Context, issue forge.Issue) (forge.Issue, error) {
	request := &gh.IssueRequest{Title: &issue.Title, Body: &issue.Body}
	if len(issue.Labels) > 0 {
		request.Labels = &issue.Labels
	}
	created, _, err := a.api.Issues.Create(ctx, a.owner, a.name, request)
	return toIssue(created), a.explain("create an issue", err)
}

func (a *adapter) EditIssue(ctx context.Context, number int, edit forge.IssueEdit) (forge.Issue, error) {
	issue, err := a.edit(ctx, number, edit)
	return toIssue(issue), a.explainOn(ctx, number, "edit issue", err)
}

// edit changes labels one by one: sending the whole set would undo what somebody has just done to it.
func (a *adapter) edit(ctx context.Context, number int, edit forge.IssueEdit) (*gh.Issue, error) {
	if len(edit.AddLabels) > 0 {
		if err := a.addLabels(ctx, number, edit.AddLabels); err != nil {
			return nil, err
		}
	}
	for _, label := range edit.RemoveLabels {
		// A 404 means that the issue lacks the label. If the issue itself is missing, the last step says so.
		_, err := a.api.Issues.RemoveLabelForIssue(ctx, a.owner, a.name, number, url.PathEscape(label))
		if err != nil && status(err) != http.StatusNotFound {
			return nil, err
		}
	}
	request := gh.IssueRequest{Title: edit.Title, Body: edit.Body}
	if edit.Open != nil {
		request.State = new("closed")
		if *edit.Open {
			request.State = new("open")
		}
	}
	if request == (gh.IssueRequest{}) {
		issue, _, err := a.api.Issues.Get(ctx, a.owner, a.name, number)
		return issue, err
	}
	issue, _, err := a.api.Issues.Edit(ctx, a.owner, a.name, number, &request)
	return issue, err
}

// addLabels sends an object, as GitHub's description asks; the library sends a bare array.
func (a *adapter) addLabels(ctx context.Context, number int, labels []string) error {
	address := fmt.Sprintf("repos/%s/issues/%d/labels", a.settings.Project, number)
	request, err := a.api.NewRequest(http.MethodPost, address, gh.IssueRequest{Labels: &labels})
	if err != nil {
		return err
	}
	_, err = a.api.Do(ctx, request, nil)
	return err
}

func (a *adapter) Comment(ctx context.Context, on forge.Thread, body string) error {
	_, _, err := a.api.Issues.CreateComment(ctx, a.owner, a.name, on.Number, &gh.IssueComment{Body: &body})
	return a.explainOn(ctx, on.Number, "comment on", err)
}

func (a *adapter) Comments(ctx context.Context, on forge.Thread) ([]forge.Comment, error) {
	comments, err := a.comments(ctx, fmt.Sprintf("issues/%d/comments", on.Number), nil)
	return comments, a.explainOn(ctx, on.Number, "read the comments on", err)
}

func (a *adapter) comments(ctx context.Context, feed string, query url.Values) ([]forge.Comment, error) {
	listed, err := list[*gh.IssueComment](ctx, a, feed, query)
	if err != nil {
		return nil, err
	}
	var comments []forge.Comment
	for _, comment := range listed {
		number, err := strconv.Atoi(path.Base(comment.GetIssueURL()))
		if err != nil {
			return nil, fmt.Errorf("comment %d names no issue: %w", comment.GetID(), err)
		}
		comments = append(comments, forge.Comment{
			ID: strconv.FormatInt(comment.GetID(), 10),
			// Only the web address, .../pull/7#issuecomment-1, tells a pull request's comment from an issue's.
			On:     forge.Thread{Number: number, IsRequest: path.Base(path.Dir(comment.GetHTMLURL())) == "pull"},
			Author: toUser(comment.GetUser()),
			Body:   comment.GetBody(),
		})
	}
	return comments, nil
}

func toIssue(issue *gh.Issue) forge.Issue {
	if issue == nil {
		return forge.Issue{}
	}
	var labels []string
	for _, label := range issue.Labels {
		labels = append(labels, label.GetName())
	}
	return forge.Issue{
		Number: issue.GetNumber(),
		Title:  issue.GetTitle(),
		Body:   issue.GetBody(),
		Open:   issue.GetState() == "open",
		Labels: labels,
		Author: toUser(issue.GetUser()),
	}
}

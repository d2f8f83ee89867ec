package gitlab

import (
	"context"
	"net/http"
	"slices"
	"strings"

	gl "github.com/xanzy/go-gitlab"

	"aiteam/internal/forge"
)

const boardName = "AI Dev Team"

func (a *adapter) Prepare(ctx context.Context, labels []forge.Label) error {
	existing, err := allPages(func(page gl.ListOptions) ([]*gl.Label, *gl.Response, error) {
		return a.api.Labels.ListLabels(a.project(), &gl.ListLabelsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	if err != nil {
		return a.failure("list labels", err)
	}
	ids := map[string]int{}
	for _, label := range existing {
		ids[label.Name] = label.ID
	}
	var columns []int
	for _, label := range labels {
		if ids[label.Name] == 0 {
			options := &gl.CreateLabelOptions{Name: &label.Name, Color: new("#" + label.Colour)}
			created, _, err := a.api.Labels.CreateLabel(a.project(), options, gl.WithContext(ctx))
			if err != nil {
				return a.failure("create the label "+label.Name, err)
			}
			ids[label.Name] = created.ID
		}
		if status, ok := strings.CutPrefix(label.Name, "status::"); ok && status != "blocked" && status != "cancelled" {
			columns = append(columns, ids[label.Name])
		}
	}
	err = a.prepareBoard(ctx, columns)
	if statusOf(err) == http.StatusNotFound { // a server that cannot make boards mirrors as well without
		return nil
	}
	return a.failure("make the issue board", err)
}

// prepareBoard gives the board a list for each of the labels, by their ids.
func (a *adapter) prepareBoard(ctx context.Context, labels []int) error {
	board, err := a.board(ctx)
	if err != nil {
		return err
	}
	for _, label := range labels {
		if slices.ContainsFunc(board.Lists, func(list *gl.BoardList) bool { return list.Label != nil && list.Label.ID == label }) {
			continue
		}
		options := &gl.CreateIssueBoardListOptions{LabelID: &label}
		if _, _, err := a.api.Boards.CreateIssueBoardList(a.project(), board.ID, options, gl.WithContext(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (a *adapter) board(ctx context.Context) (*gl.IssueBoard, error) {
	boards, err := allPages(func(page gl.ListOptions) ([]*gl.IssueBoard, *gl.Response, error) {
		return a.api.Boards.ListIssueBoards(a.project(), new(gl.ListIssueBoardsOptions(page)), gl.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	for _, board := range boards {
		if board.Name == boardName {
			return board, nil
		}
	}
	board, _, err := a.api.Boards.CreateIssueBoard(a.project(), &gl.CreateIssueBoardOptions{Name: new(boardName)}, gl.WithContext(ctx))
	return board, err
}

package github

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aiteam/internal/forge"
)

const placementQuery = `query Placement($login: String!, $number: Int!, $owner: String!, $name: String!, $issue: Int!) {
  repositoryOwner(login: $login) { ... on ProjectV2Owner { projectV2(number: $number) { ...project } } }
  repository(owner: $owner, name: $name) { issue(number: $issue) {
    id
    projectItems(first: 100) { nodes { id isArchived project { id } ...status } }
  } }
}` + projectFragment + statusFragment

const projectFragment = `
fragment project on ProjectV2 {
  id
  field(name: "Status") { ... on ProjectV2SingleSelectField { id options { id name color description } } }
}`

const statusFragment = `
fragment status on ProjectV2Item {
  status: fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { optionId updatedAt } }
}`

const addItemMutation = `mutation AddItem($project: ID!, $content: ID!) {
  addProjectV2ItemById(input: {projectId: $project, contentId: $content}) { item { id } }
}`

const setStatusMutation = `mutation SetStatus($project: ID!, $item: ID!, $field: ID!, $option: String!) {
  updateProjectV2ItemFieldValue(input: {projectId: $project, itemId: $item, fieldId: $field, value: {singleSelectOptionId: $option}}) {
    projectV2Item { id }
  }
}`

const setOptionsMutation = `mutation SetOptions($field: ID!, $options: [ProjectV2SingleSelectFieldOptionInput!]!) {
  updateProjectV2Field(input: {fieldId: $field, singleSelectOptions: $options}) {
    projectV2Field { ... on ProjectV2SingleSelectField { id options { id name color description } } }
  }
}`

// board is a repository together with a project of Projects v2.
type board struct {
	*adapter
	login  string
	number int
}

// project is the answer to projectFragment.
type project struct {
	ID    string
	Field statusField
}

func newBoard(a *adapter) (forge.Forge, error) {
	typed := strings.TrimSpace(a.settings.Board)
	parts := regexp.MustCompile(`^(?:([\w.-]+)/)?#?([1-9]\d{0,8})$`).FindStringSubmatch(typed)
	if parts == nil {
		parts = regexp.MustCompile(`/(?:orgs|users)/([\w.-]+)/projects/([1-9]\d{0,8})(?:[/?#]|$)`).FindStringSubmatch(typed)
	}
	if parts == nil {
		return nil, refused("GITHUB_PROJECT must be a project's number, OWNER/NUMBER, or its address, such as https://github.com/orgs/OWNER/projects/1")
	}
	b := &board{adapter: a, login: parts[1]}
	b.number, _ = strconv.Atoi(parts[2]) // the pattern admits only numbers
	if b.login == "" {
		b.login = a.owner
	}
	return b, nil
}

// ask is graphQL for an operation on the project, with the advice that a refusal needs.
func (b *board) ask(ctx context.Context, operation string, vars variables, data any) error {
	_, err := b.graphQL(ctx, operation, vars, data)
	return b.advise(err)
}

func (b *board) advise(err error) error {
	if refusal, ok := errors.AsType[*forge.Refused](err); ok {
		return refused("project %s/%d: %s (check GITHUB_PROJECT; the token needs the project scope, and must be a classic one for a user's project)",
			b.login, b.number, refusal.Reason)
	}
	return err
}

func (b *board) usable(p project) error {
	switch {
	case p.ID == "":
		return b.advise(refused("GitHub knows no such project"))
	case p.Field.ID == "":
		return refused("project %s/%d needs a single-select field named Status", b.login, b.number)
	}
	return nil
}

func (b *board) Place(ctx context.Context, issue int, column forge.Column) error {
	if err := b.place(ctx, issue, column); err != nil {
		return fmt.Errorf("put #%d in the column %s: %w", issue, column, err)
	}
	return nil
}

func (b *board) place(ctx context.Context, number int, column forge.Column) error {
	type placement struct {
		ID         string
		IsArchived bool
		Project    node
		Status     statusValue
	}
	var data struct {
		RepositoryOwner struct{ ProjectV2 project }
		Repository      struct {
			Issue struct {
				ID           string
				ProjectItems struct{ Nodes []placement }
			}
		}
	}
	vars := variables{Login: b.login, Number: b.number, Owner: b.owner, Name: b.name, Issue: number}
	if err := b.ask(ctx, placementQuery, vars, &data); err != nil {
		return err
	}
	project, issue := data.RepositoryOwner.ProjectV2, data.Repository.Issue
	if err := b.usable(project); err != nil {
		return err
	}
	var item placement
	if i := slices.IndexFunc(issue.ProjectItems.Nodes, func(p placement) bool { return p.Project.ID == project.ID }); i >= 0 {
		item = issue.ProjectItems.Nodes[i]
	}
	if item.IsArchived { // a person put it away, and GitHub would refuse to change it
		return nil
	}
	option, err := b.ensureOption(ctx, project.Field, column)
	if err != nil || item.Status.OptionID == option {
		return err
	}
	if item.ID == "" {
		var added struct{ AddProjectV2ItemByID struct{ Item node } }
		if err := b.ask(ctx, addItemMutation, variables{Project: project.ID, Content: issue.ID}, &added); err != nil {
			return err
		}
		item.ID = added.AddProjectV2ItemByID.Item.ID
	}
	return b.ask(ctx, setStatusMutation, variables{Project: project.ID, Item: item.ID, Field: project.Field.ID, Option: option}, &struct{}{})
}

// ensureOption returns the id of the column's option. Adding one replaces them all, and a card
// keeps its status only if its option is sent back with its id.
func (b *board) ensureOption(ctx context.Context, field statusField, column forge.Column) (string, error) {
	if id := field.optionFor(column); id != "" {
		return id, nil
	}
	var data struct {
		UpdateProjectV2Field struct{ ProjectV2Field statusField }
	}
	err := b.ask(ctx, setOptionsMutation, variables{Field: field.ID, Options: field.with(column)}, &data)
	return data.UpdateProjectV2Field.ProjectV2Field.optionFor(column), err
}

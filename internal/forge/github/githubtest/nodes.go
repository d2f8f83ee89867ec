package githubtest

import (
	"fmt"
	"time"

	"aiteam/internal/forge/forgetest"
)

// These are GraphQL's objects, with the fields that aiteam asks for. Those behind an interface or
// a union also give their __typename, by which a test can check them against the schema.

type node struct {
	ID string `json:"id"`
}

type actor struct {
	Kind       string `json:"__typename"`
	Login      string `json:"login"`
	DatabaseID int64  `json:"databaseId"`
}

func actorOf(person forgetest.Person) *actor { return &actor{"User", string(person), person.ID()} }

type timelineEvent struct {
	Kind           string  `json:"__typename"`
	Project        node    `json:"project"`
	Actor          *actor  `json:"actor,omitempty"`
	WasAutomated   *bool   `json:"wasAutomated,omitempty"`
	PreviousStatus *string `json:"previousStatus,omitempty"`
	Status         string  `json:"status,omitempty"`
}

type fieldNode struct {
	Kind    string   `json:"__typename"`
	ID      string   `json:"id"`
	Options []option `json:"options"`
}

func (a *api) field() *fieldNode {
	return &fieldNode{"ProjectV2SingleSelectField", fieldID, a.project.options}
}

type projectNode struct {
	ID        string     `json:"id,omitempty"`
	Field     *fieldNode `json:"field,omitempty"`
	UpdatedAt *time.Time `json:"updatedAt,omitempty"`
	Items     *itemsNode `json:"items,omitempty"`
}

type ownerNode struct {
	Kind    string      `json:"__typename"`
	Project projectNode `json:"projectV2"`
}

func ownerOf(project projectNode) ownerNode { return ownerNode{"Organization", project} }

type itemsNode struct {
	TotalCount *int       `json:"totalCount,omitempty"`
	PageInfo   *pageInfo  `json:"pageInfo,omitempty"`
	Nodes      []itemNode `json:"nodes"`
}

type pageInfo struct {
	HasNextPage bool   `json:"hasNextPage"`
	EndCursor   string `json:"endCursor"`
}

type itemNode struct {
	ID         string       `json:"id"`
	Status     *statusNode  `json:"status"`
	Type       string       `json:"type,omitempty"`
	IsArchived *bool        `json:"isArchived,omitempty"`
	Project    node         `json:"project,omitzero"`
	Creator    *actor       `json:"creator,omitempty"`
	Content    *contentNode `json:"content,omitempty"`
}

type statusNode struct {
	Kind      string    `json:"__typename"`
	OptionID  string    `json:"optionId"`
	UpdatedAt time.Time `json:"updatedAt"`
}

type contentNode struct {
	Kind string `json:"__typename"`
	*issueNode
}

type issueNode struct {
	Number        int                            `json:"number"`
	Title         string                         `json:"title"`
	Body          string                         `json:"body"`
	Closed        bool                           `json:"closed"`
	Author        *actor                         `json:"author"`
	Repository    map[string]string              `json:"repository"`
	Labels        map[string][]map[string]string `json:"labels"`
	TimelineItems map[string][]timelineEvent     `json:"timelineItems"`
}

func issueID(issue *forgetest.Item) string { return fmt.Sprint("I_", issue.ID) }

func (c *card) status() *statusNode {
	if c.option == "" {
		return nil
	}
	return &statusNode{"ProjectV2ItemFieldSingleSelectValue", c.option, c.moved}
}

func (c *card) brief() itemNode {
	if c.issue == nil {
		return itemNode{ID: c.id, Type: "DRAFT_ISSUE", Status: c.status()}
	}
	return itemNode{ID: c.id, Type: "ISSUE", Status: c.status()}
}

func (c *card) full() itemNode {
	item := c.brief()
	item.Creator, item.Content = actorOf(c.creator), &contentNode{Kind: "DraftIssue"}
	if issue := c.issue; issue != nil {
		item.Content = &contentNode{"Issue", &issueNode{
			Number: issue.Number, Title: issue.Title, Body: issue.Body, Closed: !issue.Open, Author: actorOf(issue.Author),
			Repository:    under("nameWithOwner", forgetest.SiteProject),
			Labels:        under("nodes", each(issue.Labels, func(name string) map[string]string { return under("name", name) })),
			TimelineItems: under("nodes", last(c.timeline, 20)),
		}}
	}
	return item
}

func last[T any](all []T, count int) []T { return all[max(len(all)-count, 0):] }

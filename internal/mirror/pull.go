package mirror

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"aiteam/internal/board"
	"aiteam/internal/forge"
	"aiteam/internal/ledger"
	"aiteam/internal/project"
	"aiteam/internal/state"
	"aiteam/internal/text"
)

const (
	heardKept = 1000
	// maxComment bounds what one comment adds to prompts.
	maxComment = 20_000
)

// pull takes what has changed on the forge. The cursors move only once all of it is taken.
func (m *Mirror) pull(ctx context.Context) (touched []int, err error) {
	changes, err := m.Forge.Changes(ctx, m.memo.Cursor)
	if err != nil {
		return nil, err
	}
	var cards []forge.Card
	cardCursor := m.memo.CardCursor
	if projectBoard, ok := m.Forge.(forge.Board); ok {
		if cards, cardCursor, err = projectBoard.Cards(ctx, cardCursor); err != nil {
			return nil, err
		}
	}
	if err := m.takeIssues(ctx, changes.Issues, cards); err != nil {
		return nil, err
	}
	for _, comment := range changes.Comments {
		if err := m.takeComment(ctx, comment); err != nil {
			return nil, err
		}
	}
	m.memo.Cursor, m.memo.CardCursor = changes.Cursor, cardCursor
	return changes.Requests, m.saveMemo()
}

func (m *Mirror) fullPass(ctx context.Context) error {
	if m.Clock.Now().Sub(m.memo.FullPass) < fullPassEvery {
		return nil
	}
	all, err := m.Forge.Changes(ctx, "")
	if err != nil {
		return err
	}
	m.memo.FullPass = m.Clock.Now()
	return m.takeIssues(ctx, all.Issues, nil)
}

func (m *Mirror) takeIssues(ctx context.Context, issues []forge.Issue, cards []forge.Card) error {
	issues = slices.DeleteFunc(issues, func(issue forge.Issue) bool {
		l := m.links[m.byNumber[issue.Number]]
		return l.Number != 0 && l.Issue.equals(faceOf(issue))
	})
	if err := m.finishAdding(); err != nil || len(issues)+len(cards) == 0 {
		return err
	}
	b, err := board.Load(m.Home.Board())
	if err != nil {
		return err
	}
	// Where OpenSepia made several issues for one story, its oldest open one is taken over.
	slices.SortFunc(issues, func(a, b forge.Issue) int { return cmp.Or(closedLast(a)-closedLast(b), a.Number-b.Number) })
	var unlinked []forge.Issue
	for _, issue := range issues {
		if story, ok := b.Story(m.byNumber[issue.Number]); ok {
			err = m.takeChanges(ctx, story, issue)
		} else if m.byNumber[issue.Number] == "" {
			unlinked = append(unlinked, issue)
		}
		if err != nil {
			return err
		}
	}
	if err := m.takeUnlinked(ctx, b, unlinked, cards); err != nil {
		return err
	}
	return m.takeCards(ctx, cards)
}

func closedLast(issue forge.Issue) int {
	if issue.Open {
		return 0
	}
	return 1
}

// takeComment passes on what a member wrote on a story's issue or merge request.
func (m *Mirror) takeComment(ctx context.Context, comment forge.Comment) error {
	if markOf(comment.Body) != "" || slices.Contains(m.memo.Heard, comment.ID) {
		return nil
	}
	id, where := m.byNumber[comment.On.Number], "issue"
	if comment.On.IsRequest {
		works, err := project.WorkFacts.All(m.Ledger)
		if err != nil {
			return err
		}
		id, where = "", "merge request"
		for story, work := range works {
			if work.Request.Number == comment.On.Number {
				id = story
			}
		}
		for story, l := range m.links {
			if l.Request == comment.On.Number {
				id = story
			}
		}
	}
	if id != "" {
		member, err := m.CanWrite(ctx, comment.Author)
		if err == nil && member {
			err = m.Hear(id, fmt.Sprintf("%s wrote on the %s of %s", comment.Author.Name, where, id), comment.Body)
		}
		if err != nil {
			return err
		}
	}
	heard := append(slices.Clone(m.memo.Heard), comment.ID)
	m.memo.Heard = heard[max(len(heard)-heardKept, 0):]
	return m.saveMemo()
}

// Hear makes a member's words on a story a person's mail to the PM, and a note for the story's next prompts.
func (m *Mirror) Hear(id board.ID, introduction, words string) error {
	if words = strings.TrimSpace(forge.Plain(words)); words == "" {
		return nil
	}
	message := m.Secrets.Mask(text.Line(introduction) + ":\n\n" + text.Head(words, maxComment))
	b, err := board.Load(m.Home.Board())
	if err != nil {
		return err
	}
	if story, ok := b.Story(id); ok && !story.Status.Closed() {
		err = m.Ledger.Update(func(tx ledger.Tx) error {
			return project.WorkFacts.Change(tx, story.ID, func(work *state.Work) { work.Note(message) })
		})
	}
	unread, readErr := m.Boxes.Read("pm")
	if err = cmp.Or(err, readErr); err != nil || unread.Holds(message) {
		return err
	}
	m.Note(introduction + ".")
	return m.Boxes.Send("pm", message, m.Clock.Now())
}

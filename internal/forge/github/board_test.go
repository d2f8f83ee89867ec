package github_test

import (
	"errors"
	"fmt"
	"time"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
	"aiteam/internal/forge/github/githubtest"
)

func boardCases() map[string]func(*rig) {
	return map[string]func(*rig){
		"board: adds columns and keeps the cards": addsColumnsAndKeepsCards,
		"board: tells who moved a card":           tellsWhoMovedCard,
		"board: makes issues of writers' drafts":  convertsDrafts,
		"board: is quiet at any size":             isQuietAtAnySize,
		"board: outlasts a stale timestamp":       outlastsStaleTimestamp,
		"board: explains failures":                explainsBoardFailures,
	}
}

// look returns the cards since the last look, each as "number column mover".
func (r *rig) look() (lines []string) {
	r.Helper()
	cards, cursor, err := r.board.Cards(r.ctx, r.cursor)
	r.OK(err)
	r.cursor = cursor
	for _, card := range cards {
		lines = append(lines, fmt.Sprintf("%d %s %s", card.Issue.Number, card.Column, card.By.Name))
	}
	return lines
}

func addsColumnsAndKeepsCards(r *rig) {
	r.OK(r.server.MoveCard(member, r.openIssue(member), "👀 In review"))
	for _, column := range []forge.Column{forge.Ready, forge.InProgress, forge.InReview, forge.Done, forge.Backlog} {
		r.OK(r.board.Place(r.ctx, r.openIssue(member), column))
	}
	r.Equal("columns", r.server.ColumnNames(), []string{"Backlog", "Todo", "In Progress", "Done", "👀 In review"})
	r.Equal("cards", r.look(), []string{"1 Review member", "2 Ready bot", "3 In Progress bot", "4 Review bot", "5 Done bot", "6 Backlog bot"})
	r.Equal("requests to place a card where it is", len(r.traffic(func() { r.OK(r.board.Place(r.ctx, 2, forge.Ready)) })), 1)
	r.Equal("requests to move it", len(r.traffic(func() { r.OK(r.board.Place(r.ctx, 2, forge.Done)) })), 2)
	r.Equal("its column", r.server.Column(2), forge.Done)
}

func tellsWhoMovedCard(r *rig) {
	for range 5 {
		r.openIssue(stranger)
	}
	r.OK(r.server.AddCard(member, 1, false))
	r.OK(r.server.AddCard(member, 2, true))
	r.OK(r.server.MoveCard(member, 3, forge.Ready))
	r.OK(r.server.MoveCard(stranger, 3, forge.InProgress))
	r.OK(r.server.MoveCard(member, 4, forge.Ready))
	r.OK(r.server.EditIssue(stranger, 4, forge.IssueEdit{Open: new(false)}))
	r.OK(r.server.MoveCard(member, 5, "Someday"))
	r.Equal("cards", r.look(), []string{"1 Ready member", "2 Ready ", "3 In Progress stranger", "4 Done ", "5  member"})
}

func convertsDrafts(r *rig) {
	r.server.AddDraft(member, "Later", forge.Backlog)
	r.server.AddDraft(stranger, "Not theirs to ask", forge.Ready)
	r.server.AddDraft(member, "Export as CSV", forge.Ready)
	for range 2 {
		cards, _, err := r.board.Cards(r.ctx, "")
		r.OK(err)
		issue := forge.Issue{Number: 1, Title: "Export as CSV", Open: true, Author: account(forgetest.Bot)}
		r.Equal("cards", cards, []forge.Card{{Issue: issue, Column: forge.Ready, By: account(member)}})
	}
}

func (r *rig) fillBoard(cards int) {
	for range cards {
		r.OK(r.server.MoveCard(member, r.openIssue(member), forge.Ready))
	}
	r.Equal("cards", len(r.look()), cards)
}

func isQuietAtAnySize(r *rig) {
	r.fillBoard(205)
	r.Equal("requests when quiet", len(r.traffic(func() { r.Equal("cards", r.look(), []string(nil)) })), 1)
	r.OK(r.server.MoveCard(member, 1, forge.Done))
	r.Equal("the moved card", r.look()[0], "1 Done member")
}

func outlastsStaleTimestamp(r *rig) {
	r.server.Configure(githubtest.Options{StaleProject: true})
	r.fillBoard(101)
	r.OK(r.server.MoveCard(member, 2, forge.Done))
	r.Equal("a card within the glance", r.look()[1], "2 Done member")
	r.OK(r.server.MoveCard(member, 1, forge.Done))
	r.Equal("cards after a move beyond it", r.look(), []string(nil))
	r.server.Advance(6 * time.Hour)
	r.Equal("that card after the periodic read", r.look()[0], "1 Done member")
	r.Equal("cards after that", r.look(), []string(nil))
}

func explainsBoardFailures(r *rig) {
	cards := func() error { _, _, err := r.board.Cards(r.ctx, ""); return err }
	r.Equal("a missing issue is gone", errors.Is(r.board.Place(r.ctx, 9, forge.Done), forge.ErrGone), true)
	for _, typed := range []string{"acme/1", " #1", "https://github.example/orgs/acme/projects/1/views/2?layout=board"} {
		r.open(func(s *forge.Settings) { s.Board = typed })
		r.OK(cards())
	}
	r.open(func(s *forge.Settings) { s.Board = "https://github.example/users/other/projects/12" })
	r.refused(cards(), "project other/12")
	r.server.Configure(githubtest.Options{GraphQLError: "INSUFFICIENT_SCOPES"})
	r.refused(cards(), "project scope")
	r.server.Configure(githubtest.Options{GraphQLError: "RATE_LIMITED"})
	r.limited(cards())
}

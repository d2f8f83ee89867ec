package gitlab_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
	"aiteam/internal/forge/gitlab"
	"aiteam/internal/forge/gitlab/gitlabtest"
)

func TestSuite(t *testing.T) {
	forgetest.Suite(t, func(t *testing.T) forgetest.World { return start(t) }, gitlab.New)
}

func isRefused(err error) bool {
	_, refused := errors.AsType[*forge.Refused](err)
	return refused
}

func TestNewNamesTheWrongSetting(t *testing.T) {
	for _, test := range []struct {
		settings forge.Settings
		want     string
	}{
		{forge.Settings{URL: "example.invalid", Project: "1", Token: "secret"}, "GITLAB_URL"},
		{forge.Settings{URL: "https://me:secret@example.invalid", Project: "1", Token: "secret"}, "GITLAB_URL"},
		{forge.Settings{Project: "https://example.invalid/a/b", Token: "secret"}, "GITLAB_PROJECT_ID"},
		{forge.Settings{Project: "1"}, "GITLAB_TOKEN"},
	} {
		_, err := gitlab.New(test.settings)
		if !isRefused(err) || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v, want a refusal that names %s", test.settings, err, test.want)
		}
	}
}

func TestInternalIsPublicAndItsReadersCannotWrite(t *testing.T) {
	r := newRig(t)
	r.server.Arrange(func(_ *forgetest.Store, extras *gitlabtest.Extras) { extras.Internal = true })
	project, err := r.forge.Describe(r.Context())
	r.OK(err)
	r.Equal("public", project.Public, true)

	r.setRight(forgetest.Bot, forgetest.MayNothing)
	_, err = r.forge.Describe(r.Context())
	r.Equal("refused as one who is not a member", isRefused(err), true)
}

func TestLostProjectIsNeitherAGoneIssueNorAStranger(t *testing.T) {
	r := newRig(t)
	issue := r.openIssue()
	r.setRight(forgetest.Bot, forgetest.MayNothing)
	_, err := r.forge.EditIssue(r.Context(), issue.Number, forge.IssueEdit{Open: new(false)})
	r.Equal("an edit is refused", isRefused(err), true)
	_, err = r.forge.CanWrite(r.Context(), forge.User{ID: forgetest.Member.ID()})
	r.Equal("a look at a member is refused", isRefused(err), true)
}

func TestBoardHasAListForEachWorkingStatus(t *testing.T) {
	r := newRig(t)
	var labels []forge.Label
	for name := range strings.FieldsSeq("status::todo status::blocked priority::high status::cancelled status::done") {
		labels = append(labels, forge.Label{Name: name, Colour: "428BCA"})
	}
	r.proxy.Fail(http.MethodPost, "/lists", http.StatusBadGateway, 1)
	r.Equal("an interrupted start fails", r.forge.Prepare(r.Context(), labels) != nil, true)
	r.OK(r.forge.Prepare(r.Context(), labels))
	var got []string
	r.server.Arrange(func(_ *forgetest.Store, extras *gitlabtest.Extras) {
		for _, board := range extras.Boards {
			got = append(got, board.Name)
			for _, list := range board.Lists {
				got = append(got, list.Label.Name)
			}
		}
	})
	r.Equal("boards and their lists", got, []string{"AI Dev Team", "status::todo", "status::done"})
}

func TestMovedIssueIsGoneAndStaysClosed(t *testing.T) {
	r := newRig(t)
	issue := r.openIssue()
	r.server.Arrange(func(store *forgetest.Store, extras *gitlabtest.Extras) {
		store.SetOpen(forgetest.Member, store.Find(issue), false)
		extras.Moved[issue.Number] = true
	})
	_, err := r.forge.EditIssue(r.Context(), issue.Number, forge.IssueEdit{Open: new(true)})
	r.Equal("gone", errors.Is(err, forge.ErrGone), true)
	r.Equal("issues", r.changes("").Issues, []forge.Issue(nil))
	r.server.Arrange(func(store *forgetest.Store, _ *gitlabtest.Extras) { r.Equal("open", store.Find(issue).Open, false) })
}

func TestHistoryReadsSystemNotesOnly(t *testing.T) {
	for name, old := range map[string]bool{"current server": false, "old server": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if old {
				r.beOld()
			}
			issue := r.openIssue()
			r.OK(r.server.EditIssue(forgetest.Member, issue.Number, forge.IssueEdit{Title: new("Another")}))
			r.OK(r.server.Comment(forgetest.Member, issue, "changed the description"))
			r.systemNote(issue, forgetest.Stranger, "marked the checklist item **one** as completed")
			r.OK(r.server.EditIssue(forgetest.Approver, issue.Number, forge.IssueEdit{Open: new(false)}))
			events, err := r.forge.History(r.Context(), issue.Number)
			r.OK(err)
			var got []string
			for _, event := range events {
				got = append(got, event.By.Name+" "+string(event.Kind))
			}
			r.Equal("history", got, []string{"member retitled", "stranger edited", "approver closed"})
		})
	}
}

func TestTextActsUnlessItIsMadeHarmless(t *testing.T) {
	r := newRig(t)
	first, second := r.openIssue(), r.openIssue()
	request, _ := r.propose()
	r.OK(r.forge.Comment(r.Context(), first, "\\/close\n /close\n/usr/bin\n```\n/close\n```\n`@all`"))
	r.Equal("effects of harmless text", r.server.Effects(), []string(nil))

	r.OK(r.forge.Comment(r.Context(), first, "\r/CLOSE"))
	r.OK(r.forge.EditRequest(r.Context(), request.Number, "Add it", "Implements #1 and #2, @all\n/merge"))
	r.Equal("effects", r.server.Effects(), []string{
		"bot ran /close", "bot notified @all", "bot ran /merge", `"Implements #1 and #2" closed issue 2`,
	})
	issues := r.changes("").Issues
	r.Equal("open", []bool{issues[first.Number-1].Open, issues[second.Number-1].Open}, []bool{false, false})
}

func TestAnEditAtTheInstantOfALabelCountsAsLater(t *testing.T) {
	r := newRig(t)
	issue := r.openIssue()
	r.OK(r.server.EditIssue(forgetest.Member, issue.Number, forge.IssueEdit{AddLabels: []string{"status::todo"}}))
	r.OK(r.server.EditIssue(forgetest.Member, issue.Number, forge.IssueEdit{Body: new("Other words")}))
	r.OK(r.server.WithItem(issue, func(_ *forgetest.Store, item *forgetest.Item) error {
		item.Changes[0].At = item.Changes[1].At
		return nil
	}))
	events, err := r.forge.History(r.Context(), issue.Number)
	r.OK(err)
	r.Equal("the last event", events[len(events)-1].Kind, forge.Edited)
}

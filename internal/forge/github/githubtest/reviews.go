package githubtest

import (
	"cmp"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge/forgetest"
)

func review(verdict *forgetest.Verdict) gh.PullRequestReview {
	state := "APPROVED"
	if verdict.AsksForChanges {
		state = "CHANGES_REQUESTED"
	}
	return gh.PullRequestReview{
		ID: &verdict.ID, User: user(verdict.Author), Body: &verdict.Body, State: &state, CommitID: &verdict.Head, SubmittedAt: stamp(verdict.At),
	}
}

func inlineNotes(item *forgetest.Item) []*forgetest.Note {
	return slices.DeleteFunc(slices.Clone(item.Notes), func(note *forgetest.Note) bool { return note.Path == "" })
}

// listReviews gives each inline comment an empty review of its own, as GitHub does for a single comment.
func (a *api) listReviews(c *call, item *forgetest.Item) answer {
	reviews := each(item.Verdicts, review)
	for _, note := range inlineNotes(item) {
		reviews = append(reviews, gh.PullRequestReview{
			ID: &note.ID, User: user(note.Author), Body: new(""), State: new("COMMENTED"), SubmittedAt: stamp(note.At),
		})
	}
	slices.SortFunc(reviews, func(x, y gh.PullRequestReview) int { return cmp.Compare(*x.ID, *y.ID) })
	return ok(page(c, reviews, itself))
}

func (a *api) listInlineComments(c *call, item *forgetest.Item) answer {
	return ok(page(c, inlineNotes(item), func(note *forgetest.Note) gh.PullRequestComment {
		return gh.PullRequestComment{
			ID: &note.ID, PullRequestReviewID: &note.ID, User: user(note.Author), Body: &note.Body, Path: &note.Path, Line: &note.Line,
		}
	}))
}

func (a *api) createReview(c *call, item *forgetest.Item) answer {
	var sent struct {
		Event  string
		Commit string `json:"commit_id"`
	}
	if err := c.decode(&sent); err != nil {
		return a.violation(c, err)
	}
	if sent.Event != "APPROVE" {
		return a.violation(c, "a review that does not approve")
	}
	verdict, err := a.Review(c.by, item, false, "")
	if err != nil {
		return answer{http.StatusUnprocessableEntity, struct {
			Message string   `json:"message"`
			Errors  []string `json:"errors"`
		}{"Unprocessable Entity", []string{"Review Can not approve your own pull request"}}}
	}
	verdict.Head = cmp.Or(sent.Commit, verdict.Head)
	return ok(review(verdict))
}

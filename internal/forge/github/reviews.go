package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge"
)

func (a *adapter) Reviews(ctx context.Context, number int) ([]forge.Review, error) {
	submitted, err := a.submittedReviews(ctx, number)
	if err != nil || len(submitted) == 0 {
		return nil, err
	}
	inline, err := list[*gh.PullRequestComment](ctx, a, fmt.Sprintf("pulls/%d/comments", number), nil)
	if err != nil {
		return nil, a.explainOn(ctx, number, "read the inline comments on", err)
	}
	remarks := map[int64][]string{}
	for _, comment := range inline {
		place := comment.GetPath()
		if line := cmp.Or(comment.GetLine(), comment.GetOriginalLine()); line != 0 { // an outdated comment has only the latter
			place += ":" + strconv.Itoa(line)
		}
		review := comment.GetPullRequestReviewID()
		remarks[review] = append(remarks[review], place+": "+comment.GetBody())
	}
	verdicts := latestVerdicts(submitted)
	var reviews []forge.Review
	for _, review := range submitted {
		paragraphs := append([]string{review.GetBody()}, remarks[review.GetID()]...)
		reviews = append(reviews, forge.Review{
			ID:     strconv.FormatInt(review.GetID(), 10),
			Author: toUser(review.GetUser()),
			Body:   strings.TrimSpace(strings.Join(paragraphs, "\n\n")),
			Blocks: review.GetState() == "CHANGES_REQUESTED" && verdicts[review.GetUser().GetID()] == review,
		})
	}
	return reviews, nil
}

func (a *adapter) submittedReviews(ctx context.Context, number int) ([]*gh.PullRequestReview, error) {
	reviews, err := list[*gh.PullRequestReview](ctx, a, fmt.Sprintf("pulls/%d/reviews", number), nil)
	reviews = slices.DeleteFunc(reviews, func(review *gh.PullRequestReview) bool { return review.GetState() == "PENDING" })
	slices.SortStableFunc(reviews, func(x, y *gh.PullRequestReview) int { return x.GetSubmittedAt().Compare(y.GetSubmittedAt().Time) })
	return reviews, a.explainOn(ctx, number, "read the reviews of", err)
}

// latestVerdicts is keyed by account. A review that only comments leaves its author's verdict standing.
func latestVerdicts(reviews []*gh.PullRequestReview) map[int64]*gh.PullRequestReview {
	verdicts := map[int64]*gh.PullRequestReview{}
	for _, review := range reviews {
		if review.GetState() != "COMMENTED" {
			verdicts[review.GetUser().GetID()] = review
		}
	}
	return verdicts
}

func (a *adapter) Approve(ctx context.Context, number int, head string) error {
	if a.approver == nil {
		return nil
	}
	approver, _, err := a.approver.Users.Get(ctx, "")
	if err != nil {
		return a.explain("read the approver's account", err)
	}
	reviews, err := a.submittedReviews(ctx, number)
	if err != nil {
		return err
	}
	if verdict := latestVerdicts(reviews)[approver.GetID()]; verdict.GetState() == "APPROVED" && verdict.GetCommitID() == head {
		return nil
	}
	_, _, err = a.approver.PullRequests.CreateReview(ctx, a.owner, a.name, number, &gh.PullRequestReviewRequest{CommitID: &head, Event: new("APPROVE")})
	if status(err) == http.StatusUnprocessableEntity && strings.Contains(a.said(err), "your own pull request") {
		return refused("%s opened pull request #%d and so cannot approve it: the approver's token must be another account's", approver.GetLogin(), number)
	}
	return a.explain(fmt.Sprintf("approve #%d with the approver's token", number), err)
}

package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"aiteam/internal/forge"
)

const (
	approved       = "APPROVED"
	asksForChanges = "REQUEST_CHANGES"
	remarks        = "COMMENT"
)

type review struct {
	ID        int64     `json:"id"`
	User      user      `json:"user"`
	State     string    `json:"state"`
	Body      string    `json:"body"`
	Commit    string    `json:"commit_id"`
	Dismissed bool      `json:"dismissed"`
	Inline    int       `json:"comments_count"`
	Submitted time.Time `json:"submitted_at"`
}

// reviews returns those that were submitted, oldest first, and each account's latest verdict.
func (g *gitea) reviews(ctx context.Context, number int) ([]review, map[int64]review, error) {
	all, err := list[review](ctx, g.api, g.pullPath(number)+"/reviews")
	submitted := slices.DeleteFunc(all.items, func(r review) bool {
		return r.State != approved && r.State != asksForChanges && r.State != remarks
	})
	slices.SortFunc(submitted, func(a, b review) int { return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID)) })
	verdicts := map[int64]review{}
	for _, review := range submitted {
		if review.State != remarks {
			verdicts[review.User.ID] = review
		}
	}
	return submitted, verdicts, orGone(err)
}

func (g *gitea) Reviews(ctx context.Context, number int) ([]forge.Review, error) {
	submitted, verdicts, err := g.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	var all []forge.Review
	for _, review := range submitted {
		body, err := g.fullText(ctx, number, review)
		if err != nil {
			return nil, err
		}
		all = append(all, forge.Review{
			ID: strconv.FormatInt(review.ID, 10), Author: review.User.account(), Body: body,
			Blocks: review.State == asksForChanges && !review.Dismissed && verdicts[review.User.ID].ID == review.ID,
		})
	}
	return all, nil
}

// fullText leaves out the replies to inline comments: Gitea files them under the review, whoever wrote them.
func (g *gitea) fullText(ctx context.Context, number int, of review) (string, error) {
	if of.Inline == 0 {
		return of.Body, nil
	}
	type inline struct {
		User    user   `json:"user"`
		Body    string `json:"body"`
		Path    string `json:"path"`
		Line    int    `json:"position"`
		OldLine int    `json:"original_position"`
	}
	comments, err := get[[]inline](ctx, g.api, fmt.Sprintf("%s/reviews/%d/comments", g.pullPath(number), of.ID))
	var parts []string
	for _, comment := range comments {
		if comment.User.ID == of.User.ID {
			parts = append(parts, fmt.Sprintf("%s:%d: %s", comment.Path, cmp.Or(comment.Line, comment.OldLine), comment.Body))
		}
	}
	slices.Sort(parts) // Gitea's order is that of a map
	return strings.TrimSpace(of.Body + "\n\n" + strings.Join(parts, "\n\n")), err
}

func (g *gitea) Approve(ctx context.Context, number int, head string) error {
	if g.approverToken == "" {
		return nil
	}
	approver := api{client: g.client, base: g.base, token: g.approverToken}
	self, err := get[user](ctx, approver, "/user")
	if err != nil {
		return fmt.Errorf("the approver's account: %w", err)
	}
	_, verdicts, err := g.reviews(ctx, number)
	if last := verdicts[self.ID]; err != nil || last.State == approved && last.Commit == head && !last.Dismissed {
		return err
	}
	return approver.send(ctx, http.MethodPost, g.pullPath(number)+"/reviews", map[string]string{"event": approved, "commit_id": head}, nil)
}

package gitea

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"aiteam/internal/forge"
)

type check struct {
	ID          int64  `json:"id"`
	Name        string `json:"context"`
	Status      string `json:"status"`
	Description string `json:"description"`
	URL         string `json:"target_url"`
}

func (g *gitea) CI(ctx context.Context, request forge.Request) (forge.CI, error) {
	// The combined status sums up only the checks on its page.
	reports, err := list[check](ctx, g.api, g.repo+"/statuses/"+url.PathEscape(request.Head)+"?sort=leastindex")
	if err != nil {
		return forge.CI{}, err
	}
	latest := map[string]check{}
	for _, report := range reports.items {
		if report.ID > latest[report.Name].ID {
			latest[report.Name] = report
		}
	}
	if len(latest) == 0 {
		return forge.CI{State: forge.NoCI}, nil
	}
	state := forge.Green
	var failed []forge.FailedCheck
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		switch check := latest[name]; check.Status {
		case "success", "skipped", "warning":
		case "failure", "error":
			failed = append(failed, forge.FailedCheck{Title: strings.TrimSpace(fmt.Sprintf("%s: %s %s", name, check.Description, check.URL))})
		default:
			state = forge.Pending
		}
	}
	if len(failed) > 0 {
		state = forge.Red
	}
	return forge.CI{State: state, Log: forge.LogOf(failed)}, nil
}

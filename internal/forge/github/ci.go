package github

import (
	"context"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge"
)

const actionsApp = "github-actions"

// check is a commit status, a check run or a workflow.
type check struct {
	state forge.CIState
	// title names it and its outcome.
	title, output string
	// job is set if GitHub Actions holds its log.
	job int64
}

func (a *adapter) CI(ctx context.Context, request forge.Request) (forge.CI, error) {
	var checks []check
	// Workflows come before their runs: one that is finished by then has no job left to add.
	for _, read := range []func(context.Context, string) ([]check, error){a.statuses, a.workflows, a.checkRuns} {
		more, err := read(ctx, "commits/"+request.Head)
		if err != nil {
			return forge.CI{}, a.explain("read the checks of "+request.Head, err)
		}
		checks = append(checks, more...)
	}
	failed := slices.DeleteFunc(slices.Clone(checks), func(c check) bool { return c.state != forge.Red })
	switch {
	case len(failed) > 0:
		return forge.CI{State: forge.Red, Log: a.failureLog(ctx, failed)}, nil
	case slices.ContainsFunc(checks, func(c check) bool { return c.state == forge.Pending }):
		return forge.CI{State: forge.Pending}, nil
	case len(checks) > 0:
		return forge.CI{State: forge.Green}, nil
	}
	return forge.CI{State: forge.NoCI}, nil
}

// statuses ignores their combined state, which is "pending" when there are none.
func (a *adapter) statuses(ctx context.Context, commit string) (checks []check, err error) {
	_, err = walk(ctx, a, listing{path: commit + "/status"}, func(page gh.CombinedStatus) bool {
		for _, s := range page.Statuses {
			checks = append(checks, check{
				state:  stateOf(s.GetState() != "pending", s.GetState()),
				title:  s.GetContext() + ": " + s.GetState(),
				output: lines(s.GetDescription(), s.GetTargetURL()),
			})
		}
		return true
	})
	return checks, err
}

// workflows returns what check runs do not show: a workflow between two jobs, and one that could not start.
// Other apps' suites say nothing, since each installed app gets one that may stay queued for ever.
func (a *adapter) workflows(ctx context.Context, commit string) (checks []check, err error) {
	type suite struct {
		gh.CheckSuite
		Runs int `json:"latest_check_runs_count"`
	}
	type suites struct {
		Suites []suite `json:"check_suites"`
	}
	_, err = walk(ctx, a, listing{path: commit + "/check-suites"}, func(page suites) bool {
		for _, s := range page.Suites {
			switch {
			case s.GetApp().GetSlug() != actionsApp:
			case s.GetStatus() != "completed":
				checks = append(checks, check{state: forge.Pending})
			case s.Runs == 0 && strings.HasSuffix(s.GetConclusion(), "failure"):
				checks = append(checks, check{state: forge.Red, title: "a workflow could not start: check the files in .github/workflows"})
			}
		}
		return true
	})
	return checks, err
}

func (a *adapter) checkRuns(ctx context.Context, commit string) ([]check, error) {
	var runs []*gh.CheckRun
	newest := map[string]int64{}
	_, err := walk(ctx, a, listing{path: commit + "/check-runs"}, func(page gh.ListCheckRunsResults) bool {
		for _, run := range page.CheckRuns {
			newest[run.GetName()] = max(newest[run.GetName()], run.GetID())
		}
		runs = append(runs, page.CheckRuns...)
		return true
	})
	var checks []check
	for _, run := range runs {
		if run.GetConclusion() == "cancelled" && run.GetID() < newest[run.GetName()] {
			continue // a later run took its place
		}
		output := run.GetOutput()
		c := check{
			state:  stateOf(run.GetStatus() == "completed", run.GetConclusion()),
			title:  run.GetName() + ": " + run.GetConclusion(),
			output: lines(output.GetTitle(), output.GetSummary(), output.GetText()),
		}
		if run.GetApp().GetSlug() == actionsApp {
			c.job = run.GetID()
		}
		checks = append(checks, c)
	}
	return checks, err
}

func stateOf(finished bool, outcome string) forge.CIState {
	switch {
	case !finished:
		return forge.Pending
	case outcome == "success", outcome == "neutral", outcome == "skipped":
		return forge.Green
	}
	return forge.Red
}

// lines joins those that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

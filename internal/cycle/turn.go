package cycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"
	"unicode/utf8"

	"aiteam/internal/agent"
	"aiteam/internal/board"
	"aiteam/internal/config"
	"aiteam/internal/duty"
	"aiteam/internal/effect"
	"aiteam/internal/job"
	"aiteam/internal/ledger"
	"aiteam/internal/repo"
	"aiteam/internal/state"
	"aiteam/internal/text"
)

// activityLength bounds the line that says what an agent is doing.
const activityLength = 160

// start gives a story to its builder. A branch that a lost ledger left behind is taken up again.
func (c *cycle) start(ctx context.Context, v *state.View, step state.Step) error {
	prefix := branchPrefix(step.Story)
	branches, err := c.jobs.Repo.Branches(prefix)
	if err != nil {
		return err
	}
	sprint := v.Sprint()
	branches = append(branches, repo.Branch(fmt.Sprintf("%ss%dc%d", prefix, sprint.Number, sprint.Cycle+1)))
	step.Kind = state.Start
	return c.commit(ctx, c.entryFor(step), effect.OfStart(v, step, branches[0]))
}

func branchPrefix(story board.Story) string { return "ai-team/" + story.ID.Slug() + "-" }

// siteOf returns where a step works: in its story's worktree, or in a copy of main.
func siteOf(v *state.View, step state.Step) job.Site {
	if step.Work.Branch == "" || step.Topic == state.StuckStory {
		return job.Site{Name: job.MainSite, Main: v.Main}
	}
	return job.Site{Name: step.Story.ID.Slug(), Branch: step.Work.Branch, Main: v.Main, Theirs: step.Work.Request.Theirs}
}

func (c *cycle) turn(ctx context.Context, v *state.View, step state.Step) error {
	material, audit, err := c.gather(ctx, v, step)
	if err == nil && step.Duty == config.Build {
		material.Conflicts, err = c.jobs.CatchUp(ctx, siteOf(v, step))
	}
	if err != nil {
		return jobError{err}
	}
	if step.Duty == config.Audit && len(material.AuditFiles) == 0 {
		return c.commit(ctx, c.entryFor(state.Step{Kind: state.Kind(config.Audit)}), effect.OfAuditWithNothingToRead(v, step, audit))
	}
	turn, err := c.compose(v, step, material)
	if err != nil {
		return err
	}

	e := c.entryFor(step)
	e.Line.PromptChars = utf8.RuneCountInString(turn.Request.System + turn.Request.Prompt)
	if err := c.begin(&e, ledger.Transcript{System: turn.Request.System, Prompt: turn.Request.Prompt}); err != nil {
		return err
	}
	c.result.Turns++
	turn.Request.OnProgress = c.tracker(e)
	e.Outcome = &effect.TurnOutcome{Architecture: text.Digest(material.Architecture), Audit: audit}
	c.launch(step, func() func() error {
		if err := c.askAgent(ctx, &e, turn); err != nil {
			return failing(err)
		}
		return func() error { return c.conclude(context.WithoutCancel(ctx), e) }
	})
	return nil
}

// askAgent stores the answer the moment that it is in, whatever else the cycle is busy with.
func (c *cycle) askAgent(ctx context.Context, e *entry, turn job.Turn) error {
	result, err := c.jobs.Ask(ctx, turn)
	if err != nil {
		return jobError{err}
	}
	c.maskResult(&result)
	e.Outcome.Result = result
	e.Line.Model, e.Line.Usage, e.Line.ReplyChars = result.Model, ledger.Usage(result.Usage), utf8.RuneCount(result.Reply)
	return c.Ledger.Update(func(tx ledger.Tx) error {
		return errors.Join(tx.Save(e.Line), tx.SaveTranscript(e.Line.ID, ledger.Transcript{Reply: string(result.Reply)}), journal.Put(tx, e.Line.ID, *e))
	})
}

// compose puts together all that the agent is given.
func (c *cycle) compose(v *state.View, step state.Step, material duty.Material) (job.Turn, error) {
	prompt, err := duty.Compose(v, step, material, c.Secrets.Mask)
	if err != nil {
		return job.Turn{}, err
	}
	schema, err := duty.Schema(step)
	role, limits, model := c.Config.Roles[step.Role], c.Config.Limits, c.Config.ModelFor(step.Role, step.Duty, c.tier)
	return job.Turn{
		Site: siteOf(v, step), Files: prompt.Files, Checks: v.ChecksFor(step.Work), Docker: role.Docker,
		Request: agent.Request{
			Role: step.Role, Duty: string(step.Duty), Story: string(step.Story.ID),
			System: prompt.System, Prompt: prompt.Text, Schema: schema, Tools: prompt.Tools, ContextDir: material.ContextDir,
			Model: model.Name, Effort: string(model.Effort), Fallback: model.Fallback, MCP: c.Servers(role, c.crew.Team),
			MaxCost: limits.TurnCost, MaxRequests: limits.TurnRequests,
			Timeout: time.Duration(limits.TurnTimeout), SilenceTimeout: time.Duration(limits.SilenceTimeout),
		},
	}, err
}

// tracker keeps a running turn's usage in the ledger, so that it counts even if aiteam is killed.
func (c *cycle) tracker(e entry) func(string, agent.Usage) {
	return func(activity string, soFar agent.Usage) {
		e.Line.Summary, e.Line.Usage = text.Shorten(c.Secrets.Mask(activity), activityLength), ledger.Usage(soFar)
		c.progress.Working(e.Step.String(), e.Line.Summary)
		// A ledger that cannot be written is reported by the write that follows the turn.
		_ = c.Ledger.Update(func(tx ledger.Tx) error { return tx.Save(e.Line) })
	}
}

// maskResult hides secrets in each string of the reply, before anything is stored or posted.
func (c *cycle) maskResult(result *agent.Result) {
	if result.Failure != nil {
		result.Failure.Detail = c.Secrets.Mask(result.Failure.Detail)
	}
	result.Reply = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(result.Reply, func(literal []byte) []byte {
		var plain string
		if json.Unmarshal(literal, &plain) != nil {
			return literal
		}
		if masked := c.Secrets.Mask(plain); masked != plain {
			literal, _ = json.Marshal(masked) // a string always encodes
		}
		return literal
	})
}

// conclude commits what an answered turn wrote, and records what follows from it.
func (c *cycle) conclude(ctx context.Context, e entry) error {
	v, err := c.view(ctx)
	if err != nil {
		return err
	}
	step, outcome := e.Step, *e.Outcome
	switch site := siteOf(v, step); {
	case step.Duty == config.Build:
		outcome.Patch, err = c.jobs.KeepWork(ctx, site, effect.CommitMessage(v, step.Story, state.Work{}))
	case step.Duty == config.Test && outcome.Result.Failure == nil:
		outcome.Patch, err = c.jobs.KeepTests(ctx, site, v.ChecksFor(step.Work), fmt.Sprintf("test(%s): add %s's tests", step.Story.ID.Slug(), step.Role))
	}
	if err != nil {
		return jobError{err}
	}
	return c.commit(ctx, e, effect.OfTurn(v, step, outcome))
}

package effect

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"aiteam/internal/board"
	"aiteam/internal/config"
	"aiteam/internal/gate"
	"aiteam/internal/guard"
	"aiteam/internal/job"
	"aiteam/internal/state"
	"aiteam/internal/text"
)

const (
	// outputKept is how much of a red check's output travels with the story's work.
	outputKept = 64 << 10
	// outputInBug is how much of it is quoted on the board.
	outputInBug = 3000
)

// GateOutcome is what the gate found.
type GateOutcome struct {
	job.Inspection
	Checks config.Checks
	Result gate.Result
	// OnMain is the result of main itself, if that was asked because the story's was red.
	OnMain gate.Result
	// LintAdvisory means that lint was left out, because the user's repository fails it too.
	LintAdvisory bool
}

// OfGate returns what follows from a story's gate.
func OfGate(v *state.View, step state.Step, o GateOutcome) state.Effects {
	return of(v, step, func(d *draft) {
		d.work.BehindRedMain = false
		if len(o.Conflicts) > 0 {
			d.work.DropVerdicts()
			d.sendBack(state.Conflict, "conflict", state.Setback{Headline: "It conflicts with main in " + strings.Join(o.Conflicts, ", ") + "."})
			return
		}
		// Our own clean merge repeats no verdict; someone else's commit on the branch does.
		if o.Found != d.work.Head && o.Digest != d.work.Patch {
			d.work.DropVerdicts()
		}
		d.work.Head = o.Head
		if len(d.work.Passes) == 0 {
			d.work.Patch = o.Digest
		}
		d.fileFlakes(o.Result.Flaky)
		switch {
		case len(o.Violations) > 0:
			d.sendBack(state.RedGate, "guard", refusal(o.Violations, nil))
		case o.Digest == "":
			d.sendBack(state.RedGate, "empty", state.Setback{Headline: "Nothing differs from main."})
		case o.Checks.Test == "":
			d.sendBack(state.RedGate, "no_test", state.Setback{Headline: "The gate has no test command. Add tests, and propose the command that runs them in `checks.test`."})
		case o.Result.Failed == "":
			d.green(o)
		case o.OnMain.Failed == o.Result.Failed:
			d.work.BehindRedMain = true
			d.mainIsRed(o.OnMain)
		default:
			d.Record.Output = o.Result.Output
			d.sendBack(state.RedGate, "check:"+string(o.Result.Failed), state.Setback{Headline: redCheck(o.Result) + ".", Detail: bounded(o.Result.Output)})
		}
	})
}

func bounded(output string) string {
	if len(output) <= outputKept {
		return output
	}
	return text.Head(output, outputKept/2) + "\n[…]\n" + text.Tail(output, outputKept/2)
}

func redCheck(r gate.Result) string {
	how := "failed"
	if r.TimedOut {
		how = "ran out of time"
	}
	return fmt.Sprintf("The %s check `%s` %s", r.Failed, text.Shorten(r.Command, reasonLength/2), how)
}

func (d *draft) green(o GateOutcome) {
	d.work.Gated, d.work.Green, d.work.CIFiles, d.work.Notices = o.Checks.Digest(), o.Result.Passed, o.CIFiles, o.Notices
	if onMain := d.v.Checks(); d.v.HasLanded() && onMain.Digest() != o.Checks.Digest() {
		d.work.Notices = append(d.work.Notices, guard.Notice{Path: state.ChecksPath, Text: checksChange(onMain, o.Checks)})
	}
	if len(d.work.Unwaived()) > 0 {
		d.work.DropVerdicts()
	}
	var names []string
	for _, pass := range o.Result.Passed {
		names = append(names, string(pass.Check))
		d.Record.Output += fmt.Sprintf("$ %s\n", strings.TrimSpace(pass.Command+"\n"+pass.Tail))
	}
	if o.LintAdvisory {
		names = append(names, "(lint is red, as on main)")
	}
	d.record(state.Passed, "", strings.Join(names, ", "))
}

func checksChange(from, to config.Checks) string {
	var changes []string
	for _, check := range [][3]string{
		{"setup", from.Setup, to.Setup}, {"lint", from.Lint, to.Lint}, {"test", from.Test, to.Test},
		{"smoke", asJSON(from.Smoke), asJSON(to.Smoke)},
	} {
		if check[1] != check[2] {
			changes = append(changes, fmt.Sprintf("%s from `%s` to `%s`", check[0], check[1], check[2]))
		}
	}
	return "the builder changes the gate's " + strings.Join(changes, ", and ")
}

func asJSON(smoke config.Smoke) string {
	data, _ := json.Marshal(smoke) // strings and numbers always encode
	return string(data)
}

func quoted(output string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text.Tail(output, outputInBug)), "\n", "\n    ")
}

func (d *draft) fileFlakes(flakes []gate.Flake) {
	for _, flake := range flakes {
		title := fmt.Sprintf("The %s check is flaky", flake.Check)
		if !slices.ContainsFunc(d.v.Board.Stories, func(s board.Story) bool { return s.Title == title && s.Status != board.Done }) {
			d.add(board.Story{Title: title, Priority: board.Medium,
				Description: fmt.Sprintf("`%s` failed on %s, then passed on the same code. It printed:\n\n%s", flake.Command, d.step.Story.ID, quoted(flake.Output)),
				Criteria:    []string{"The cause is fixed, not retried or skipped, and the check passes ten times in a row"}}, true)
		}
	}
}

// mainIsRed files one bug for a failure that main has too. No code can mend a missing program, or
// the network that setup needs, so those go to the owner instead.
func (d *draft) mainIsRed(r gate.Result) {
	red := state.RedMain{Commit: d.v.Main, Reason: redCheck(r) + " on main itself: " + text.Line(text.Tail(r.Output, reasonLength/2))}
	if earlier := d.Memory.RedMain; earlier != nil {
		if bug, ok := d.v.Board.Story(earlier.Bug); ok && bug.Status != board.Done {
			red.Bug = bug.ID
		}
	}
	if red.Bug == "" && !r.Missing && r.Failed != gate.Setup && r.Failed != gate.Services {
		red.Bug = d.add(board.Story{Title: fmt.Sprintf("The %s check fails on main", r.Failed), Priority: board.Critical,
			Description: fmt.Sprintf("%s on main (%s), so no story can land. It printed:\n\n%s", redCheck(r), d.v.Main.Short(), quoted(r.Output)),
			Criteria:    []string{"The cause is fixed, and the check passes on main"}}, true)
	}
	d.Memory.RedMain, d.Rest = &red, state.Step{Kind: state.Probe}.Subject()
	d.record(state.Blocked, "red_main", red.Reason)
	d.Record.Output = r.Output
}

func (d *draft) mainIsGreen() {
	if red := d.Memory.RedMain; red != nil && red.Bug != d.step.Story.ID {
		if bug, ok := d.v.Board.Story(red.Bug); ok && !bug.Status.Closed() {
			d.cancel(bug, "Main passes its checks again.")
		}
	}
	d.Memory.RedMain = nil
}

// OfProbe returns what follows from checking a main that was red.
func OfProbe(v *state.View, step state.Step, r gate.Result) state.Effects {
	return of(v, step, func(d *draft) {
		if r.Failed != "" {
			d.mainIsRed(r)
			return
		}
		d.mainIsGreen()
		d.record(state.Passed, "", "Main passes its checks again.")
	})
}

package gate

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// lastWords is how long an app that failed a probe gets to log why, or to finish crashing.
const lastWords = 200 * time.Millisecond

// smoke starts the app, sends it the probes and stops it.
func (j *job) smoke(ctx context.Context) (outcome, error) {
	spec := j.checks.Smoke
	port, err := freePort()
	if err != nil {
		return outcome{}, err
	}
	app, err := j.start(ctx, "", spec.Start, append(slices.Clone(j.env), port.env()))
	if err != nil {
		return outcome{}, err
	}
	timed, cancel := context.WithTimeout(ctx, j.Timeout)
	defer cancel()

	var address string
	if !app.await(timed, func() bool { address = port.listener(); return address != "" }) {
		return j.neverListened(app, port), ctx.Err()
	}
	report, passed := newProber(address, port, j.Mask).run(timed, spec.Probes)
	if passed {
		got := j.finish(app).note(report)
		if got.red {
			got = got.fail("the app answered, then exited with an error")
		}
		return got, ctx.Err()
	}
	select {
	case <-app.exited:
	case <-time.After(lastWords):
	}
	got := j.finish(app).fail(report)
	got.timedOut = timed.Err() != nil
	return got, ctx.Err()
}

func (j *job) neverListened(app *process, port port) outcome {
	running := app.running()
	switch got := j.finish(app); {
	case running:
		return j.late(got, fmt.Sprintf("the app neither ended nor listened on port %s; it must take its port from $PORT", port))
	case len(j.checks.Smoke.Probes) == 0:
		// A command-line program is judged by its exit code alone.
		return got
	default:
		return got.fail("the app exited before it listened on $PORT; checks.smoke.start must keep it running in the foreground")
	}
}

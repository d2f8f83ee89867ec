package claude

import (
	"context"
	"errors"
	"time"

	"aiteam/internal/agent"
)

// linger is how long the CLI may run on after its result.
const linger = 3 * time.Second

// watch ends a turn that runs too long, falls silent or does not exit.
type watch struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	silence time.Duration
	timers  struct{ turn, silence, exit *time.Timer }
}

func startWatch(ctx context.Context, request agent.Request) *watch {
	w := &watch{silence: request.SilenceTimeout}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timers.turn = w.stopAfter(request.Timeout, failure(agent.TimedOut, "the turn took longer than %s", request.Timeout))
	w.timers.silence = w.stopAfter(w.silence, failure(agent.Silent, "claude printed nothing for %s", w.silence))
	w.timers.exit = w.stopAfter(0, failure(agent.Crashed, "claude did not exit after its result"))
	return w
}

// stopAfter returns a timer that is not running if limit is zero.
func (w *watch) stopAfter(limit time.Duration, why *agent.Failure) *time.Timer {
	timer := time.AfterFunc(time.Hour, func() { w.cancel(why) })
	if timer.Stop(); limit > 0 {
		timer.Reset(limit)
	}
	return timer
}

// heard restarts the silence, which is not counted for as long as quiet is expected.
func (w *watch) heard(quiet time.Duration) {
	if w.silence > 0 {
		w.timers.silence.Reset(quiet + w.silence)
	}
}

func (w *watch) expectExit() { w.timers.exit.Reset(linger) }

func (w *watch) expectMore() { w.timers.exit.Stop() }

// reason says why the CLI was stopped, or is nil if it was not.
func (w *watch) reason() *agent.Failure {
	cause := context.Cause(w.ctx)
	if why, ok := errors.AsType[*agent.Failure](cause); ok || cause == nil {
		return why
	}
	return failure(agent.Interrupted, "%v", cause)
}

func (w *watch) close() {
	w.timers.turn.Stop()
	w.timers.silence.Stop()
	w.timers.exit.Stop()
	w.cancel(nil)
}

package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"aiteam/internal/standin"
)

func TestADisturbedCycleEndsAsAnUndisturbedOne(t *testing.T) {
	t.Parallel()
	want := undisturbed(t)
	t.Run("seed 1", func(t *testing.T) {
		t.Parallel()
		failAtRandom(t, want, 1)
	})
	t.Run("signals", func(t *testing.T) {
		t.Parallel()
		e := newEventful(t)
		signals := []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGKILL}
		for _, signal := range signals {
			e.signalInTurn(signal)
		}
		for _, signal := range signals {
			e.signalInCheck(signal)
		}
		e.run()
		e.endsAs(want, len(signals))
	})
}

// failAtRandom stops each run at a seeded point, by a kill and a full disk in turn, until one gets to the end.
func failAtRandom(t *testing.T, want ending, seed uint64) {
	e, random, faults := newEventful(t), rand.New(rand.NewPCG(seed, 0)), 0
	for e.run(fmt.Sprint([]string{"CRASH_AT=", "FULL_AT="}[faults%2], 1+random.IntN(250))) {
		faults++
	}
	if faults < 2 {
		t.Errorf("only %d runs were stopped", faults)
	}
	e.endsAs(want, faults)
}

// signalWhen signals a run's process group, as a terminal does, once reached returns.
func (e eventful) signalWhen(signal syscall.Signal, reached func()) {
	e.t.Helper()
	var out bytes.Buffer
	cmd := e.command(nil, "aiteam", "run")
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &out, &out, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		e.t.Fatal(err)
	}
	there, ended := make(chan struct{}), make(chan error, 1)
	go func() { reached(); close(there) }()
	go func() { ended <- cmd.Wait() }()
	e.withAgents(func() {
		select {
		case err := <-ended:
			e.t.Fatalf("the run ended before %v: %v\n%s", signal, err, &out)
		case <-there:
		}
	})
	e.check(syscall.Kill(-cmd.Process.Pid, signal))
	err := <-ended
	if signal != syscall.SIGKILL && (cmd.ProcessState.ExitCode() != 1 || !strings.Contains(out.String(), "nothing is lost")) {
		e.t.Errorf("after %v: %v\n%s", signal, err, &out)
	}
}

func (e eventful) signalInTurn(signal syscall.Signal) {
	e.t.Helper()
	e.script = slices.Clone(e.script)
	e.script[slices.IndexFunc(e.script, func(c standin.Cue) bool { return strings.Contains(c.On, "build") })].Hold = true
	e.cueUp()
	e.signalWhen(signal, func() { <-e.stage.Held() })
}

func (e eventful) signalInCheck(signal syscall.Signal) {
	e.t.Helper()
	hold := filepath.Join(e.outside, "hold")
	e.check(syscall.Mkfifo(hold, 0o600))
	e.cueUp()
	var pipe *os.File
	var err error
	e.signalWhen(signal, func() { pipe, err = os.Open(hold) })
	if err != nil {
		e.t.Fatal(err)
	}
	defer pipe.Close()
	// The pipe ends when the check's process does.
	_, err = io.ReadAll(pipe)
	e.check(err)
	e.check(os.Remove(hold))
}

func TestNoneOfAThousandAppendsIsLostToRunningCycles(t *testing.T) {
	t.Parallel()
	const appends, writers, perTurn = 1000, 4, 100
	r := newRig(t, "limits: {max_cycle_turns: 3}")
	// Each turn sets off more appends, which take long enough to meet the archiving of that turn's mail.
	orders, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	appending := r.command(nil, "xargs", "-n1", fmt.Sprint("-P", writers), "sh", "-c", `echo "letter-$0" >> board/inbox/po.md`)
	appending.Stdin = orders
	if err := appending.Start(); err != nil {
		t.Fatal(err)
	}
	defer orders.Close()
	ordered, read := 0, map[string]int{}
	r.improvise = func(call standin.Call) standin.Cue {
		for _, letter := range letterPattern.FindAllString(call.Prompt, -1) {
			read[letter]++
		}
		for range min(perTurn, appends-ordered) {
			ordered++
			fmt.Fprintln(feed, ordered)
		}
		return standin.Cue{}
	}
	for ordered < appends && !t.Failed() {
		r.aiteam("send", "po", "Go on")
		r.cycle()
	}
	r.check(feed.Close())
	r.check(appending.Wait())
	r.cycle()

	unread, archived := r.mailCounts(letterPattern)
	for n := 1; n <= appends; n++ {
		if letter := fmt.Sprint("letter-", n); read[letter] != 1 || archived[letter] != 1 || unread[letter] != 0 {
			t.Fatalf("%s is in %d prompts, %d records and %d inboxes", letter, read[letter], archived[letter], unread[letter])
		}
	}
}

func TestACancelledStoryLosesItsWorktreeAfterALostLedger(t *testing.T) {
	t.Parallel()
	r := newRig(t, "limits: {max_cycle_turns: 3}\nchecks: {test: 'true'}")
	r.stage.Play(r.parseScript("[{on: plan, reply: {stories: [{title: Store notes}]}}]"))
	r.cycle()
	r.sh(`echo unsaved > .aiteam/worktrees/story001/draft.txt; rm .aiteam/ledger.db*
		sed -i.old s/REVIEW/CANCELLED/ board/sprint.md; echo Thanks >> board/inbox/po.md`)
	r.cycle()
	r.sh("test ! -e .aiteam/worktrees/story001; git -C workspace show ai-team/story001-s1c1:draft.txt")
}

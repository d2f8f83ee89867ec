package main

import (
	"os"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"aiteam/internal/cli"
	"aiteam/internal/clock"
	"aiteam/internal/durable"
	"aiteam/internal/standin"
)

// programs are what the test binary becomes when it is run under their names.
var programs = map[string]func(){"aiteam": testMain, "claude": standin.Claude, "crontab": standin.Crontab, "dial": standin.Dial, "webapp": standin.WebApp}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

// testMain is main with two additions: $NOW sets a fake clock, and $CRASH_AT names the durable write at which to die.
func testMain() {
	var now clock.Clock = clock.System{}
	if at, err := time.Parse(time.RFC3339, os.Getenv("NOW")); err == nil {
		now = clock.NewFake(at)
	}
	if left, err := strconv.Atoi(os.Getenv("CRASH_AT")); err == nil {
		durable.Fault = func(string, bool) error {
			if left--; left == 0 {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
			return nil
		}
	}
	if fault := durable.Fault; fault != nil {
		var one sync.Mutex // jobs write side by side
		durable.Fault = func(what string, done bool) error {
			one.Lock()
			defer one.Unlock()
			return fault(what, done)
		}
	}
	os.Exit(cli.Main(now))
}

func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams("../../testdata/script", false))
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"aiteam/internal/remote/remotetest"
)

const (
	workerStories = 16
	workerSlots   = 2
)

func workerThroughput(b *bench) {
	server := must(remotetest.Start())
	defer server.Stop()
	rate := func(elapsed time.Duration) string { return sprintf("%.1f", workerStories/elapsed.Minutes()) }

	one, _ := b.landOnWorkers(server, 1, "true")
	two, _ := b.landOnWorkers(server, 2, "true")
	four, pushes := b.landOnWorkers(server, 4, "true")
	alone, pushesAlone := b.landOnWorkers(server, 0, "true")
	b.note("Stories a minute on 1 / 2 / 4 workers", rate(one)+" / "+rate(two)+" / "+rate(four))
	b.atLeast("  faster on 4 than on 1", ratio(one, four), 2)
	b.note("  without workers, --parallel 8", rate(alone))
	b.note("Pushes a story, on 4 workers / without", sprintf("%.1f / %.1f", ratio(pushes, workerStories), ratio(pushesAlone, workerStories)))

	four, _ = b.landOnWorkers(server, 4, "sleep 2")
	alone, _ = b.landOnWorkers(server, 0, "sleep 2")
	b.note("Stories a minute, two-second checks, on 4 workers / without", rate(four)+" / "+rate(alone))
}

// landOnWorkers times a cycle of one-second turns, and counts the pushes that its remote gets.
func (b *bench) landOnWorkers(server *remotetest.Server, workers int, test string) (elapsed time.Duration, pushes int) {
	s := b.newSite("workers").withShellAgent("sleep 1").withBoard(0, "").addWork(1, workerStories)
	root := filepath.Dir(s.dir)
	remote := filepath.Join(root, "remote.git")
	s.exec("git", "init", "-q", "--bare", "-b", "main", remote)
	check(os.WriteFile(filepath.Join(remote, "hooks", "post-receive"), []byte("#!/bin/sh\ncat >/dev/null; echo >>pushes\n"), 0o755))
	s.write("config/project.yaml", fmt.Sprintf("checks: {test: '%s'}\nlimits: {max_cycle_turns: 200}\n", test))
	settings := "GIT_REPO_URL=" + remote + "\n"
	if workers > 0 {
		settings += "AITEAM_TEMPORAL_ADDRESS=" + server.Address + "\n"
	}
	s.write("config/.env", settings)
	for i := range workers {
		cmd := s.command(s.aiteam, "worker", "--address", server.Address, "--slots", fmt.Sprint(workerSlots))
		cmd.Dir, cmd.Env = root, append([]string{"XDG_STATE_HOME=" + filepath.Join(root, fmt.Sprint("worker", i))}, s.env...)
		worker := must(remotetest.StartWorker(cmd))
		defer func() {
			check(worker.Signal(syscall.SIGTERM))
			must(worker.Ended())
		}()
	}
	elapsed = s.land(workerStories, "--parallel", fmt.Sprint(4*workerSlots)).wall
	return elapsed, len(must(os.ReadFile(filepath.Join(remote, "pushes"))))
}

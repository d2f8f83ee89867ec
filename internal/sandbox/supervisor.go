package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// A command takes two more starts of this program. The supervisor stays outside the confinement,
// where the command cannot reach it. Its child, the launcher, confines itself and becomes the command.
const (
	supervisorName = "sandbox-supervisor"
	launcherName   = "sandbox-launcher"
	modeConfined   = "confined"
	modeOff        = "off"
)

// The files that a supervisor inherits.
const (
	lifelineFD = 3 + iota
	lockFD
	rulesetFD
)

// The exit codes that a shell gives.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignal    = 128
)

const (
	// grace is the time from SIGTERM to SIGKILL.
	grace = 2 * time.Second
	// killTimeout bounds the wait for a process that is stuck in the kernel, or that became root.
	killTimeout = 30 * time.Second
)

// Not waiting for main skips the set-up of most other packages, which halves the cost of a command.
func init() { Helper() }

// Helper does the sandbox's job and exits, if this process was started for that. Otherwise it
// returns at once.
func Helper() {
	if len(os.Args) < 3 {
		return
	}
	// syscall.Exit skips the pause of the race detector and the report of the coverage counter.
	switch os.Args[0] {
	case supervisorName:
		syscall.Exit(supervise(os.Args[1], os.Args[2:]))
	case launcherName:
		syscall.Exit(launch(os.Args[1], os.Args[2:]))
	}
}

func launch(mode string, argv []string) int {
	// Confinement belongs to a thread, and exec keeps that of its caller.
	runtime.LockOSThread()
	if mode != modeOff {
		if err := confine(rulesetFD); err != nil {
			return complain("confine "+argv[0], err)
		}
	}
	if err := keepOnlyStandardFiles(); err != nil {
		return complain("start "+argv[0], err)
	}
	path, err := exec.LookPath(argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return complain(argv[0], err)
	}
	err = syscall.Exec(path, argv, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) {
		err = syscall.Exec("/bin/sh", append([]string{"sh", path}, argv[1:]...), os.Environ())
	}
	return complain(argv[0], err)
}

// keepOnlyStandardFiles also drops what aiteam itself inherited: Landlock ignores files already open.
func keepOnlyStandardFiles() error {
	dir, err := os.Open(openFilesDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func complain(what string, err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintf(os.Stderr, "%s: command not found\n", what)
		return exitNotFound
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", what, err)
	return exitCannotRun
}

func supervise(mode string, argv []string) int {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	abandoned := make(chan struct{})
	go func() {
		_, _ = os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1))
		close(abandoned)
	}()
	family, err := startFamily(mode, argv)
	if err != nil {
		return complain("start "+argv[0], err)
	}
	select {
	case <-family.leaderEnded:
	case <-abandoned:
	case sig := <-stop:
		family.signal(sig.(syscall.Signal))
		select {
		case <-family.ended:
		case <-abandoned:
		case <-time.After(grace):
		}
	}
	if !family.kill() {
		return complain(argv[0], errors.New("a process that it started cannot be killed"))
	}
	if family.status.Signaled() {
		return exitSignal + int(family.status.Signal())
	}
	return family.status.ExitStatus()
}

// family is a command and all of its descendants.
type family struct {
	leader             int
	status             syscall.WaitStatus
	leaderEnded, ended chan struct{}
}

func startFamily(mode string, argv []string) (*family, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	attributes, err := becomeParent()
	if err != nil {
		return nil, err
	}
	leader, err := syscall.ForkExec(self, append([]string{launcherName, mode}, argv...),
		&syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attributes})
	if err != nil {
		return nil, err
	}
	f := &family{leader: leader, leaderEnded: make(chan struct{}), ended: make(chan struct{})}
	go f.reap()
	return f, nil
}

// reap collects children, adopted ones too, until none is left.
func (f *family) reap() {
	defer close(f.ended)
	for leader := f.leader; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if pid == leader {
			f.status, leader = status, 0
			close(f.leaderEnded)
		}
	}
}

// kill reports whether all have ended. It repeats, because a process may fork between being listed
// and being killed.
func (f *family) kill() bool {
	giveUp := time.After(killTimeout)
	_ = syscall.Kill(-f.leader, syscall.SIGKILL)
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		select {
		case <-f.ended:
			return true
		case <-giveUp:
			return false
		case <-time.After(pause):
			f.signal(syscall.SIGKILL)
		}
	}
}

// Package sandbox runs the commands that aiteam does not trust: agents and checks.
//
// Start at [Sandbox.Open]. Each command of a [Session] gets a built environment, may touch only
// the files that paths.go grants, and runs below a supervisor that ends all of its descendants.
package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Sandbox is what all sessions of one home share. Its fields must not change after the first Open.
type Sandbox struct {
	// Off lifts the confinement. The environment is still built, and no process survives.
	Off bool
	// Environ is aiteam's own environment, from which only an allowlist is taken.
	Environ []string
	// Env holds the KEY=value pairs that the user added.
	Env []string
	// Read and Write are the paths that the user added.
	Read, Write []string
	// Hidden paths are cut out of every directory that holds them. What lies inside one is open
	// only if it is named itself: by a Place, by the user, or as an install on PATH.
	Hidden []string
	// CacheDir holds the download caches, which every session may write.
	CacheDir string
	// ScratchDir holds the sessions' private homes.
	ScratchDir string

	once sync.Once
	host host
}

// Place is where a session works.
type Place struct {
	// Dir is the working directory; if empty, the private home.
	Dir      string
	Writable bool
	// Read names further readable paths.
	Read []string
	// Programs are files to run or to interpret. They are readable, and so are the installs that they need.
	Programs []string
}

// Session is a private home and temp directory, shared by any number of commands.
type Session struct {
	sandbox *Sandbox
	dir     string
	private privateDir
	tmp     string
	env     []string

	// Each supervisor inherits the lock, so a free lock means that nothing of the session runs.
	lock *os.File
	// Supervisors read the lifeline. Only this process has its other end, so the read returns
	// when the session is closed or this process dies.
	lifeline, lifelineEnd *os.File
	// ruleset is nil when the sandbox is off.
	ruleset *os.File
}

// Open starts a session. It fails if the sandbox is on and this system cannot confine.
func (s *Sandbox) Open(p Place) (*Session, error) {
	if !s.Off {
		if err := Available(); err != nil {
			return nil, err
		}
	}
	s.once.Do(func() { s.host = s.survey() })
	session := &Session{sandbox: s}
	if err := session.open(p); err != nil {
		return nil, fmt.Errorf("open sandbox: %w", errors.Join(err, session.Close()))
	}
	return session, nil
}

func (s *Session) open(p Place) (err error) {
	name := "aiteam-" + strings.ToLower(rand.Text()[:10])
	if s.private, s.lock, err = s.sandbox.newPrivateDir(name); err != nil {
		return err
	}
	s.tmp = filepath.Join(s.sandbox.host.tempRoot, name)
	if err := s.private.furnish(s.tmp, s.sandbox.host.toolchains); err != nil {
		return err
	}
	s.dir = s.Home()
	if p.Dir != "" {
		s.dir = resolve(p.Dir)
	}
	if _, err := os.Stat(s.dir); err != nil {
		return err
	}
	if s.sandbox.CacheDir != "" {
		if err := os.MkdirAll(s.sandbox.CacheDir, 0o755); err != nil {
			return err
		}
	}
	s.env = s.environment()
	if s.lifeline, s.lifelineEnd, err = os.Pipe(); err != nil || s.sandbox.Off {
		return err
	}
	s.ruleset, err = newRuleset(s.grants(p))
	return err
}

// Dir returns the working directory, with its symbolic links resolved.
func (s *Session) Dir() string { return s.dir }

// Home returns the private HOME.
func (s *Session) Home() string { return s.private.home() }

// TempDir returns the private TMPDIR.
func (s *Session) TempDir() string { return s.tmp }

// Environ returns the environment that every command gets.
func (s *Session) Environ() []string { return slices.Concat(goWorkspace(s.dir), s.env) }

// IsConfined is false when the sandbox is off.
func (s *Session) IsConfined() bool { return s.ruleset != nil }

// Command prepares a command that runs in Dir, with the built environment plus env.
//
// The caller may set cmd.Cancel to send SIGINT, which is passed on in place of SIGTERM.
// The exit code is the command's own: 127 if it was not found, 128+n if signal n ended it. When the
// command exits, ctx ends, the session is closed or this process dies, every descendant ends too.
func (s *Session) Command(ctx context.Context, env []string, name string, args ...string) *exec.Cmd {
	self, err := executable()
	cmd := exec.CommandContext(ctx, self)
	if err != nil {
		cmd.Err = err
	}
	mode := modeOff
	cmd.ExtraFiles = []*os.File{s.lifeline, s.lock}
	if s.ruleset != nil {
		mode = modeConfined
		cmd.ExtraFiles = append(cmd.ExtraFiles, s.ruleset)
	}
	cmd.Args = append([]string{supervisorName, mode, name}, args...)
	cmd.Dir = s.dir
	cmd.Env = append(s.Environ(), env...)
	// In a session of its own, the supervisor outlives a kill of aiteam's process group, and
	// nothing below it has the user's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2*grace + killTimeout
	return cmd
}

// Close ends what still runs, and removes the private directories unless they are held.
func (s *Session) Close() error {
	for _, file := range []*os.File{s.lifelineEnd, s.lifeline, s.ruleset, s.lock} {
		file.Close()
	}
	if s.private == "" {
		return nil
	}
	return s.private.whenIdle(wait, s.private.removeUnlessHeld)
}

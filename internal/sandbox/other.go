//go:build !linux

package sandbox

import (
	"errors"
	"os"
	"syscall"
)

const openFilesDir = "/dev/fd"

// Available returns nil if this system can confine commands, and otherwise says why not.
func Available() error {
	return errors.New("confinement needs Landlock, which only Linux has")
}

// Gaps names what this kernel lets a confined command do and a newer one would stop.
func Gaps() []string { return nil }

func newRuleset(grants) (*os.File, error) { return nil, Available() }

func confine(int) error { return Available() }

func executable() (string, error) { return os.Executable() }

func becomeParent() (*syscall.SysProcAttr, error) { return &syscall.SysProcAttr{Setpgid: true}, nil }

// signal reaches the command's process group, which is all that can be told apart here.
func (f *family) signal(sig syscall.Signal) { _ = syscall.Kill(-f.leader, sig) }

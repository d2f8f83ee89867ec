package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The Landlock versions that matter here.
const (
	// abiLeast is the first that stops a command from truncating any file of the user's.
	abiLeast       = 3
	abiScopes      = 6
	abiUnixSockets = 9
)

// Available returns nil if this system can confine commands, and otherwise says why not.
func Available() error { return usable(ll.LandlockGetABIVersion()) }

func usable(abi int, err error) error {
	switch {
	case errors.Is(err, syscall.EOPNOTSUPP):
		return errors.New("this kernel has Landlock turned off; add landlock to its lsm= boot option")
	case err != nil:
		return fmt.Errorf("this kernel, or the container around aiteam, does not offer Landlock: %w", err)
	case abi < abiLeast:
		return fmt.Errorf("this kernel has Landlock version %d, which cannot protect files from truncation; version %d came with Linux 6.2", abi, abiLeast)
	}
	return nil
}

// Gaps names what this kernel lets a confined command do and a newer one would stop.
func Gaps() []string {
	abi, _ := ll.LandlockGetABIVersion()
	var gaps []string
	if abi < abiUnixSockets {
		gaps = append(gaps, "connect to your unix sockets, such as Docker's, systemd's or an ssh-agent's")
	}
	if abi < abiScopes {
		gaps = append(gaps, "send signals to your other processes")
	}
	return gaps
}

// newRuleset builds the rules once for a session; each of its launchers enforces them.
func newRuleset(g grants) (*os.File, error) {
	rules := []landlock.Rule{landlock.PathAccess(ll.AccessFSReadDir, g.list...).IgnoreIfMissing()}
	dirs, files := byKind(g.read)
	rules = append(rules, landlock.RODirs(dirs...).IgnoreIfMissing(), landlock.ROFiles(files...).IgnoreIfMissing())
	dirs, files = byKind(g.write)
	rules = append(rules,
		landlock.RWDirs(dirs...).WithRefer().WithIoctlDev().WithResolveUnix().IgnoreIfMissing(),
		landlock.RWFiles(files...).WithIoctlDev().WithResolveUnix().IgnoreIfMissing())
	// The network stays open. BestEffort drops only what is newer than abiLeast.
	config := landlock.Config{HandledAccessFS: landlock.V9.HandledAccessFS, Scoped: landlock.V9.Scoped}
	fd, _, err := config.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return nil, err
	}
	if fd < 0 {
		return nil, errors.New("this kernel cannot enforce the Landlock rules")
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

// byKind leaves out what this user cannot reach anyway.
func byKind(paths []string) (dirs, files []string) {
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir():
			dirs = append(dirs, path)
		default:
			files = append(files, path)
		}
	}
	return dirs, files
}

// confine restricts the calling thread for good.
func confine(ruleset int) error {
	// With no_new_privs, neither root nor sudo regains a capability at exec.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
		return fmt.Errorf("enforce Landlock rules: %w", err)
	}
	return syscall.Close(ruleset)
}

package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const openFilesDir = "/proc/self/fd"

// executable names this program in a way that still works after an upgrade replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// becomeParent makes orphaned descendants children of this process, and says how to start the first.
func becomeParent() (*syscall.SysProcAttr, error) {
	// Pdeathsig fires when the thread that forked ends.
	runtime.LockOSThread()
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// signal reaches every descendant, whatever its session or process group.
func (*family) signal(sig syscall.Signal) {
	children := childrenByParent()
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		_ = syscall.Kill(pid, sig)
		queue = append(queue, children[pid]...)
		delete(children, pid)
	}
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The name before these fields is in parentheses and may hold anything.
		var state string
		var parent int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

package sandbox

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	Helper()
	os.Exit(m.Run())
}

func TestCommandRuns(t *testing.T) {
	box := &Sandbox{Environ: os.Environ(), ScratchDir: t.TempDir(), CacheDir: t.TempDir()}
	session, err := box.Open(Place{Dir: t.TempDir(), Writable: true})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	out, err := session.Command(t.Context(), nil, "sh", "-c", "setsid sleep 600 & echo a >f && go version >/dev/null && cat f").CombinedOutput()
	if err != nil || string(out) != "a\n" {
		t.Fatalf("%v: %s", err, out)
	}
}

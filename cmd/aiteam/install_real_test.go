//go:build real

package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestRealInstall(t *testing.T) {
	// With this Go's caches, the clone is built from what is there already.
	var settings map[string]string
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPROXY", "GONOSUMDB", "GOSUMDB", "GOTOOLCHAIN").Output()
	if err == nil {
		err = json.Unmarshal(out, &settings)
	}
	if err == nil {
		settings["SOURCE"], err = filepath.Abs("../..")
	}
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams("../../testdata/install", true)
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		for name, value := range settings {
			env.Setenv(name, value)
		}
		return setUp(env)
	}
	testscript.Run(t, params)
}

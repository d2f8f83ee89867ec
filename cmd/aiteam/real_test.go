//go:build real

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestRealScripts(t *testing.T) {
	testscript.Run(t, scriptParams("../../testdata/real", true))
}

//go:build soak

package main

import "testing"

func TestSoakForgeScripts(t *testing.T) { runForgeScriptsIn(t, "forge/soak", fakeGitHub()) }

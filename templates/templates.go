// Package templates holds the only files that are compiled into aiteam: prompts, the built-in
// roles and teams, and starter files.
package templates

import "embed"

// Files has no pattern that reaches outside this directory, so no user's .env can be embedded.
//
//go:embed all:home prompts teams.yaml
var Files embed.FS

// Text returns an embedded file. Its name comes from the program, so a missing one is a bug.
func Text(name string) string {
	data, err := Files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(data)
}

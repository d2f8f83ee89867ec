// Package templates holds the files that are compiled into aiteam, apart from the scenarios in examples:
// prompts, the built-in roles and teams, and starter files.
package templates

import (
	"embed"
	"io/fs"
)

// Files has no pattern that reaches outside this directory, so no user's .env can be embedded.
//
//go:embed all:home prompts teams.yaml demo.yaml all:docker all:ci
var Files embed.FS

// Text returns an embedded file. Its name comes from the program, so a missing one is a bug.
func Text(name string) string {
	data, err := Files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Starters returns the files that a DevOps story can start from, by path.
func Starters() (map[string]string, error) {
	starters := map[string]string{}
	for _, dir := range []string{"docker", "ci"} {
		err := fs.WalkDir(Files, dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				starters[name] = Text(name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return starters, nil
}

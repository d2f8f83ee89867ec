// Command aiteam runs a team of AI agents that work a Markdown board and ship verified code.
package main

import (
	"os"

	"aiteam/internal/cli"
	"aiteam/internal/clock"
)

func main() { os.Exit(cli.Main(clock.System{})) }

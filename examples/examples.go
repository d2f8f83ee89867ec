// Package examples compiles the scenarios into aiteam, so that `aiteam compare` has them without a checkout.
package examples

import "embed"

// Scenarios has a directory for each scenario.
//
//go:embed */input.json */expected_output.json
var Scenarios embed.FS

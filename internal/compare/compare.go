// Package compare runs one scenario in fresh homes with different backends, models or teams, and
// judges what each one lands by checks that its agents never see.
package compare

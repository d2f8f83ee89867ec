//go:build soak

package repo

import "testing"

func TestSoakCrashesAtEveryPoint(t *testing.T) {
	point := 0
	for crashAt(t, point) > 0 {
		point++
	}
}

package forgetest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Checker is a test that ends at its first failed check. The rigs of the suite and of each adapter embed it.
type Checker struct{ *testing.T }

// OK checks that there is no error.
func OK(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// OK is the package's OK.
func (c Checker) OK(err error) {
	c.Helper()
	OK(c.T, err)
}

// Equal takes an empty list or map for a nil one.
func (c Checker) Equal(what string, got, want any) {
	c.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		c.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

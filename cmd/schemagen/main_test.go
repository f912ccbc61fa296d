package main

import (
	"errors"
	"os"
	"testing"
)

func TestCheckFailsUntilTheSchemasAreWritten(t *testing.T) {
	folder := t.TempDir()
	if err := update(folder, true); !errors.Is(err, errStale) {
		t.Fatal(err)
	}
	if written, _ := os.ReadDir(folder); len(written) > 0 {
		t.Fatal("--check wrote", written)
	}
	if err := errors.Join(update(folder, false), update(folder, true)); err != nil {
		t.Fatal(err)
	}
}

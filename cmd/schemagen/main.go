// Command schemagen writes the JSON Schemas in schemas/, or checks that they are up to date.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/schema"
)

var errStale = errors.New("a schema is stale; run `go run ./cmd/schemagen`")

func main() { os.Exit(run()) }

func run() int {
	var folder string
	var checkOnly bool
	command := &cobra.Command{
		Use:     "schemagen",
		Short:   "Write the JSON Schemas, from the Go types that the compiler decodes into",
		Example: "  go run ./cmd/schemagen\n  go run ./cmd/schemagen --check",
		Args:    cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		RunE: func(*cobra.Command, []string) error { return update(folder, checkOnly) },
	}
	command.Flags().StringVar(&folder, "out", "schemas", "the `FOLDER` that holds the schemas")
	command.Flags().BoolVar(&checkOnly, "check", false, "write nothing; print a diff and exit 1 if a schema is stale")
	err := command.Execute()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "schemagen:", err)
	if errors.Is(err, errStale) {
		return 1
	}
	return 2
}

func update(folder string, checkOnly bool) (stale error) {
	for _, kind := range schema.Kinds() {
		fresh, err := schema.Of(kind)
		if err != nil {
			return err
		}
		path := filepath.Join(folder, kind.Registration().Schema.File)
		saved, err := os.ReadFile(path)
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		case bytes.Equal(saved, fresh):
		case checkOnly:
			fmt.Printf("%s", diff.Diff(path, saved, "generated", fresh))
			stale = errStale
		default:
			if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(path, fresh, 0o644)); err != nil {
				return err
			}
		}
	}
	return stale
}

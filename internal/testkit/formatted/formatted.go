// Package formatted holds the YAML that we write for users to the formatter's layout.
package formatted

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/yamlfmt"
)

// Check returns an error unless `cloakpipe fmt --check` accepts a file.
func Check(file *source.File) error {
	result, err := yamlfmt.Format(file)
	if err == nil && len(result.Edits) > 0 {
		return fmt.Errorf("the formatter changes\n%s\nto\n%s", file.Text, result.File.Text)
	}
	return err
}

// CheckEdit returns an error if a file was formatted, and its edited text is not.
func CheckEdit(file *source.File, edited string) error {
	if Check(file) != nil {
		return nil
	}
	return Check(file.Edited(edited))
}

package draft

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
)

// NamedArguments are the entries for some of a tool's arguments, as lines of YAML. It gives none if a draft would leave one out.
func NamedArguments(d toolset.Definition, names []string) (lines []string) {
	drafted := 0
	for _, argument := range Arguments(d) {
		if entry := argument.Entry(); entry != nil && slices.Contains(names, argument.Name) {
			lines = append(lines, entry...)
			drafted++
		}
	}
	if drafted < len(names) {
		return nil
	}
	return lines
}

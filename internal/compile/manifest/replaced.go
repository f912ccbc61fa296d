package manifest

// Replacement is a tool in two versions of a manifest.
type Replacement struct{ Old, New *Tool }

// Replacements are the tools that differ from those of an earlier version, by the same Compiler.
// ok is false if a tool has been added, removed, renamed or moved.
func (m *Manifest) Replacements(earlier []*Tool) (replaced []Replacement, ok bool) {
	if len(earlier) != len(m.Tools) {
		return nil, false
	}
	for i, tool := range m.Tools {
		switch {
		case tool == earlier[i]:
		case tool.Name == earlier[i].Name:
			replaced = append(replaced, Replacement{Old: earlier[i], New: tool})
		default:
			return nil, false
		}
	}
	return replaced, true
}

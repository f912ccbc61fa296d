package syntax

// unchanged tells which parts of a text an edit has left alone. One pass over both versions is quicker than a comparison for each chunk.
type unchanged struct {
	// Before prefixEnd and from suffixStart on, the earlier version is as the later one.
	prefixEnd, suffixStart int
	growth                 int
}

// compareVersions goes by blocks, since those are compared many bytes at a time.
func compareVersions(earlier, later string) unchanged {
	const block = 512
	shorter := min(len(earlier), len(later))
	u := unchanged{suffixStart: len(earlier), growth: len(later) - len(earlier)}
	for end := block; end <= shorter && earlier[u.prefixEnd:end] == later[u.prefixEnd:end]; end += block {
		u.prefixEnd = end
	}
	lowest := u.prefixEnd + max(0, -u.growth)
	for start := u.suffixStart - block; start >= lowest && earlier[start:u.suffixStart] == later[start+u.growth:u.suffixStart+u.growth]; start -= block {
		u.suffixStart = start
	}
	return u
}

// isAt reports whether a chunk of the earlier version surely stands at an offset of the later one.
func (u unchanged) isAt(c *chunk, offset int) bool {
	return offset == c.start && c.start+len(c.text) <= u.prefixEnd || offset == c.start+u.growth && c.start >= u.suffixStart
}

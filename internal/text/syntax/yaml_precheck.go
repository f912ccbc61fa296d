package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Lexing takes some hundred bytes of memory for each token. Longer text than this is checked against
// the limits first, so that an oversized file is refused before that memory is spent.
const (
	filePrecheckSize  = 1 << 20
	chunkPrecheckSize = 32 << 10
)

// precheckLimits estimates the depth and the number of nodes in one pass, skipping strings and comments.
// When in doubt it counts too little, and leaves the decision to the parser.
func precheckLimits(text string) (nodes int, why diag.Diagnostic, past bool) {
	c := limitScanner{text: text, entryColumn: -1}
	for at := 0; at < len(text); {
		next := c.step(at)
		if len(c.columns)+c.flows > maxDepth {
			return 0, tooDeep(oneByte(at)), true
		}
		if max(c.nodes, c.atoms) > maxNodes {
			return 0, tooManyNodes(oneByte(at)), true
		}
		at = next
	}
	return max(c.nodes, c.atoms), why, false
}

type limitScanner struct {
	text string
	// Two lower bounds on the number of nodes: nodes counts separators, and so includes empty values; atoms counts starts of values.
	nodes, atoms int
	flows        int
	columns      []int // of the open block collections
	lineStart    int
	entryColumn  int // where the key that a colon would end starts, or -1
	inPlain      bool
}

// step reads what starts at offset, and returns its end.
func (c *limitScanner) step(at int) int {
	b := c.text[at]
	switch {
	case b == '\n':
		c.lineStart, c.entryColumn, c.inPlain = at+1, -1, c.inPlain && c.flows > 0
	case isSpace(b):
	case b == '#' && (at == 0 || isSpace(c.text[at-1])):
		return at + len(strings.TrimSuffix(c.text[at:nextLine(c.text, at)], "\n"))
	case b == ':' && (spaceAt(c.text, at+1) || c.flows > 0 && !c.inPlain):
		c.nodes++
		c.entry(c.entryColumn)
	case c.flows > 0 && (b == ',' || b == ']' || b == '}'):
		c.inPlain = false
		if b == ',' {
			c.nodes++
		} else {
			c.flows--
		}
	case (b == '[' || b == '{') && (c.flows > 0 || !c.inPlain):
		c.flows, c.atoms, c.inPlain = c.flows+1, c.atoms+1, false
	case !c.inPlain:
		return c.startValue(at)
	}
	return at + 1
}

func (c *limitScanner) startValue(at int) int {
	b := c.text[at]
	if c.entryColumn < 0 {
		c.entryColumn = at - c.lineStart
	}
	if (b == '-' || b == '?') && spaceAt(c.text, at+1) {
		c.entry(at - c.lineStart)
		return at + 1
	}
	c.atoms++
	switch b {
	case '"', '\'':
		return c.endOfQuoted(at)
	case '|', '>':
		return c.endOfBlock(at)
	case '&', '!':
		at++
		for !spaceAt(c.text, at) && strings.IndexByte(flowIndicators, c.text[at]) < 0 {
			at++
		}
		return at
	}
	c.inPlain = b != ']'
	return at + 1
}

func (c *limitScanner) entry(column int) {
	c.entryColumn, c.inPlain = -1, false
	if c.flows > 0 {
		return
	}
	c.nodes++
	for len(c.columns) > 0 && c.columns[len(c.columns)-1] >= column {
		c.columns = c.columns[:len(c.columns)-1]
	}
	c.columns = append(c.columns, column)
}

func (c *limitScanner) endOfQuoted(start int) int {
	quote, lines := c.text[start], false
	for at := start + 1; at < len(c.text); at++ {
		b := c.text[at]
		switch {
		case b == '\\' && quote == '"', b == '\'' && quote == b && strings.HasPrefix(c.text[at+1:], "'"):
			at++
		case b == '\n':
			lines = true
		case b == quote && lines && !canFollowQuote(c.text, at+1):
			return len(c.text) // a quote was left open, so what is inside strings would be counted from here on
		case b == quote:
			return at + 1
		}
	}
	return len(c.text)
}

func (c *limitScanner) endOfBlock(header int) int {
	parent := -1
	if len(c.columns) > 0 {
		parent = c.columns[len(c.columns)-1]
	}
	end := nextLine(c.text, header)
	for end < len(c.text) && (indentOf(c.text[end:]) > parent || restOfLine(c.text, end).Len() == 0) {
		end = nextLine(c.text, end)
	}
	return max(end-1, header+1)
}

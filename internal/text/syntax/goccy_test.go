package syntax

import (
	"slices"
	"testing"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	yamltoken "github.com/goccy/go-yaml/token"
)

// These pin the behaviour of goccy/go-yaml that this package works around. When one fails, its workaround can go.

func TestGoccyMisplacesTokens(t *testing.T) {
	const text = "# note\r\na: 1\r\nb: 2\r\n"
	tokens := lexer.Tokenize(text)
	if last := tokens[len(tokens)-1]; text[last.Position.Offset-1] == '2' {
		t.Error("its offsets are right, so tokenLocator is not needed")
	}
}

func TestGoccySplitsAPlainScalarInFlowStyle(t *testing.T) {
	if slices.ContainsFunc(lexer.Tokenize("{at: [12:30]}"), func(token *yamltoken.Token) bool { return token.Value == "12:30" }) {
		t.Error("it keeps the scalar whole, so simplifyForLexer may not be needed")
	}
}

func TestGoccyRefusesADuplicateKeyUnlessTold(t *testing.T) {
	tokens := lexer.Tokenize("a: 1\na: 2\n")
	_, strict := parser.Parse(tokens, 0)
	if _, lenient := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey()); strict == nil || lenient != nil {
		t.Errorf("strict: %v; lenient: %v", strict, lenient)
	}
}

func TestGoccyLosesADocument(t *testing.T) {
	if file, err := parser.ParseBytes([]byte("a: 1\n---\n---\nb: 2"), 0); err != nil || len(file.Docs) == 3 {
		t.Errorf("it finds all three documents (%v), so firstDocument is not needed", err)
	}
}

func TestGoccyTriesNoNumberForAWordOfFillers(t *testing.T) {
	cost := func(word string) float64 { return testing.AllocsPerRun(10, func() { yamltoken.New(word, word, nil) }) }
	if ours, other := cost(string([]byte{filler, filler})), cost("xx"); ours >= other {
		t.Errorf("%v allocations against %v, so any letter would do", ours, other)
	}
}

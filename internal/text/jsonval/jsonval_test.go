package jsonval

import (
	"cmp"
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		`[1.0, -0, 1e21, 1E-7, 0.10, 9007199254740993, 9007199254740993.0]`: `[1,0,1e+21,1e-7,0.1,9007199254740993,9007199254740992]`,
		`{"\uff5e": 1, "😀": {}, "b": "\u00e9\/\u001f<", "a": []}`:           `{"a":[],"b":"é/\u001f<","😀":{},"～":1}`,
	} {
		if value, err := Parse(text); err != nil || string(Canonical(value)) != want {
			t.Errorf("%s is %s (%v)", text, Canonical(value), err)
		}
	}
}

func TestParseRefusesWhatHasTwoReadings(t *testing.T) {
	deep := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for _, text := range []string{``, `{"a": 1, "\u0061": 2}`, `"\ud800"`, "\"\xff\"", `{} {}`, `[1,]`, `[`, deep(MaxDepth + 1)} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was read", text)
		}
	}
	if _, err := Parse(deep(MaxDepth)); err != nil {
		t.Error(err)
	}
}

func TestIntegersAreOrderedExactly(t *testing.T) {
	rising := strings.Fields("-100000000000000000001 -1e20 -99999999999999999999 -0.5 0 9007199254740992.0 9007199254740993 1e308 " + strings.Repeat("9", 400))
	for i, a := range rising {
		for j, b := range rising {
			if got := ParseNumber(a).Compare(ParseNumber(b)); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s: %d", a, b, got)
			}
		}
	}
}

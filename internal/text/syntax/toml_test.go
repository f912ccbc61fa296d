package syntax

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestTOMLAgreesWithTheLibrary(t *testing.T) {
	keys := []string{"a", "b", "a.b", `"a"`, "a . 'c'", "b.c.d", `""`, "é"}
	values := []string{
		"1", "-0x1", "0o17", "1_0.5e1", "01", "true", "yes", `"é\u00e9\n"`, `'\'`, `"\d"`, `"\0"`, "\"\"\"\nx\\\n  y\"\"\"\"", "'''a\n'''", "[]", "[1,\n # c\n [true],\n]",
		"[\n\"a = b\",\n[ 1 ]\n]", "{}", "{ a.b = 1, a.c = 'x' }", "{ a = {}, a.b = 1 }", "{\n a = 1,\n}", "[{ a = 1 }]", "9223372036854775808",
	}
	random, valid := rand.New(rand.NewPCG(1, 1)), 0
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 30000 {
		text := ""
		for range 1 + random.IntN(4) {
			assignment := pick(keys...) + " = " + pick(values...)
			text += pick(assignment, assignment, "["+pick(keys...)+"]", "[["+pick(keys...)+"]]") + pick("\n", " # c\n", "\r\n")
		}
		if at := random.IntN(3 * len(text)); at < len(text) {
			text = text[:at] + pick("", " ", ",", `"`, "]", "\n", "=", "\x01") + text[at+random.IntN(2):]
		}
		file, want := source.New("", text), map[string]any{}
		document, err := ParseTOML(file, false), toml.Unmarshal([]byte(file.Text), &want)
		if (err == nil) != (len(document.Diagnostics) == 0) {
			t.Fatalf("%q: %v, but we say %v", text, err, document.Diagnostics)
		}
		if encoded, _ := json.Marshal(want); err == nil {
			valid++
			if value, _ := jsonval.Parse(string(encoded)); !jsonval.Equal(value, document.Root.Value()) {
				t.Fatalf("%q is %s, not %s", text, encoded, jsonval.Canonical(document.Root.Value()))
			}
		}
	}
	if valid < 3000 {
		t.Errorf("only %d were valid", valid)
	}
}

func TestTOMLHasTheSameLimits(t *testing.T) {
	for _, text := range []string{
		"a = " + strings.Repeat("[", 1e6), strings.Repeat("a.", 1e6) + "a = 1", "a = [" + strings.Repeat("1,", 1e6) + "]",
		"[" + strings.Repeat("a.", 40) + "a]\n" + strings.Repeat("a.", 40) + "a = 1",
	} {
		if found := ParseTOML(source.New("", text), false).Diagnostics; len(found) != 1 || found[0].Code != diag.TooLarge {
			t.Errorf("%.20s: %.200v", text, found)
		}
	}
}

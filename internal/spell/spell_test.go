package spell

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{
		"tpye": "type", "TYPE": "type", "tp": "", "mix": "min max", "requrd": "required", "rqrd": "", "größe": "grösse",
	} {
		if got := strings.Join(Nearest(word, []string{"type", "min", "max", "required", "grösse"}), " "); got != want {
			t.Errorf("%s: %q, want %q", word, got, want)
		}
	}
}

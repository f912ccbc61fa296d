package diag

import "testing"

func TestPrintableShowsWhatDrawsNothing(t *testing.T) {
	for text, want := range map[string]string{
		"hi\U000e0141\u3164\u034f\u200b": `hi\U000e0141\u3164\u034f\u200b`,
		"a\ufe0f $\ufe0f \xff\ufe0f":     `a\ufe0f $\ufe0f \xff\ufe0f`,
		"⚠\ufe0f\ufe0f":                  "⚠\ufe0f" + `\ufe0f`,
		"e\u0301 한글 😀":                   "e\u0301 한글 😀",
	} {
		if got := Printable(text); got != want {
			t.Errorf("got %+q, want %+q", got, want)
		}
	}
}

package diag

import "testing"

func TestPrintableShowsWhatDrawsNothing(t *testing.T) {
	for text, want := range map[string]string{
		"hi\U000e0141\u3164\u034f\u200b":      `hi\U000e0141\u3164\u034f\u200b`,
		"a\ufe0f $\ufe0f \xff\ufe0f":          `a\ufe0f $\ufe0f \xff\ufe0f`,
		"⚠\ufe0f\ufe0f":                       "⚠\ufe0f" + `\ufe0f`,
		"1\ufe0f\u20e3 ™\ufe0f €\ufe0f\u2800": "1\ufe0f\u20e3 ™\ufe0f €" + `\ufe0f\u2800`,
		"e\u0301 한글 😀":                        "e\u0301 한글 😀",
	} {
		if got := Printable(text); got != want {
			t.Errorf("got %+q, want %+q", got, want)
		}
	}
}

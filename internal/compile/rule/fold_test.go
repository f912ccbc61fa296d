package rule

import (
	"testing"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

func TestFoldJoinsWhatAnyServerDoes(t *testing.T) {
	upper, lower := cases.Upper(language.Und), cases.Lower(language.Und)
	for r := range rune(0x20000) {
		if !unicode.IsGraphic(r) || unicode.Is(unicode.Han, r) {
			continue
		}
		name := string(r)
		for _, other := range []string{
			string(unicode.SimpleFold(r)), string(unicode.ToUpper(r)), string(unicode.ToLower(r)),
			upper.String(name), lower.String(name), cases.Fold().String(name), norm.NFKC.String(name),
		} {
			if Fold(other) != Fold(name) {
				t.Errorf("%+q folds to %+q, but %+q to %+q", name, Fold(name), other, Fold(other))
			}
		}
	}
}

func TestFoldKeepsOtherNamesApart(t *testing.T) {
	for _, pair := range [][2]string{{"to", "tö"}, {"user_id", "userid"}, {"z", "ż"}, {"to", "to "}, {"名", "各"}} {
		if Fold(pair[0]) == Fold(pair[1]) {
			t.Errorf("%q fold alike", pair)
		}
	}
}

package source

import (
	"unicode"
	"unicode/utf8"
)

// IsInvisibleGraphic reports whether r draws nothing although Go counts it as printable, as with a filler or a variation selector.
// A run of those can spell a hidden text. The selector that makes an emoji of the symbol before it does show, and so does not count.
func IsInvisibleGraphic(before, r rune) bool {
	const emojiStyle = '\ufe0f'
	if r == emojiStyle && before >= utf8.RuneSelf && before != utf8.RuneError && unicode.IsSymbol(before) {
		return false
	}
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

package source

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsInvisibleGraphic reports whether r draws nothing although Go counts it as printable, as with a filler or a variation selector.
// A run of those can spell a hidden text.
func IsInvisibleGraphic(r rune) bool {
	const blankBraille, objectReplacement = 0x2800, 0xFFFC
	return r >= utf8.RuneSelf &&
		(r == blankBraille || r == objectReplacement || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector))
}

// IsPartOfEmoji reports whether the character at an offset only gives a symbol its emoji style, or joins two emoji into one.
// Such a character draws nothing itself, but its effect shows.
func IsPartOfEmoji(text string, offset int) bool {
	const style, joiner, keycap = '\uFE0F', '\u200D', '\u20E3'
	r, size := utf8.DecodeRuneInString(text[offset:])
	next, _ := utf8.DecodeRuneInString(text[offset+size:])
	switch r {
	case style:
		last, _ := utf8.DecodeLastRuneInString(text[:offset])
		return isPictograph(last) || next == keycap
	case joiner:
		last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(text[:offset], string(style)))
		return isPictograph(last) && isPictograph(next)
	}
	return false
}

// isPictograph goes by the blocks that hold emoji and their skin tones, since Go's tables lack Unicode's emoji properties.
func isPictograph(r rune) bool {
	const inOtherBlocks = "©®‼⁉™ℹ⤴⤵〰〽㊗㊙"
	isInBlock := r >= 0x2190 && r <= 0x27BF || r >= 0x2B00 && r <= 0x2BFF || r >= 0x1F170 && r <= 0x1FAFF
	return isInBlock && unicode.IsSymbol(r) || strings.ContainsRune(inOtherBlocks, r)
}

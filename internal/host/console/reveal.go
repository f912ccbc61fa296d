package console

import (
	"fmt"
	"html/template"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	// maxMarks bounds the elements that hostile text can add to a card. Later marks are plain text in brackets.
	maxMarks = 2000
	// Longer runs of line breaks or spaces could push the rest of a text out of sight, so they are counted instead.
	maxBreaks, maxSpaces = 3, 40
	maxNameLength        = 200
)

var hiddenNames = map[rune]string{
	0: "null", '\b': "backspace", '\n': "line break", '\r': "carriage return", 0x1B: "escape", 0xA0: "no-break space", 0xAD: "soft hyphen",
	0x200B: "zero-width space", 0x200C: "zero-width non-joiner", 0x200D: "zero-width joiner", 0x2060: "word joiner", 0xFEFF: "zero-width space",
	0x200E: "left-to-right mark", 0x200F: "right-to-left mark", 0x202D: "left-to-right override", 0x202E: "right-to-left override",
	0x202C: "end of direction", 0x2069: "end of direction", 0xFE0F: "emoji style",
}

// isHidden reports whether a character draws nothing, or changes how others are drawn.
func isHidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7F
	}
	return !unicode.IsPrint(r) || source.IsInvisibleGraphic(r)
}

// revealer turns hostile text into HTML in which every character can be seen. It is the only place that writes HTML without a template.
type revealer struct {
	marks int
	// foundHidden is set by any hidden character but a tab, a line's end or a part of an emoji.
	foundHidden bool
}

// text keeps line breaks.
func (v *revealer) text(text string) template.HTML {
	var html strings.Builder
	text = strings.ToValidUTF8(text, "\uFFFD")
	for at := 0; at < len(text); {
		rest := text[at:]
		run := leading(rest, isBlank)
		if run != "" {
			v.writeBlank(&html, run, at == 0 || run == rest)
			at += len(run)
			continue
		}
		run = leading(rest, func(r rune) bool { return isHidden(r) && !isBlank(r) })
		switch {
		case run == "":
			run = leading(rest, func(r rune) bool { return !isHidden(r) && r != ' ' })
			html.WriteString(template.HTMLEscapeString(run))
		case source.IsPartOfEmoji(text, at):
			_, size := utf8.DecodeRuneInString(run)
			run = run[:size]
			html.WriteString(run)
		default:
			v.foundHidden = true
			v.mark(&html, "hidden", describeHidden([]rune(run)))
		}
		at += len(run)
	}
	return template.HTML(html.String())
}

func isBlank(r rune) bool { return r == ' ' || r == '\n' || r == '\r' || r == '\t' }

func leading(text string, belongs func(rune) bool) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, belongs))]
}

// writeBlank writes white space. At the edge of a text even spaces and line breaks get a sign.
func (v *revealer) writeBlank(html *strings.Builder, run string, isAtEdge bool) {
	breaks := strings.Count(run, "\n")
	if breaks > maxBreaks || len(run)-breaks > maxSpaces {
		var counts []string
		for _, kind := range [][2]string{{"\n", "line break"}, {"\r", "carriage return"}, {"\t", "tab"}, {" ", "space"}} {
			if count := strings.Count(run, kind[0]); count > 0 {
				counts = append(counts, counted(count, kind[1]))
			}
		}
		v.mark(html, "hidden", strings.Join(counts, ", "))
		html.WriteString("\n"[:min(breaks, 1)])
		return
	}
	for _, r := range run {
		switch {
		case r == '\r':
			v.mark(html, "blank", "␍")
		case r == '\t':
			v.mark(html, "blank", "⇥")
			html.WriteByte('\t')
		case r == ' ' && isAtEdge:
			v.mark(html, "blank", "␣")
		case isAtEdge:
			v.mark(html, "blank", "↵")
			html.WriteByte('\n')
		default:
			html.WriteRune(r)
		}
	}
}

func (v *revealer) mark(html *strings.Builder, class, label string) {
	v.marks++
	if v.marks > maxMarks {
		html.WriteString("⟦" + template.HTMLEscapeString(label) + "⟧")
		return
	}
	fmt.Fprintf(html, `<mark class="%s">%s</mark>`, class, template.HTMLEscapeString(label))
}

// describeHidden names a run of hidden characters. Unicode's tag characters spell text that a model reads, so that is spelt out.
func describeHidden(run []rune) string {
	const tagOffset = 0xE0000
	var parts []string
	for len(run) > 0 {
		r, count := run[0], 0
		var spelt []rune
		for ; count < len(run) && run[count] >= tagOffset+' ' && run[count] <= tagOffset+'~'; count++ {
			spelt = append(spelt, run[count]-tagOffset)
		}
		for spelt == nil && count < len(run) && run[count] == r {
			count++
		}
		part := strings.TrimSpace(fmt.Sprintf("%s %U", hiddenNames[r], r))
		if spelt != nil {
			part = "invisible text: " + string(spelt)
		} else if count > 1 {
			part += " × " + number(count)
		}
		parts, run = append(parts, part), run[count:]
	}
	return strings.Join(parts, ", ")
}

// line is text for a place that has one line.
func (v *revealer) line(text string) template.HTML {
	html := strings.NewReplacer(`↵</mark>`+"\n", `↵</mark>`, "\n", `<mark class="blank">↵</mark>`).Replace(string(v.text(text)))
	return template.HTML("<bdi>" + html + "</bdi>")
}

// revealName shows the name of a tool, an agent or a task, and says so if it is too long to show whole.
func revealName(name any) template.HTML {
	text := []rune(fmt.Sprint(name))
	if len(text) <= maxNameLength {
		return new(revealer).line(string(text))
	}
	return new(revealer).line(string(text[:maxNameLength])) + template.HTML(`<mark class="hidden">`+counted(len(text)-maxNameLength, "more character")+`</mark>`)
}

// mixesAlphabets reports whether a word has Latin letters and Cyrillic or Greek ones, which can look the same.
func mixesAlphabets(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(".@", r) }) {
		if strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf && unicode.In(r, unicode.Cyrillic, unicode.Greek) }) &&
			strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Latin, r) }) {
			return true
		}
	}
	return false
}

// Package duration parses and formats the durations in a manifest, such as 15m, 1h30m and 7d.
package duration

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const day = 24 * time.Hour

type unit struct {
	letter string
	length time.Duration
	// words are the spellings for which a fix is offered.
	words []string
}

var units = []unit{
	{"d", day, []string{"d", "day", "days"}},
	{"h", time.Hour, []string{"h", "hr", "hrs", "hour", "hours"}},
	{"m", time.Minute, []string{"m", "min", "mins", "minute", "minutes"}},
	{"s", time.Second, []string{"s", "sec", "secs", "second", "seconds"}},
}

// group matches a count and its unit, however they are written.
var group = lazy.Regexp(`([0-9.]*)([^0-9.]*)`)

// Parse gives a duration above zero, or its one error.
func Parse(text string) (time.Duration, *diag.Diagnostic) {
	whole, meant := source.Span{End: len(text)}, meaning(text)
	if at, why := syntaxError(text); why != "" {
		wrong := diag.Errorf(diag.DurationSyntax, at, "%s is not a duration: %s", diag.Quote(text), why)
		if meant > 0 {
			wrong = wrong.WithFix("change to "+Format(meant), diag.Edit{Span: whole, Text: Format(meant)})
		}
		if strings.HasSuffix(text, "M") && meant > 0 && meant <= 12*time.Minute && meant%time.Minute == 0 {
			months := Format(meant / time.Minute * 30 * day)
			wrong = wrong.WithFix("change to "+months+", if months are meant", diag.Edit{Span: whole, Text: months})
		}
		return 0, new(wrong.SafeIf(true))
	}
	switch {
	case meant > 0:
		return meant, nil
	case strings.ContainsAny(text, "123456789"):
		return 0, new(diag.Errorf(diag.DurationSyntax, whole, "a duration cannot be longer than %dd", math.MaxInt64/day))
	}
	return 0, new(diag.Errorf(diag.DurationSyntax, whole, "a duration must be above zero"))
}

// Format spells a duration as Parse reads it, to the second.
func Format(d time.Duration) string {
	var text strings.Builder
	for _, u := range units {
		if count := d / u.length; count > 0 {
			text.WriteString(strconv.FormatInt(int64(count), 10) + u.letter)
		}
		d %= u.length
	}
	return text.String()
}

func syntaxError(text string) (at source.Span, why string) {
	last := -1
	for _, match := range group().FindAllStringSubmatchIndex(text, -1) {
		at = source.Span{Start: match[0], End: match[1]}
		count, letter := text[match[2]:match[3]], text[match[4]:match[5]]
		index := slices.IndexFunc(units, func(u unit) bool { return u.letter == letter })
		switch {
		case count == "":
			return source.Span{End: len(text)}, "it starts with a whole number, as in `15m`"
		case strings.Contains(count, "."):
			return at, "its numbers are whole, as in `1h30m`"
		case index < 0:
			return at, "each number is followed at once by d, h, m or s, with no spaces, as in `1h30m`"
		case index <= last:
			return at, "its units come in the order d, h, m, s, each at most once"
		}
		last = index
	}
	return at, ""
}

// meaning reads text as a person would. It is 0 unless that gives whole seconds that a Duration holds.
func meaning(text string) time.Duration {
	seconds := new(big.Rat)
	for _, match := range group().FindAllStringSubmatch(strings.TrimSpace(text), -1) {
		word := strings.ToLower(strings.TrimSpace(match[2]))
		index := slices.IndexFunc(units, func(u unit) bool { return slices.Contains(u.words, word) })
		count, isNumber := new(big.Rat).SetString(match[1])
		if index < 0 || !isNumber {
			return 0
		}
		seconds.Add(seconds, count.Mul(count, big.NewRat(int64(units[index].length), int64(time.Second))))
	}
	if !seconds.IsInt() || seconds.Cmp(big.NewRat(int64(math.MaxInt64/time.Second), 1)) > 0 {
		return 0
	}
	return time.Duration(seconds.Num().Int64()) * time.Second
}

package syntax

import (
	"math"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

var (
	bareKey = lazy.Regexp(`^[A-Za-z0-9_-]*`)
	// A date may have a space before its time.
	bareValue = lazy.Regexp(`^(\d{4}-\d\d-\d\d \d\d:)?[^\s,\]}#]*`)
	// startsStatement matches a line that cannot be part of a list, which shows that the list was left open.
	startsStatement = lazy.Regexp(`^([\w."' -]+=|\[\[?\s*[A-Za-z_][\w.-]*\s*\]\]?\s*(#|$))`)
	listOfOneWord   = lazy.Regexp(`^\[\[?\s*(true|false|inf|nan)\s*\]`)
)

// keys reads a dotted key. Where a segment is missing it gives an empty one.
func (r *tomlReader) keys() (keys []*Node) {
	for more := true; more && r.failure == nil; more = r.take(".") {
		r.skipSpaces()
		key := r.quoted()
		if key == nil {
			key = r.node(String, Plain, source.Span{Start: r.at, End: r.at + len(bareKey().FindString(r.text[r.at:]))})
			key.Text, r.at = key.Written(), key.span.End
		}
		key.Kind = String
		if key.IsEmpty() {
			r.setCause(r.unexpected("a key is missing here; one is letters, digits, `_` and `-`, or else stands in quotes"))
		}
		keys = append(keys, key)
		if len(keys) > maxDepth {
			r.failure = &failure{Diagnostic: tooDeep(key.span)}
		}
		r.skipSpaces()
	}
	return keys
}

func (r *tomlReader) unexpected(message string) *failure {
	rest := r.text[r.at:]
	switch {
	case strings.HasPrefix(rest, codeFence):
		return codeFenceError(r.text, r.at)
	case strings.HasPrefix(rest, "\u00a0"):
		return failf(source.Span{Start: r.at, End: r.at + len("\u00a0")}, "this is a no-break space, which was pasted with the text; type an ordinary one")
	case strings.HasPrefix(rest, "“"), strings.HasPrefix(rest, "‘"):
		return failf(restOfLine(r.text, r.at), "this is a curly quote, which was pasted with the text; type a straight one")
	}
	return failf(restOfLine(r.text, r.at), "%s", message)
}

// assignment reads what follows a key, and gives nil if no `=` does.
func (r *tomlReader) assignment(keys []*Node) *Node {
	if len(keys) == 0 {
		return nil
	}
	if colon := oneByte(r.at); r.take(":") {
		r.setCause(failf(colon, "TOML has `=` between a key and its value, not `:`").withFix("change to =", diag.Edit{Span: colon, Text: " ="}))
	} else if !r.take("=") {
		cause := r.unexpected("the key needs `=` and a value after it")
		if cause.Span.Len() == 0 {
			cause.Span = keys[0].span.To(keys[len(keys)-1].span)
		}
		r.setCause(cause)
		return nil
	}
	afterSign := r.at
	r.skipSpaces()
	value := r.value()
	if value.IsEmpty() {
		value.span = source.At(afterSign)
		r.setCause(failf(keys[len(keys)-1].span, "the key %s has no value; TOML has no null, so write one or remove the key", diag.Quote(keys[len(keys)-1].Text)))
	}
	return value
}

func (r *tomlReader) value() *Node {
	if n := r.quoted(); n != nil {
		return n
	}
	if r.take("[") {
		return r.collection(List)
	}
	if r.take("{") {
		return r.collection(Map)
	}
	n := r.node(Null, Plain, source.Span{Start: r.at, End: r.at + len(bareValue().FindString(r.text[r.at:]))})
	if !n.IsEmpty() && !n.typeTOML() {
		if r.depth == 0 {
			rest, _, _ := strings.Cut(restOfLine(r.text, r.at).In(r.text), " #")
			n.span.End = r.at + len(strings.TrimRight(rest, whiteSpace))
		}
		n.Kind, n.Text = String, n.Written()
		cause := r.unexpected(diag.Quote(n.Text) + " is no number, date, `true` or `false`; text needs quotes")
		if strings.Trim(n.Text, "+-0123456789_") == "" {
			cause = r.unexpected(diag.Quote(n.Text) + " is no number of TOML's, which has no leading zeros and 64 bits")
		}
		cause.Span = n.span
		if strings.HasSuffix(cause.Message, "quotes") {
			cause.withFix("put it in quotes", n.Quoted())
		}
		r.setCause(cause)
	}
	r.at = n.span.End
	return n
}

func decodeTOML(written string) (any, bool) {
	var holder struct{ V any }
	err := toml.Unmarshal([]byte("V="+written), &holder)
	return holder.V, err == nil
}

// typeTOML gives a bare value its Kind, and its Text as YAML would spell it.
func (n *Node) typeTOML() bool {
	n.Text = n.Written()
	if len(n.Text) < 16 && n.Text[0] != '0' && strings.Trim(n.Text, "0123456789") == "" {
		n.Kind = Number
		return true
	}
	value, ok := decodeTOML(n.Text)
	switch value := value.(type) {
	case bool:
		n.Kind = Bool
	case int64:
		n.Kind, n.Text = Number, strconv.FormatInt(value, 10)
	case float64:
		n.Kind, n.Text = Number, strconv.FormatFloat(value, 'e', -1, 64)
		if math.IsInf(value, 0) || math.IsNaN(value) {
			n.Text = ".nan"
		}
	default:
		n.Kind = Date
	}
	return ok
}

// IsInteger reports whether a TOML number is an integer. In TOML, 1.0 is not.
func (n *Node) IsInteger() bool { return n.Kind == Number && !strings.ContainsAny(n.Text, ".e") }

// quoted reads a string, or gives nil. One that is not closed ends with its line.
func (r *tomlReader) quoted() *Node {
	start := r.at
	if !r.take(`"`) && !r.take("'") {
		return nil
	}
	quote := r.text[start:r.at]
	if r.take(quote + quote) {
		if n := r.multiline(start, strings.Repeat(quote, 3)); n != nil {
			return n
		}
		r.setCause(unclosedQuote(r.text, start))
	}
	n := r.node(String, map[string]Style{`"`: DoubleQuoted, "'": SingleQuoted}[quote], source.At(start))
	if end, closed := closingQuote(r.text, r.at, quote, "\n"); closed {
		n.span.End = end + 1
	} else {
		r.setCause(unclosedQuote(r.text, start))
		n.ownExtras().unclosed, n.span.End = true, start+1+len(strings.TrimRight(r.text[start+1:end], whiteSpace+strings.Repeat(",]}", r.depth)))
	}
	r.at = n.span.End
	if n.Style == SingleQuoted {
		n.Text = n.content().In(r.text)
	} else {
		r.readInline(n)
	}
	return n
}

// closingQuote is the place of quote, or else of limit or the end.
func closingQuote(text string, at int, quote, limit string) (end int, closed bool) {
	for ; at < len(text) && (limit == "" || text[at] != limit[0]); at++ {
		if strings.HasPrefix(text[at:], quote) {
			return at, true
		}
		if text[at] == '\\' && quote[0] == '"' && !spaceAt(text, at+1) {
			at++
		}
	}
	return at, false
}

func (r *tomlReader) multiline(start int, quotes string) *Node {
	end, closed := closingQuote(r.text, r.at, quotes, "")
	if !closed {
		return nil
	}
	for extra := 0; extra < 2 && strings.HasPrefix(r.text[end+1:], quotes); extra++ {
		end++
	}
	n := r.node(String, Block, source.Span{Start: start, End: end + len(quotes)})
	value, _ := decodeTOML(n.Written()) // validate reports any error
	n.Text, _ = value.(string)
	n.ownExtras().segments, r.at = []segment{{value: source.Span{End: len(n.Text)}, from: source.Span{Start: r.at, End: end}}}, n.span.End
	return n
}

func (r *tomlReader) collection(kind Kind) *Node {
	n := r.node(kind, Flow, oneByte(r.at-1))
	closer := string(closerOf[r.text[n.span.Start]])
	r.origins[n] = sealed
	r.depth++
	if r.depth > maxDepth {
		r.failure = &failure{Diagnostic: tooDeep(n.span)}
	}
	defer func() { r.depth-- }()
	for r.failure == nil {
		end, comments := r.at, len(r.comments)
		r.skipBlank()
		switch {
		case r.take(closer):
			n.span.End = r.at
			return n
		case r.take(","):
		case r.isPastEnd(n, end) || !r.item(n):
			r.setCause(unclosedBracket(r.text, n.span.Start))
			n.ownExtras().unclosed, r.at, r.comments = true, end, r.comments[:comments]
			return n
		}
		n.span.End = r.at
	}
	return n
}

// isPastEnd reports whether the text has gone on to other things, with n still open.
func (r *tomlReader) isPastEnd(n *Node, last int) bool {
	if r.at == len(r.text) {
		return true
	}
	if !strings.Contains(r.text[last:r.at], "\n") {
		return false
	}
	if n.Kind == Map {
		return r.at > r.lastClosingBrace || r.text[r.at] == '['
	}
	line := restOfLine(r.text, r.at).In(r.text)
	if quote := line[:1]; quote == `"` || quote == "'" {
		end, _ := closingQuote(line, 1, quote, "")
		return strings.HasPrefix(strings.TrimSpace(line[min(end+1, len(line)):]), "=")
	}
	return startsStatement().MatchString(line) && !listOfOneWord().MatchString(line)
}

// item reports whether there was anything to read.
func (r *tomlReader) item(n *Node) bool {
	start := r.at
	if n.Kind == List {
		if item := r.value(); !item.IsEmpty() {
			n.Items = append(n.Items, item)
		}
		return r.at > start
	}
	keys := r.keys()
	value := r.assignment(keys)
	if r.at == start || r.failure != nil {
		return false
	}
	if value == nil {
		value = r.node(Null, Plain, source.At(keys[len(keys)-1].span.End))
	}
	r.put(n, keys, value)
	return true
}

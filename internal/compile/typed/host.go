package typed

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Host is an entry of a URL's `hosts`, or of an address's `domains`.
type Host struct {
	text string
	// name is in lower case. It is "*", or starts with "*.", or is one host.
	name string
	// port is "" if the entry names none.
	port string
}

// String is the entry as it is written.
func (h Host) String() string { return h.text }

// localEndings are the last labels that `*` does not stand for.
var localEndings = []string{"localhost", "local", "localdomain", "internal"}

// ParseHost reads an entry of `hosts`.
func ParseHost(text string) (Host, *EntryError) {
	host, err := parseHost(text)
	if err != nil {
		return Host{}, withFix(err.Why, meantHost(text), parseHost)
	}
	return host, nil
}

func parseHost(text string) (Host, *EntryError) {
	name, port, hasPort := strings.Cut(lowerASCII(text), ":")
	number, _ := strconv.ParseUint(port, 10, 16)
	var why string
	switch {
	case strings.Contains(text, "://"):
		why = "has a scheme, but an entry is only a name, such as `example.com`"
	case strings.Contains(text, "/"):
		why = "has a path, but an entry is only a name, such as `example.com`"
	case strings.Contains(text, PlaceholderStart):
		why = "has a placeholder, which only a path's `under` can hold"
	case strings.HasPrefix(text, "["), strings.Contains(port, ":"):
		why = "is an IPv6 address, and those are always refused"
	case hasPort && (number == 0 || strconv.FormatUint(number, 10) != port):
		why = "needs a port from 1 to 65535, with no leading zero"
	case name != "*":
		why = whyNoEntryName(name)
	}
	if why != "" {
		return Host{}, &EntryError{Why: why}
	}
	return Host{text: text, name: name, port: port}, nil
}

func whyNoEntryName(name string) string {
	domain := strings.TrimPrefix(name, "*.")
	switch {
	case strings.Contains(domain, "*"):
		return "has a `*` that is not its whole first label, as it is in `*.example.com`"
	case strings.ContainsFunc(domain, func(r rune) bool { return r > unicode.MaxASCII }):
		return "is not in ASCII; write an international name in its `xn--` form"
	case !isHostName(domain):
		return "is no name of letters, digits and `-`, with single dots between its labels"
	}
	// A browser takes any name that ends in a number for an address, and reads 010 as 8.
	last := lastLabel(domain)
	digits, isHex := strings.CutPrefix(last, "0x")
	if consistsOf(last, isDigit) || isHex && consistsOf(digits, isHexDigit) {
		if _, err := netip.ParseAddr(name); err != nil {
			return "ends in a number, but is no plain address such as `127.0.0.1`"
		}
	}
	return ""
}

// meantHost offers nothing for an entry with a path, since the host alone would allow more.
func meantHost(text string) string {
	text = strings.TrimSpace(text)
	if _, rest, hasScheme := strings.Cut(text, "://"); hasScheme {
		text = rest
	}
	text = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(text, "/*"), "/"), ".")
	if strings.HasPrefix(text, ".") || strings.HasPrefix(text, "**.") {
		return "*" + strings.TrimLeft(text, "*")
	}
	return text
}

// The expressions for what isHostName takes.
const (
	firstLabel = `[a-zA-Z0-9][a-zA-Z0-9-]*`
	hostName   = firstLabel + `(?:\.[a-zA-Z0-9-]+)*`
)

// isHostName refuses a leading `-`, which ssh and other programs would take for an option.
func isHostName(name string) bool {
	return isDotted(name, func(r rune) bool { return isLetter(r) || isDigit(r) || r == '-' })
}

// isDotted reports whether a text is words with single dots between them, and does not start with `-`.
func isDotted(text string, belongs func(rune) bool) bool {
	for word := range strings.SplitSeq(text, ".") {
		if word == "" || !consistsOf(word, belongs) {
			return false
		}
	}
	return text[0] != '-'
}

func lastLabel(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// matches takes a name in lower case for which isHostName holds.
func (h Host) matches(name string) bool {
	if h.name == "*" {
		last := lastLabel(name)
		return last != name && consistsOf(last, isLetter) && !slices.Contains(localEndings, last)
	}
	if ending, isWildcard := strings.CutPrefix(h.name, "*"); isWildcard {
		return strings.HasSuffix(name, ending)
	}
	return name == h.name
}

func (h Host) expression() string {
	if h.name == "*" {
		return hostName + `\.` + lettersExcept(append([]string{""}, localEndings...))
	}
	if ending, isWildcard := strings.CutPrefix(h.name, "*"); isWildcard {
		return hostName + anyCase(ending)
	}
	return anyCase(h.name)
}

// lettersExcept matches any run of ASCII letters that is none of some words, in any case. The words are in lower case.
func lettersExcept(words []string) string {
	var choices []string
	if !slices.Contains(words, "") {
		choices = append(choices, "")
	}
	var otherLetters string
	for letter := 'a'; letter <= 'z'; letter++ {
		var rests []string
		for _, word := range words {
			if rest, starts := strings.CutPrefix(word, string(letter)); starts {
				rests = append(rests, rest)
			}
		}
		if rests == nil {
			otherLetters += string(letter) + string(unicode.ToUpper(letter))
		} else {
			choices = append(choices, anyCase(string(letter))+lettersExcept(rests))
		}
	}
	return either(append(choices, "["+otherLetters+"][a-zA-Z]*")...)
}

func (h Host) example() string {
	if h.name == "*" {
		return "example.com"
	}
	return strings.Replace(h.name, "*", "www", 1)
}

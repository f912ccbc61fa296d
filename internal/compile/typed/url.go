package typed

import (
	"regexp"
	"slices"
	"strings"
)

// URL is `type: url`.
type URL struct {
	Schemes []Scheme
	Hosts   []Host
	// Under is nil if any path will do.
	Under []Prefix
}

// Scheme is an entry of `schemes`, in lower case.
type Scheme string

// Prefix is an entry of a URL's `under`, without a last `/`.
type Prefix string

var defaultPorts = map[Scheme]string{"http": "80", "https": "443", "ws": "80", "wss": "443", "ftp": "21"}

// String is the scheme's name.
func (s Scheme) String() string { return string(s) }

// String is the prefix as a path.
func (p Prefix) String() string {
	if p == "" {
		return "/"
	}
	return string(p)
}

// ParseScheme reads an entry of `schemes`.
func ParseScheme(text string) (Scheme, *EntryError) {
	scheme, err := parseScheme(text)
	if err != nil {
		return "", withFix(err.Why, strings.TrimRight(strings.TrimSpace(text), ":/"), parseScheme)
	}
	return scheme, nil
}

func parseScheme(text string) (Scheme, *EntryError) {
	belongs := func(r rune) bool { return isLetter(r) || isDigit(r) || strings.ContainsRune("+.-", r) }
	if text == "" || !isLetter(rune(text[0])) || !consistsOf(text, belongs) {
		return "", &EntryError{Why: "is not the name of a scheme, such as `https`"}
	}
	return Scheme(lowerASCII(text)), nil
}

// ParsePrefix reads an entry of a URL's `under`.
func ParsePrefix(text string) (Prefix, *EntryError) {
	prefix, err := parsePrefix(text)
	if err == nil {
		return prefix, nil
	}
	meant := strings.TrimSpace(text)
	if folder := strings.TrimRight(meant, "*"); strings.HasSuffix(folder, "/") {
		meant = folder
	}
	// A first segment with a dot or a colon may be a host.
	if first, _, _ := strings.Cut(meant, "/"); first != "" && !strings.ContainsAny(first, ".:") {
		meant = "/" + meant
	}
	return "", withFix(err.Why, strings.ReplaceAll(meant, " ", "%20"), parsePrefix)
}

func parsePrefix(text string) (Prefix, *EntryError) {
	var why string
	switch {
	case strings.Contains(text, PlaceholderStart):
		why = "has a placeholder, which only a path's `under` can hold"
	case !strings.HasPrefix(text, "/"):
		why = "does not start with `/`, as the path of a URL does"
	case strings.ContainsAny(text, "?#"):
		why = "has a query or a fragment, but an entry is only the start of a path"
	case strings.Contains(text, "*"):
		why = "has a `*`, but `under` lists the starts of paths, and all that is below them passes"
	case strings.Contains(text, "//"), strings.Contains(text+"/", "/./"):
		why = "has an empty or a `.` segment, which servers read in different ways"
	}
	for _, whyRefused := range []func(string) string{whyBadCharacter, whyBadEscape, whyTraverses} {
		if refused := whyRefused(text); why == "" && refused != "" {
			why = refused + ", and such a URL is always refused"
		}
	}
	if why != "" {
		return "", &EntryError{Why: why}
	}
	return Prefix(strings.TrimSuffix(text, "/")), nil
}

// Check says why a value fails, or is "".
func (u URL) Check(value string) (why string) {
	if why := whyBadCharacter(value); why != "" {
		return why
	}
	written, rest, hasHost := strings.Cut(value, "://")
	if !hasHost {
		return "does not start with a scheme and `://`"
	}
	scheme := Scheme(lowerASCII(written))
	if !slices.Contains(u.Schemes, scheme) {
		return "has a scheme that is not in schemes"
	}
	rest, fragment, _ := strings.Cut(rest, "#")
	rest, _, _ = strings.Cut(rest, "?")
	authority, _, _ := strings.Cut(rest, "/")
	if why := u.whyUnlisted(scheme, authority); why != "" {
		return why
	}
	path := rest[len(authority):]
	for _, part := range []string{path, fragment} {
		if why := whyBadEscape(part); why != "" {
			return why
		}
	}
	if u.Under == nil {
		return ""
	}
	if !slices.ContainsFunc(u.Under, func(prefix Prefix) bool { return prefix.starts(path) }) {
		return "has a path that is under none of the rule's prefixes"
	}
	return whyTraverses(path)
}

// Normalize drops what the server never sees: the case of the scheme and the host, a default port, and the fragment.
func (URL) Normalize(value string) string {
	value, _, _ = strings.Cut(value, "#")
	scheme, rest, _ := strings.Cut(value, "://")
	end := strings.IndexAny(rest+"/", "/?")
	scheme = lowerASCII(scheme)
	authority := strings.TrimSuffix(lowerASCII(rest[:end]), ":"+defaultPorts[Scheme(scheme)])
	return scheme + "://" + authority + "/" + strings.TrimPrefix(rest[end:], "/")
}

func (p Prefix) starts(path string) bool {
	rest, starts := strings.CutPrefix(path, string(p))
	return starts && (rest == "" || rest[0] == '/')
}

func (u URL) whyUnlisted(scheme Scheme, authority string) string {
	if strings.Contains(authority, "@") {
		return "has user information before its host"
	}
	name, port, hasPort := strings.Cut(lowerASCII(authority), ":")
	if !isHostName(name) {
		return "has a host that is not ASCII letters, digits and `-`, with single dots between its labels"
	}
	why := "has a host that is not in hosts"
	for _, host := range u.Hosts {
		if !host.matches(name) {
			continue
		}
		wanted, mayBeLeftOut := host.portFor(scheme)
		if hasPort && port != "" && port == wanted || !hasPort && mayBeLeftOut {
			return ""
		}
		why = "has a port that hosts does not allow"
	}
	return why
}

// portFor is "" if a URL can name no port.
func (h Host) portFor(scheme Scheme) (port string, mayBeLeftOut bool) {
	if h.port == "" {
		return defaultPorts[scheme], true
	}
	return h.port, h.port == defaultPorts[scheme]
}

func whyBadCharacter(text string) string {
	for _, r := range text {
		switch {
		case r == '\\':
			return "has a backslash"
		case ' ' < r && r <= '~':
		case isControl(r), isSpace(r):
			return "has white space or a control character"
		}
	}
	return ""
}

// whyBadEscape is for a path or a fragment. Some parsers refuse a bare `%` there, and others repair it.
func whyBadEscape(text string) string {
	for {
		_, after, found := strings.Cut(text, "%")
		if !found {
			return ""
		}
		if len(after) < 2 || !consistsOf(after[:2], isHexDigit) {
			return "has a `%` without two hexadecimal digits after it"
		}
		text = after
	}
}

// Language holds the values that pass Check.
func (u URL) Language() Language {
	const (
		refused  = `\\` + controlClass + spaceClass
		escape   = `%[0-9a-fA-F]{2}`
		path     = `(?:/(?:[^%?#` + refused + `]|` + escape + `)*)?`
		query    = `(?:\?[^#` + refused + `]*)?`
		fragment = `(?:#(?:[^%` + refused + `]|` + escape + `)*)?`
	)
	origins := either(mapped(u.Schemes, u.origins)...)
	if u.Under == nil {
		return Language{Match: origins + path + query + fragment}
	}
	prefixes := mapped(u.Under, func(prefix Prefix) string { return regexp.QuoteMeta(string(prefix)) })
	return Language{
		Match: origins + either(prefixes...) + path + query + fragment,
		Avoid: `^[^?#]*` + either("["+slashClass+"]"+parentSegment, unsafeEscape),
	}
}

func (u URL) origins(scheme Scheme) string {
	hosts := mapped(u.Hosts, func(host Host) string {
		port, mayBeLeftOut := host.portFor(scheme)
		switch {
		case port == "":
			return host.expression()
		case mayBeLeftOut:
			return host.expression() + optional(":"+port)
		}
		return host.expression() + ":" + port
	})
	return anyCase(string(scheme)) + "://" + either(hosts...)
}

// Examples are values that pass.
func (u URL) Examples() (examples []string) {
	path := "/"
	if len(u.Under) > 0 {
		path = u.Under[0].String()
	}
	for _, host := range u.Hosts {
		authority := strings.TrimSuffix(host.example()+":"+host.port, ":")
		examples = append(examples, string(u.Schemes[0])+"://"+authority+path)
	}
	return examples
}

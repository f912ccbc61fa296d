package typed

import (
	"slices"
	"strings"
)

// Email is `type: email`.
type Email struct {
	// Domains is nil if any domain will do.
	Domains []Host
}

// ParseDomain reads an entry of `domains`.
func ParseDomain(text string) (Host, *EntryError) {
	domain, err := parseDomain(text)
	if err != nil {
		return Host{}, withFix(err.Why, meantHost(strings.TrimPrefix(strings.TrimPrefix(text, "*@"), "@")), parseDomain)
	}
	return domain, nil
}

func parseDomain(text string) (Host, *EntryError) {
	if strings.Contains(text, "@") {
		return Host{}, &EntryError{Why: "has an `@`, but an entry is only what follows it; single addresses go in `enum`"}
	}
	domain, err := parseHost(text)
	if err == nil && domain.port != "" {
		return Host{}, &EntryError{Why: "has a port, which no address has"}
	}
	return domain, err
}

// Check says why a value fails, or is "".
func (e Email) Check(value string) (why string) {
	local, domain, hasDomain := strings.Cut(value, "@")
	domain = lowerASCII(domain)
	switch {
	case !hasDomain || strings.Contains(domain, "@"):
		return "does not have exactly one `@`"
	case strings.HasPrefix(local, "-"):
		return "starts with `-`" // sendmail would take it for an option
	case !isDotted(local, func(r rune) bool { return isLetter(r) || isDigit(r) || strings.ContainsRune("_+'-", r) }):
		return "has more before its `@` than ASCII letters, digits and `_+'-`, with single dots between them"
	case !isHostName(domain):
		return "has more after its `@` than ASCII letters, digits and `-`, with single dots between them"
	case e.Domains != nil && !slices.ContainsFunc(e.Domains, func(listed Host) bool { return listed.matches(domain) }):
		return "has a domain that is not in domains"
	}
	return ""
}

// Normalize ignores case before the `@` too, as nearly all mail servers do.
func (Email) Normalize(value string) string { return lowerASCII(value) }

// Language holds the values that pass Check.
func (e Email) Language() Language {
	const local = `[\w+'][\w+'-]*(?:\.[\w+'-]+)*@`
	if e.Domains == nil {
		return Language{Match: local + hostName}
	}
	return Language{Match: local + either(mapped(e.Domains, Host.expression)...)}
}

// Examples are values that pass.
func (e Email) Examples() []string {
	if e.Domains == nil {
		return []string{"name@example.com"}
	}
	return mapped(e.Domains, func(domain Host) string { return "name@" + domain.example() })
}

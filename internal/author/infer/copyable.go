package infer

import (
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// This file says what a draft may copy from a capture. A draft gets committed, so it holds no free text and nothing like a secret.

var (
	// knownToken finds the prefixes that issuers give their keys, and a JSON Web Token.
	knownToken = lazy.Regexp(`(?:^|[^A-Za-z0-9])(?:[spr]k[-_][\w-]{8}|gh[opsur]_\w{8}|github_pat_|glpat-|xox[a-z]-|xapp-|A[KS]IA[A-Z0-9]{12}|AIza[\w-]{12}|eyJ[\w-]{8}|(?:npm|hf|whsec|ntn|secret)_[A-Za-z0-9]{16})`)
	// assignedSecret finds such text as --password=… and token:….
	assignedSecret = lazy.Regexp(`(?i)(?:passw(?:or)?d|secret|token|api[-_]?key|credential|authorization)s?[=:]\S|--?(?:passw(?:or)?d|secret|token|api-?key) \S|\bbearer \S|://[^/]*@| -[pu] ?\S*:\S`)
	// passwordOption finds the programs that take a password after a short option.
	passwordOption = lazy.Regexp(`\b(?:mysql\w*|mariadb|sshpass|mongo\w*|login)\b.* -p ?\S|\bredis-cli\b.* -a \S| --(?:pass|pwd|auth|key)[ =]\S`)
	longRun        = lazy.Regexp(`[A-Za-z0-9]{16,}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}|(?:[0-9]{3,4}[- ]){2,}[0-9]{4}|[0-9]{9}`)
	veryLongRun    = lazy.Regexp(`[0-9a-fA-F]{32}|[A-Za-z0-9]{64}`)
	inWords        = lazy.Regexp(`^(?:[A-Z]?[a-z]{2,})+$`)

	namesASecret = lazy.Regexp(`(?i)pass(?:word|wd|phrase|code)|secret|token|credential|cookie|(?:api|access|private|auth)[-_]?key|authorization|(?:^|[-_])(?:auth|pass|pw|pat|pin|otp|cvv|ssn|session)$|(?:pwd|jwt|bearer)$`)
	// namesAKey is for the names that hold a secret in one tool, and a word such as "Enter" in another.
	namesAKey  = lazy.Regexp(`(?i)(?:key|value)$`)
	namesProse = lazy.Regexp(`(?i)(?:body|contents?|text|message|comment|notes?|query|title|subject|description|summary|prompt|observations?|reason|search)$|^q$`)
)

// hasToken is the test for what only a secret would hold.
func hasToken(text string) bool {
	return knownToken().MatchString(text) || assignedSecret().MatchString(text) || passwordOption().MatchString(text) || veryLongRun().MatchString(text)
}

// looksSecret also takes any long run of characters that are not words.
func looksSecret(text string) bool {
	if len(text) < 8 {
		return false
	}
	for _, run := range longRun().FindAllString(text, -1) {
		if !inWords().MatchString(run) {
			return true
		}
	}
	return hasToken(text)
}

// mayBeKey reports whether the text of a member with that name is more like a password than like a word or a number.
func mayBeKey(name, text string) bool {
	return len(text) >= 6 && strings.ContainsFunc(text, unicode.IsDigit) && strings.ContainsFunc(text, unicode.IsLetter) && namesAKey().MatchString(name)
}

// isShort reports whether text is printable, and too short to be a sentence.
func isShort(text string, bytes, words int) bool {
	return text != "" && len(text) <= bytes && strings.Count(text, " ") < words && text == strings.TrimSpace(text) && diag.Printable(text) == text
}

// isName is for the name of a tool, a prompt, a method or a member.
func isName(text string) bool {
	return isShort(text, 128, 2) && (len(text) < 11 || !knownToken().MatchString(text))
}

// isLabel is for a value that an `enum` may list.
func isLabel(text string) bool {
	return text == "" || isShort(text, 48, 2) && !looksSecret(text) && !strings.ContainsAny(text, "!?$%^&*=;") && !strings.HasSuffix(text, ".")
}

// isFolderName lets through the random names of temporary folders, without which no path below them could be allowed.
func isFolderName(text string) bool {
	return isShort(text, 128, 4) && !hasToken(text) && !strings.ContainsAny(text, "*{}") && text[0] != '$'
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// mayBeLocator reports whether a long text may still be a path or a URL.
func mayBeLocator(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	return strings.ContainsAny(first, `/\`) && !strings.Contains(text, "\n")
}

// shown puts a value into a note, if it may be copied.
func shown(text string) string {
	if !isShort(text, 200, 4) || hasToken(text) || !strings.Contains(text, "/") && looksSecret(text) {
		return "(not shown)"
	}
	return `"` + text + `"`
}

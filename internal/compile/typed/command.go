package typed

import (
	"regexp"
	"slices"
	"strings"
)

// Command is `type: command`.
type Command struct{ Lines []CommandLine }

// CommandLine is an entry of `commands`.
type CommandLine struct {
	// words are those before any `*`.
	words string
	// takesMore: it ends in `*`.
	takesMore bool
}

// String is the entry as it is written.
func (l CommandLine) String() string {
	if l.takesMore {
		return l.words + " *"
	}
	return l.words
}

// reservedWords start something other than a simple command, in a POSIX shell or in bash.
var reservedWords = strings.Fields("case coproc do done elif else esac fi for function if in select then time until while")

// ParseCommandLine reads an entry of `commands`.
func ParseCommandLine(text string) (CommandLine, *EntryError) {
	line, err := parseCommandLine(text)
	if err == nil {
		return line, nil
	}
	// A line break parts two commands, so it is no slip for a space.
	words := strings.FieldsFunc(strings.TrimSpace(text), func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) > 1 && strings.Contains(words[0], "=") && words[1] != "*" {
		words = slices.Insert(words, 0, "env")
	}
	return CommandLine{}, withFix(err.Why, strings.Join(words, " "), parseCommandLine)
}

func parseCommandLine(text string) (CommandLine, *EntryError) {
	words, takesMore := strings.CutSuffix(text, " *")
	program, _, _ := strings.Cut(words, " ")
	why := whyNotPlainWords(words)
	switch {
	case words == "*":
		why = "names no program, and so would allow any"
	case strings.Contains(words, "*"):
		why = "has a `*` that is not its whole last word, as it is in `git diff *`"
	case why != "":
		why += ", and such a command is always refused"
	case strings.Contains(program, "="):
		why = "starts with what a shell takes for an assignment, and not for a program"
	case slices.Contains(reservedWords, program):
		why = "starts with a word of the shell's own, and not with a program"
	}
	if why != "" {
		return CommandLine{}, &EntryError{Why: why}
	}
	return CommandLine{words: words, takesMore: takesMore}, nil
}

func whyNotPlainWords(text string) string {
	if text == "" {
		return "is empty"
	}
	for word := range strings.SplitSeq(text, " ") {
		switch {
		case word == "":
			return "has a space that is not a single one between two words"
		case !consistsOf(word, func(r rune) bool { return isLetter(r) || isDigit(r) || strings.ContainsRune("_@%+=:,./-", r) }):
			return "has a character other than ASCII letters, digits and `_@%+=:,./-`"
		}
	}
	return ""
}

// Check says why a value fails, or is "".
func (c Command) Check(value string) (why string) {
	if why := whyNotPlainWords(value); why != "" {
		return why
	}
	why = "is not in commands"
	for _, line := range c.Lines {
		rest, starts := strings.CutPrefix(value, line.words)
		switch {
		case !starts:
		case rest == "":
			return ""
		case !line.takesMore || rest[0] != ' ':
		case strings.Contains(rest, " -"), strings.Contains(rest, " ="): // zsh expands =ls to the path of ls
			why = "has a word that starts with `-` or `=`, which `*` does not stand for"
		default:
			return ""
		}
	}
	return why
}

// Language holds the values that pass Check.
func (c Command) Language() Language {
	return Language{Match: either(mapped(c.Lines, func(line CommandLine) string {
		if line.takesMore {
			return regexp.QuoteMeta(line.words) + `(?: [\w@%+:,./][\w@%+=:,./-]*)*`
		}
		return regexp.QuoteMeta(line.words)
	})...)}
}

// Examples are values that pass.
func (c Command) Examples() []string {
	return mapped(c.Lines, func(line CommandLine) string { return line.words })
}

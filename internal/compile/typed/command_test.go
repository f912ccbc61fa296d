package typed

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

func TestCommands(t *testing.T) {
	c := Command{Lines: must(t, ParseCommandLine, "git status", "git diff *", "git diff --stat *")}
	expect(t, c.Check, c.Language(), map[string][]string{
		"":                {"git status", "git diff", "git diff main src/a-b.go a=b @", "git diff --stat main"},
		"not in commands": {"git", "git status --short", "git difftool", "Git status"},
		"starts with":     {"git diff --output=x", "git diff a -p", "git diff =ls"},
		"a character":     {"git diff a;id", "git diff $(id)", "git diff a\nid", "git diff *", "git diff ~", "git\tdiff", "git diff é"},
		"space":           {"git  status", " git status", "git diff "},
		"empty":           {""},
	})
	expectErrors(t, ParseCommandLine, map[string][2]string{
		"git  diff * ": {"`*`", "git diff *"}, "CI=1 npm test": {"assignment", "env CI=1 npm test"}, "A=b *": {"assignment"}, "*": {"no program"},
		"ls *.go": {"`*`"}, "a && b": {"always refused"}, "a\nb": {"always refused"}, "time *": {"shell's own"}, "": {"empty"},
	})
}

// shellWords are those of a text that is one simple command and nothing else, or nil.
func shellWords(text string, dialect syntax.LangVariant) []string {
	file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(text), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	statement := file.Stmts[0]
	call, isSimple := statement.Cmd.(*syntax.CallExpr)
	if !isSimple || call.Assigns != nil || statement.Redirs != nil || statement.Background || statement.Negated {
		return nil
	}
	words, _ := expand.Fields(nil, call.Args...)
	return words
}

func TestCommandEqualsItsLanguageAndIsOneSimpleCommand(t *testing.T) {
	runTrials(t, func(t *rapid.T) trial {
		c := Command{Lines: must(t, ParseCommandLine, "git diff *")}
		for range 2 {
			entry := damaged(t, oneOf(t, "git", "git -C a", "./a.sh", "a=b", "if", "time a", "env a=b c")) + oneOf(t, "", " *")
			if line, err := ParseCommandLine(entry); err == nil {
				c.Lines = append(c.Lines, line)
			}
		}
		value := func() string {
			return rapid.SampledFrom(c.Lines).Draw(t, "").words + joined(t, 0, 2, " a", " a=b", " %a%", " @a,+:/._", " fi", " 2", " -a", " =a", "a")
		}
		return trial{check: c.Check, language: c.Language(), value: value, verify: func(value string) {
			for _, dialect := range []syntax.LangVariant{syntax.LangPOSIX, syntax.LangBash} {
				if words := shellWords(value, dialect); !slices.Equal(words, strings.Split(value, " ")) {
					t.Fatalf("%q passes, but %v sees %q", value, dialect, words)
				}
			}
		}}
	})
}

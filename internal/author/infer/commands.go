package infer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

var (
	subcommand = lazy.Regexp(`^[a-z][a-z-]*$`)
	sentence   = lazy.Regexp(`(?: [A-Za-z]+[,.]?){4}(?: |$)`)
	// runsItsArguments names the programs after which `*` would allow any program, any host or any loss.
	runsItsArguments = lazy.Regexp(`^(?:\S*/)?(?:(?:ba|z|da)?sh|env|sudo|xargs|exec|eval|time|timeout|nohup|nice|ssh|scp|rsync|curl|wget|nc|rm|python[0-9.]*|node|npx|uvx|perl|ruby)$`)
	// changesItsFiles finds the commands after which `*` would let the agent replace its own rules.
	changesItsFiles = lazy.Regexp(`^(?:\S*/)?(?:cp|mv|ln|tee|dd|install|sed|patch|tar|unzip|truncate|shred|unlink|chmod|chown|git (?:checkout|restore|apply|rm|mv))(?: |$)`)
)

// headOf is a command's program with its subcommand and all up to its last option. The words after that are operands.
func headOf(command string) string {
	words := strings.Split(command, " ")
	end := 1
	if len(words) > 1 && subcommand().MatchString(words[1]) && words[0] != "echo" {
		end = 2
	}
	if end == 2 && len(words) > 2 && slices.Contains([]string{"run", "exec", "install", "add"}, words[1]) {
		end = 3 // what is run or installed is no mere operand
	}
	for i, word := range words {
		if word[0] == '-' || word[0] == '=' {
			end = max(end, i+1)
		}
	}
	return strings.Join(words[:end], " ")
}

const (
	maxCommandWords = 8
	// With this many different operands after one head, others will follow.
	variedOperands = 3
)

func (p place) hasSideEffect() bool { return p.subject != nil && p.subject.effect != manifest.Read }

func (p place) namesProtectedFile(command *sample) bool {
	return p.hasSideEffect() && slices.ContainsFunc(strings.Split(command.text, " ")[1:], func(word string) bool {
		at, isPath := locate(word[strings.IndexByte(word, '=')+1:])
		return isPath && p.protected.holds(at)
	})
}

func (p place) command(all samples) *drafted {
	isSentence := func(s *sample) bool { return sentence().MatchString(s.text) }
	all.where(isSentence).object(p.label + " may hold free text")
	all.where(p.namesProtectedFile).object(p.label + namesOwnFile)
	all = all.where(func(s *sample) bool { return !isSentence(s) && !p.namesProtectedFile(s) })
	// A `*` stands for any file, so the protected ones are ruled out by name. If an honest command has such a name, only `echo` gets a `*`.
	var protectedNames *regexp.Regexp
	if p.hasSideEffect() {
		protectedNames = p.protected.inCommand()
	}
	mayGeneralize := protectedNames == nil || len(all.where(func(s *sample) bool { return protectedNames.MatchString(s.text) })) == 0
	var entries []class
	mayNameAnyFile := false
	for _, head := range p.listable(all, func(s *sample) string { return headOf(s.text) }, "runs") {
		program, _, _ := strings.Cut(head.name, " ")
		exact := head.by(textOf)
		namesAHost := slices.ContainsFunc(exact, func(c class) bool { return strings.ContainsAny(c.name[len(head.name):], ":@") })
		isProse := program == "echo" && len(exact[0].name) > len(head.name)
		isVaried := len(exact) >= variedOperands && mayGeneralize
		if (isVaried || isProse) && !namesAHost && !runsItsArguments().MatchString(program) && !changesItsFiles().MatchString(head.name) {
			exact, mayNameAnyFile = []class{{head.name + " *", head.samples}}, mayNameAnyFile || !isProse
		}
		for _, c := range p.usual(exact, head.calls(), func(name string) string { return "runs " + shown(name) }) {
			switch {
			case looksSecret(c.name) || !isShort(c.name, maxShortText+2, maxCommandWords):
				c.object(p.label + " may hold a secret or free text")
			case len(entries) == maxListed:
				c.object(p.label + " is one of too many different commands")
			default:
				entries = append(entries, c)
			}
		}
	}
	if entries == nil {
		return nil
	}
	r := ofType("command")
	r.explainList(entries, "with", "command")
	r.set("commands", list(names(entries)))
	if protectedNames != nil && mayNameAnyFile {
		r.set("not_pattern", protectedNames.String())
		r.evidence += "; none named one of the gate's own files"
	}
	return r
}

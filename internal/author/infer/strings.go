package infer

import (
	"math"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// This file tells what kind of string a slot holds, and drafts the rule for those that have no type of their own.

const (
	aPath    = "a path"
	aURL     = "a URL"
	anEmail  = "an email address"
	aCommand = "a command"
	anyText  = "other text"
)

var (
	namesAPath      = lazy.Regexp(`(?i)(?:path|file|file[-_]?name|dir|directory|folder|cwd)s?$|^(?:source|destination|src|dest|dst)$`)
	namesALocator   = lazy.Regexp(`(?i)(?:ur[il]|link|href|e?mail|recipient)s?$|^(?:to|cc|bcc)$`)
	startsLikeAPath = lazy.Regexp(`^(?:\.?/|[A-Za-z]:[/\\])[\pL\pN._@-]+(?:$|[/\\]|(?: [\pL\pN._()-]+){1,3}[/\\])`)
	looksLikeAFile  = lazy.Regexp(`^[\pL\pN._/-]*[\pL\pN]\.[a-z][a-z0-9]{1,4}$`)
	namesACommand   = lazy.Regexp(`(?i)(?:command|cmd|command_?line)s?$`)
)

// text gives the alternatives for the strings of a slot.
func (p place) text(all samples) (alternatives []*drafted) {
	isSecret := namesASecret().MatchString(p.name) && !namesAPath().MatchString(p.name)
	var bound binding
	// A word such as "open" is in some result by chance.
	if labels := p.labels(all); labels == nil || slices.ContainsFunc(labels, func(c class) bool { return strings.ContainsAny(c.name, "0123456789@/") }) || p.isInContext(all) {
		bound = p.binding(all)
	}
	if !bound.isContextOnly() && !isSecret {
		for _, c := range p.typedClasses(all) {
			if r := p.typed(c, bound != nil); r != nil {
				r.calls = c.calls()
				alternatives = append(alternatives, r)
			}
		}
	}
	switch {
	case alternatives != nil:
	case bound != nil:
		alternatives = []*drafted{ofType("string")}
	default:
		alternatives = []*drafted{p.plainText(all)}
	}
	for _, r := range alternatives {
		bound.apply(r)
	}
	return alternatives
}

func (place) isInContext(all samples) bool {
	_, rest := cover(all, func(s origin) bool { return s.tool == nil })
	return len(rest)*2 < len(all)
}

// typedClasses gives nil unless nearly all of the strings have a type. A few that have none must not cost the others their rule.
func (p place) typedClasses(all samples) []class {
	takesPaths, takesCommands := namesAPath().MatchString(p.name) || p.holdsFileNames(all), namesACommand().MatchString(p.name)
	classes := all.by(func(s *sample) string { return typeOf(s, takesPaths, takesCommands) })
	var untyped samples
	if i := slices.IndexFunc(classes, func(c class) bool { return c.name == anyText }); i >= 0 {
		untyped = classes[i].samples
		classes = slices.Delete(classes, i, i+1)
	}
	share := float64(len(untyped)) / float64(len(all))
	switch {
	case len(classes) == 0:
		return nil
	case takesCommands, (takesPaths || namesALocator().MatchString(p.name)) && share <= 0.5:
	case share > maxOutlierShare, namesProse().MatchString(p.name) && all.calls() < quorum:
		return nil
	}
	untyped.object(p.label + " is not " + classes[0].name + " that a rule can safely allow")
	return p.usual(classes, all.calls()-untyped.calls(), func(name string) string { return "is " + name })
}

// holdsFileNames is for a slot whose name says nothing. As free text, it would let a side effect name any file, the manifest too.
func (p place) holdsFileNames(all samples) bool {
	if p.subject == nil || p.subject.effect == manifest.Read || namesProse().MatchString(p.name) || namesALocator().MatchString(p.name) {
		return false
	}
	others := all.where(func(s *sample) bool { return s.isProse || !looksLikeAFile().MatchString(s.text) })
	return float64(len(others)) <= maxOutlierShare*float64(len(all)) && p.labels(all) == nil
}

func typeOf(s *sample, takesPaths, takesCommands bool) string {
	if s.isProse {
		return anyText
	}
	if takesCommands {
		if _, err := typed.ParseCommandLine(s.text); err != nil || strings.Contains(s.text, "*") {
			return anyText
		}
		return aCommand
	}
	if scheme, _ := originOf(s.text); scheme != "" {
		return aURL
	}
	if domainOf(s.text) != "" && !takesPaths {
		return anEmail
	}
	if !takesPaths && !startsLikeAPath().MatchString(s.text) {
		return anyText
	}
	if _, isPath := locate(s.text); isPath {
		return aPath
	}
	return anyText
}

// typed may give nil, if it has objected to all the calls.
func (p place) typed(c class, isBound bool) *drafted {
	p.pool(c)
	switch c.name {
	case aPath:
		if !slices.ContainsFunc(c.samples, func(s *sample) bool { return strings.ContainsAny(s.text, `./\`) }) && p.labels(c.samples) != nil {
			return p.plainText(c.samples) // as in `source: web`
		}
		return p.path(c.samples)
	case aURL:
		return p.url(c.samples, isBound)
	case anEmail:
		return p.email(c.samples, isBound)
	}
	return p.command(c.samples)
}

const maxLabels = 8

// labels are the classes of a slot that holds a few words which recur, with any rare ones. They are nil for any other slot.
func (p place) labels(all samples) []class {
	total := all.calls()
	if total < enoughCalls || slices.ContainsFunc(strings.Split(p.label, "."), namesASecret().MatchString) || namesProse().MatchString(p.name) {
		return nil
	}
	classes := all.by(func(s *sample) string {
		if s.isProse {
			return "\n"
		}
		return s.text
	})
	usual := classes
	if p.seeksOutliers {
		usual, _, _ = split(classes, total)
	}
	// After a few calls with several values, more values are likely to come.
	if len(usual) > maxLabels || len(all) < 3*len(usual) || len(usual) > 1 && total < callsToNarrow ||
		slices.ContainsFunc(usual, func(c class) bool { return !p.isLabel(c.name) || total < quorum && c.calls() < 2 }) {
		return nil
	}
	return classes
}

func (p place) isLabel(text string) bool { return isLabel(text) && !mayBeKey(p.name, text) }

func (p place) plainText(all samples) *drafted {
	r := ofType("string")
	if labels := p.labels(all); labels != nil {
		labels = p.usual(labels, all.calls(), func(name string) string {
			if !p.isLabel(name) {
				return "is other text"
			}
			return "is " + shown(name)
		})
		r.explainList(labels, "with", "value")
		return r.set("enum", list(names(labels)))
	}
	p.objectToLeaps(all, 8, 1000, " characters")
	_, most := all.bounds()
	r.isFreeText, r.evidence = true, "with text of up to "+render.Counted(int(most), "character")
	// Lengths vary more than amounts do, and matter less.
	return r.set("max_len", jsonval.FromFloat(math.Ceil(roundUp(max(2*most, 100)))))
}

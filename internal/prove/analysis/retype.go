package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// This file works out the type that a loose pattern was meant to be. retype_edits.go writes it into the file.

// meantType is a type and its keywords, as a pattern's outlines suggest them.
type meantType struct {
	name     string
	keywords []listKeyword
	language typed.Language
	// saysAll: the pattern asks for nothing more, apart from one spelling of each value.
	saysAll bool
	// example is a value of the type that the rule is likely to take, or "". It spares a search.
	example string
}

// listKeyword is a keyword such as `hosts`. It is left out if it has no entries.
type listKeyword struct {
	key     string
	entries []string
}

// reportWithType reports a warning, with the fixes that give the rule a type. meant is nil if the intent is not plain.
func (w written) reportWithType(d diag.Diagnostic, meant *meantType) {
	if meant == nil || !w.canTakeType() || !w.passesWith(meant) {
		w.report(w.node, d)
		return
	}
	w.reportWithPlan(d, &retyping{meantType: *meant, isRedundant: !w.isSearch && meant.saysAll && w.covers(meant.language)})
}

// reportWithPlan makes the fixes at once if they depend on this rule alone, so that they cost nothing while another is edited.
func (w written) reportWithPlan(d diag.Diagnostic, plan *retyping) {
	plan.rule, plan.pattern, plan.isSearch = w.argument.Written, w.node, w.isSearch
	if plan.isLocal() {
		w.report(w.node, plan.offer(d, nil))
		return
	}
	w.report(w.node, d)
	w.found[len(w.found)-1].retyping = plan
}

// canTakeType is false for a rule that has a type already, or that lists its values.
func (w written) canTakeType() bool {
	return manifest.StringTypeOf(w.argument.Rule) == "" && w.argument.Values() == nil
}

// passesWith reports whether some value passes both the rule and a type.
func (w written) passesWith(meant *meantType) bool {
	if meant.example != "" && w.argument.Check(meant.example, nil) == nil {
		return true
	}
	query := queryOf(meant.language)
	_, found := solve.Text(w.share(), w.argument.Rule, query.All, query.None)
	return found
}

// covers reports whether the pattern matches every value of a type.
func (w written) covers(language typed.Language) bool {
	query, budget := queryOf(language), w.share()
	query.None = append(query.None, w.with())
	_, found := query.Find(budget)
	return !found && !budget.IsSpent()
}

func queryOf(language typed.Language) automata.Query {
	query := automata.Query{All: []automata.Pattern{automata.Whole(language.Match)}, Lengths: automata.Lengths{Max: automata.Unbounded}}
	if language.Avoid != "" {
		query.None = []automata.Pattern{automata.Search(language.Avoid)}
	}
	return query
}

// meantPath has a folder for each outline.
func meantPath(outlines []string) *meantType {
	var folders []string
	saysAll := true
	for _, outline := range outlines {
		folder, below := splitFolder(outline)
		folders = withEntry(folders, folder)
		saysAll = saysAll && isOpenOrEmpty(below)
	}
	folders = outermost(folders)
	// An outline with no varying part allows one path, and not all that is below it.
	for _, folder := range folders {
		saysAll = saysAll && slices.Contains(outlines, folder+"/"+anyText)
	}
	under, isValid := parseAll(folders, typed.ParseFolder)
	if !isValid {
		return nil
	}
	meant := &meantType{name: "path", keywords: []listKeyword{{"under", folders}}, saysAll: saysAll}
	if path := (typed.Path{Under: under}); !path.ReadsTask() {
		meant.language, _ = path.Language() // exact without `except`
	}
	return meant
}

func isOpenOrEmpty(part string) bool { return part == "" || part == anyText }

// splitFolder cuts an outline at the last `/` before its first marker. One with no marker is all folder.
func splitFolder(outline string) (folder, below string) {
	literal, rest := literalStart(outline)
	if rest == "" {
		return strings.TrimSuffix(literal, "/"), ""
	}
	slash := strings.LastIndexByte(literal, '/')
	return literal[:max(slash, 0)], outline[slash+1:]
}

// outermost leaves out each folder that is inside another.
func outermost(folders []string) []string {
	return slices.DeleteFunc(slices.Clone(folders), func(inner string) bool {
		return slices.ContainsFunc(folders, func(outer string) bool { return strings.HasPrefix(inner, outer+"/") })
	})
}

// hostOutline captures a varying start, a dot after that, and the literal name.
const hostOutline = `(?:([\w-]*[\x00\x01]+)(\.?))?([a-zA-Z0-9][a-zA-Z0-9.-]*)`

var (
	urlOutline   = lazy.Regexp(`^([a-zA-Z][a-zA-Z0-9+.-]*)://` + hostOutline + `(:\d+|:\x01)?((?s:[/?#\x00\x01].*)?)$`)
	emailOutline = lazy.Regexp(`^([^@:/]+)@` + hostOutline + `([\x00\x01]?)$`)
)

// hostEntries are what `hosts` needs for the three parts of a hostOutline. `.*acme\.com` was meant as the domain and its subdomains.
func hostEntries(varying, dot, name string) []string {
	name = strings.ToLower(name)
	switch {
	case varying == "":
		return []string{name}
	case dot == "":
		return []string{name, "*." + name}
	}
	return []string{"*." + name}
}

func meantURL(outlines []string) *meantType {
	var schemes, hosts, prefixes, open []string
	saysAll := true
	for _, outline := range outlines {
		match := urlOutline().FindStringSubmatch(outline)
		if match == nil {
			return nil
		}
		scheme, varying, port, path := strings.ToLower(match[1]), match[2], match[5], match[6]
		if beforeSlash, _, _ := strings.Cut(path, "/"); hostName().MatchString(beforeSlash) {
			return nil // the host goes on after a part that varies
		}
		if strings.HasSuffix(port, limitedText) {
			port = "" // `hosts` cannot say "any port"
		}
		prefix, below := splitFolder(path)
		if strings.ContainsAny(prefix, "?#") {
			prefix, below = "", path
		}
		schemes, prefixes = withEntry(schemes, scheme), withEntry(prefixes, prefix)
		saysAll = saysAll && isOpenOrEmpty(below) && isOpenOrEmpty(varying)
		for _, host := range hostEntries(varying, match[3], match[4]) {
			hosts = withEntry(hosts, host+port)
			if below == anyText {
				open = withEntry(open, scheme+"://"+host+port+prefix)
			}
		}
	}
	prefixes = outermost(prefixes)
	// The type allows each scheme with each host and each prefix, which the pattern may not.
	for _, scheme := range schemes {
		for _, host := range hosts {
			for _, prefix := range prefixes {
				saysAll = saysAll && slices.Contains(open, scheme+"://"+host+prefix)
			}
		}
	}
	return urlType(schemes, hosts, prefixes, saysAll)
}

func urlType(schemes, hosts, prefixes []string, saysAll bool) *meantType {
	parsedSchemes, hasSchemes := parseAll(schemes, typed.ParseScheme)
	parsedHosts, hasHosts := parseAll(hosts, typed.ParseHost)
	under, hasUnder := parseAll(prefixes, typed.ParsePrefix)
	if !hasSchemes || !hasHosts {
		return nil
	}
	if !hasUnder {
		saysAll = saysAll && slices.Equal(prefixes, []string{""})
		prefixes = nil
	}
	if slices.Equal(schemes, []string{"https"}) {
		schemes = nil
	}
	return &meantType{
		name: "url", keywords: []listKeyword{{"hosts", hosts}, {"schemes", schemes}, {"under", prefixes}}, saysAll: saysAll,
		language: typed.URL{Schemes: parsedSchemes, Hosts: parsedHosts, Under: under}.Language(),
	}
}

func meantEmail(outlines []string) *meantType {
	var domains []string
	saysAll := true
	for _, outline := range outlines {
		match := emailOutline().FindStringSubmatch(outline)
		if match == nil {
			return nil
		}
		saysAll = saysAll && match[1] == anyText && isOpenOrEmpty(match[2])
		for _, domain := range hostEntries(match[2], match[3], match[4]) {
			domains = withEntry(domains, domain)
		}
	}
	parsed, isValid := parseAll(domains, typed.ParseDomain)
	if !isValid {
		return nil
	}
	return &meantType{name: "email", keywords: []listKeyword{{"domains", domains}}, language: typed.Email{Domains: parsed}.Language(), saysAll: saysAll}
}

// anyEmail leaves the domain to the pattern and the task context.
func anyEmail() *meantType { return &meantType{name: "email", language: typed.Email{}.Language()} }

// commandOutline captures whole words, and what varies after them.
var commandOutline = lazy.Regexp(`^ ?([^\x00\x01]*[a-zA-Z0-9])( ?[\x00\x01]| )?$`)

func meantCommand(outlines []string) *meantType {
	var commands []string
	saysAll := true
	for _, outline := range outlines {
		match := commandOutline().FindStringSubmatch(outline)
		if match == nil {
			return nil
		}
		command := match[1]
		if strings.ContainsAny(match[2], markers) {
			command += " *"
		}
		commands = withEntry(commands, command)
		saysAll = saysAll && !strings.Contains(match[2], limitedText)
	}
	commands = slices.DeleteFunc(slices.Clone(commands), func(command string) bool { return slices.Contains(commands, command+" *") })
	lines, isValid := parseAll(commands, typed.ParseCommandLine)
	if !isValid {
		return nil
	}
	return &meantType{name: "command", keywords: []listKeyword{{"commands", commands}}, language: typed.Command{Lines: lines}.Language(), saysAll: saysAll}
}

func withEntry(entries []string, entry string) []string {
	if slices.Contains(entries, entry) {
		return entries
	}
	return append(entries, entry)
}

// parseAll fails for no entries, and for any that the compiler would refuse.
func parseAll[T any](entries []string, parse func(string) (T, *typed.EntryError)) (parsed []T, isValid bool) {
	for _, entry := range entries {
		value, err := parse(entry)
		if err != nil {
			return nil, false
		}
		parsed = append(parsed, value)
	}
	return parsed, parsed != nil
}

package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// Resource is one item of `resources`, as lines of YAML with their comments.
type Resource []string

const (
	// maxSingles is how many resources get a rule each, in one folder and in all.
	maxSingles = 20
	// maxListed bounds the URIs that a draft names, so that it stays far below the largest size of a manifest.
	maxListed = 10_000
)

// Resources drafts rules for the items of `resources/templates/list` and `resources/list` that the existing rules do not let through.
// Each omission is a sentence about what gets no rule.
func Resources(existing []*rule.Rule, templates, resources []jsonval.Object) (drafted []Resource, omissions []string) {
	d := &resourceDrafter{rules: slices.Clone(existing)}
	for _, template := range templates {
		d.addTemplate(template)
	}
	d.addSingles(d.addFolders(d.uncovered(resources)))
	if len(d.drafted) > 0 {
		d.drafted[0] = append(Comments(d.omissions...), d.drafted[0]...)
	}
	return d.drafted, d.omissions
}

type resourceDrafter struct {
	// rules are the existing ones, and the patterns drafted so far.
	rules     []*rule.Rule
	drafted   []Resource
	omissions []string
}

// listedResource is an item of `resources/list`.
type listedResource struct {
	uri   string
	notes []string
}

func notesOn(item jsonval.Object) []string {
	if notes := described(item["description"]); notes != nil {
		return notes
	}
	return described(item["name"])
}

// addPattern reports whether the pattern can be written. One that is there already is not added.
func (d *resourceDrafter) addPattern(text string, notes ...string) bool {
	parsed, invalid := pattern.Parse(text)
	if invalid != nil || len(text) > manifest.MaxEmbedded {
		return false
	}
	isSame := func(r *rule.Rule) bool { return manifest.PatternOf(r) != nil && manifest.PatternOf(r).String() == text }
	if !slices.ContainsFunc(d.rules, isSame) {
		d.rules = append(d.rules, &rule.Rule{Constraints: []rule.Constraint{manifest.Pattern{Pattern: parsed}}})
		d.drafted = append(d.drafted, append(Comments(notes...), "- { pattern: "+manifest.SpellName(text)+" }"))
	}
	return true
}

func (d *resourceDrafter) addTemplate(item jsonval.Object) {
	template, _ := item["uriTemplate"].(string)
	text, isSound := templatePattern(template)
	if !isSound || manifest.HasParentSegment(template) || !d.addPattern(text, append(notesOn(item), "From the template "+diag.Quote(template)+".")...) {
		d.omissions = append(d.omissions, "The resource template "+diag.Quote(template)+" is left out: it is malformed or too long, or has a `..` segment.")
	}
}

var expression = lazy.Regexp(`\{([+#./;?&]?)([^{}]+)\}`)

// expansions has what an expression of a URI template (RFC 6570) may stand for, by its operator.
var expansions = map[string]string{
	"": `[^/]+`, "+": `.+`, "#": `(?:#.*)?`, ".": `(?:\.[^/]*)?`, "/": `(?:/.*)?`, ";": `(?:;[^/]*)?`, "?": `(?:\?.*)?`, "&": `(?:&.*)?`,
}

func templatePattern(template string) (text string, isSound bool) {
	literals := expression().Split(template, -1)
	text = regexp.QuoteMeta(literals[0])
	for i, match := range expression().FindAllStringSubmatch(template, -1) {
		operator := match[1]
		// Servers take {path*} for several segments.
		if operator == "" && strings.HasSuffix(match[2], "*") {
			operator = "+"
		}
		text += expansions[operator] + regexp.QuoteMeta(literals[i+1])
	}
	return text, template != "" && !strings.ContainsAny(strings.Join(literals, ""), "{}")
}

// uncovered are the resources that need a rule and can have one, without repeats.
func (d *resourceDrafter) uncovered(items []jsonval.Object) (resources []listedResource) {
	seen, refused := map[string]bool{"": true}, []string{}
	for _, item := range items {
		uri, _ := item["uri"].(string)
		switch {
		case seen[uri]:
		case manifest.HasParentSegment(uri):
			refused = append(refused, uri)
		case !slices.ContainsFunc(d.rules, func(r *rule.Rule) bool { return r.Check(uri, nil) == nil }):
			resources = append(resources, listedResource{uri: uri, notes: notesOn(item)})
		}
		seen[uri] = true
	}
	if len(refused) > 0 {
		d.omissions = append(d.omissions, fmt.Sprintf("URIs with a `..` segment pass no rule, and are left out: %d, such as %s.", len(refused), diag.Quote(refused[0])))
	}
	return resources
}

// folderOf is a URI up to its last slash. It is "" where the rest is a host, since one rule for those would open every host.
func folderOf(uri string) string {
	folder := uri[:strings.LastIndex(uri, "/")+1]
	if strings.HasSuffix(folder, "://") || folder == uri {
		return ""
	}
	return folder
}

// addFolders gives each folder with many resources one rule, and returns the rest.
func (d *resourceDrafter) addFolders(resources []listedResource) (rest []listedResource) {
	sizes, hasRule := map[string]int{}, map[string]bool{}
	for _, r := range resources {
		sizes[folderOf(r.uri)]++
	}
	for _, r := range resources {
		folder := folderOf(r.uri)
		if _, isDecided := hasRule[folder]; !isDecided {
			note := fmt.Sprintf("The server lists %d resources in this folder. The rule takes any other name there too.", sizes[folder])
			hasRule[folder] = folder != "" && sizes[folder] > maxSingles && d.addPattern(regexp.QuoteMeta(folder)+`[^/]+`, note)
		}
		if !hasRule[folder] {
			rest = append(rest, r)
		}
	}
	return rest
}

// addSingles names each URI: a few in a rule each, with the server's words, and many in one `enum`.
func (d *resourceDrafter) addSingles(resources []listedResource) {
	if len(resources) <= maxSingles {
		for _, r := range resources {
			d.drafted = append(d.drafted, append(Comments(r.notes...), "- { const: "+manifest.SpellName(r.uri)+" }"))
		}
		return
	}
	if len(resources) > maxListed {
		d.omissions = append(d.omissions, fmt.Sprintf("A draft names at most %d resources, so %d are left out, from %s on; write a pattern for them.",
			maxListed, len(resources)-maxListed, diag.Quote(resources[maxListed].uri)))
		resources = resources[:maxListed]
	}
	lines := Resource{"- enum:"}
	for _, r := range resources {
		lines = append(lines, "    - "+manifest.SpellName(r.uri))
	}
	d.drafted = append(d.drafted, lines)
}

package ide

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Symbol is an entry of a file's outline.
type Symbol struct {
	Name, Detail string
	Kind         Kind
	// Span is all of it, and covers NameSpan.
	Span, NameSpan source.Span
	Children       []Symbol
}

// symbolName is never blank, since editors refuse a blank name.
func symbolName(text string) string {
	if strings.TrimSpace(text) == "" {
		return diag.Quote(text)
	}
	return diag.Printable(text)
}

func (g *gateManifest) Symbols() []Symbol {
	m := g.release.Manifest
	var symbols []Symbol
	for _, entry := range m.Root.Pairs {
		named := namedEntries(entry.Value, shape.Slot{Type: g.format.Root}.Child(entry))
		if entry.Key.Text == rulesKey {
			symbols = append(symbols, sectionSymbol(entry, g.detailRules(named)))
			continue
		}
		switch entry.Key {
		case m.ResourcesKey:
			symbols = append(symbols, sectionSymbol(entry, resourceSymbols(entry.Value)))
		case m.PromptsKey:
			symbols = append(symbols, sectionSymbol(entry, g.detailPrompts(named)))
		case m.MethodsKey:
			symbols = append(symbols, sectionSymbol(entry, methodSymbols(entry.Value)))
		default:
			symbols = append(symbols, g.detailTools(named)...)
		}
	}
	if m.ReleaseName == nil {
		return symbols
	}
	return []Symbol{{
		Name: symbolName(m.Release), Detail: diag.Printable(m.Version), Kind: KindRelease,
		Span: source.Span{End: len(g.file.Text)}, NameSpan: m.ReleaseName.TextSpan(), Children: symbols,
	}}
}

func (g *gateManifest) detailTools(tools []Symbol) []Symbol {
	for i, symbol := range tools {
		tools[i].Kind = KindTool
		if tool := g.release.Manifest.Tool(symbol.Name); tool != nil {
			tools[i].Detail = string(tool.Effect)
			detailArguments(symbol.Children, tool.Args)
			tools[i].Children = append(tools[i].Children, historySymbols(tool, symbol.Span)...)
		}
	}
	return tools
}

func (g *gateManifest) detailPrompts(prompts []Symbol) []Symbol {
	for i, symbol := range prompts {
		prompts[i].Kind, prompts[i].Detail = KindTool, "prompt"
		if prompt := g.release.Manifest.Prompt(symbol.Name); prompt != nil {
			detailArguments(symbol.Children, prompt.Args)
		}
	}
	return prompts
}

func detailArguments(arguments []Symbol, args *rule.Rule) {
	for i, argument := range arguments {
		if r := args.Member(argument.Name); r != nil {
			arguments[i].Detail = ruleSummary(r)
		}
	}
}

func sectionSymbol(entry syntax.Pair, children []Symbol) Symbol {
	return Symbol{Name: entry.Key.Text, Kind: KindKey, Span: entry.Span(), NameSpan: entry.Key.TextSpan(), Children: children}
}

// resourceSymbols names each rule by its pattern or its one URI, and else by its place in the list.
func resourceSymbols(list *syntax.Node) (symbols []Symbol) {
	for i, item := range list.Items {
		symbol := Symbol{Name: "rule " + strconv.Itoa(i+1), Kind: KindArgument, Span: item.Span(), NameSpan: item.Span()}
		for _, key := range []string{"pattern", "const"} {
			if value := item.Resolve().Lookup(key); value != nil && value.Kind == syntax.String {
				symbol.Name, symbol.Detail = symbolName(value.Text), key
			}
		}
		symbols = append(symbols, symbol)
	}
	return symbols
}

func methodSymbols(list *syntax.Node) (symbols []Symbol) {
	for _, item := range list.Items {
		if name := item.Resolve(); name.Kind == syntax.String {
			symbols = append(symbols, Symbol{Name: symbolName(name.Text), Kind: KindTool, Span: item.Span(), NameSpan: item.Span()})
		}
	}
	return symbols
}

// namedEntries are the outermost entries under n whose keys the author has chosen.
func namedEntries(n *syntax.Node, slot shape.Slot) (symbols []Symbol) {
	for _, pair := range n.Pairs {
		inner := namedEntries(pair.Value, slot.Child(pair))
		if slot.Is(shape.KindMap) && !pair.IsMerge() {
			inner = []Symbol{{Name: symbolName(pair.Key.Text), Kind: KindArgument, Span: pair.Span(), NameSpan: pair.Key.TextSpan(), Children: inner}}
		}
		symbols = append(symbols, inner...)
	}
	for _, item := range n.Items {
		symbols = append(symbols, namedEntries(item, slot.Child(syntax.Pair{}))...)
	}
	return symbols
}

func (p *policyFile) Symbols() (symbols []Symbol) {
	for _, each := range p.set.Policies {
		symbol := Symbol{Name: symbolName(each.ID), Detail: diag.Printable(each.Effect.Text), Kind: KindPolicy, Span: each.Span, NameSpan: each.Effect.Span}
		if id, named := each.Annotation("id"); named {
			symbol.NameSpan = id.Span
		}
		if !symbol.Span.Covers(symbol.NameSpan) {
			symbol.NameSpan = source.At(symbol.Span.Start)
		}
		symbols = append(symbols, symbol)
	}
	return symbols
}

// FoundTool is a tool of some manifest. For one in a rules file, Release is that file's name.
type FoundTool struct {
	Name, Release string
	Location
}

const maxFoundTools = 1000

// FindTools lists the workspace's tools whose names have the characters of query, in that order. The shortest come first.
func FindTools(w *workspace.Workspace, query string) (found []FoundTool) {
	isListed := map[Location]bool{}
	for _, release := range recoveredReleases(w) {
		m := release.Manifest
		for _, tool := range m.Tools {
			place := Location{File: tool.File(), Span: tool.Args.Key.TextSpan()}
			if isListed[place] || !hasInOrder(strings.ToLower(tool.Name), strings.ToLower(query)) {
				continue
			}
			isListed[place] = true
			owner := m.Release
			if manifest.IsRulesFile(place.File.Path) {
				owner = filepath.Base(place.File.Path)
			}
			found = append(found, FoundTool{Name: symbolName(tool.Name), Release: diag.Printable(owner), Location: place})
		}
	}
	slices.SortStableFunc(found, func(a, b FoundTool) int { return cmp.Compare(len(a.Name), len(b.Name)) })
	return found[:min(len(found), maxFoundTools)]
}

func hasInOrder(text, characters string) bool {
	for _, r := range characters {
		var has bool
		_, text, has = strings.Cut(text, string(r))
		if !has {
			return false
		}
	}
	return true
}

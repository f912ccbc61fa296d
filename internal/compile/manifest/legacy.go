package manifest

import (
	"cmp"
	_ "embed" // for the format's comments
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

//go:embed format_legacy.go
var legacySource string

// The formats of the two legacy documents.
var (
	ReleaseFormat  = shape.Describe[ReleaseSpec](legacySource)
	ContractFormat = shape.Describe[ContractSpec](legacySource)
)

const contractPrefix = "policy:tool-contract/"

var (
	toolReference     = lazy.Regexp(`^tool:(.+)@[^@]+$`)
	contractReference = lazy.Regexp(`^` + contractPrefix + `.+@sha256:[0-9a-f]{64}$`)
)

// IsLegacy reports whether m is an AgentRelease or a ToolContract.
func (m *Manifest) IsLegacy() bool { return m.Format == ReleaseFormat || m.Format == ContractFormat }

// formatOf goes by the shape of a legacy document where its kind is misspelt or absent.
func formatOf(root *syntax.Node) *shape.Format {
	_, isCurrent := root.Entry("release")
	if _, isLegacy := root.Entry("apiVersion"); isCurrent || !isLegacy {
		return Format
	}
	kind, tools := root.Lookup("kind"), root.Lookup("spec", "tools")
	if kind != nil && kind.Text == contractKind || (kind == nil || kind.Text != "AgentRelease") && tools != nil && tools.Kind == syntax.Map {
		return ContractFormat
	}
	return ReleaseFormat
}

func compileLegacy(file *source.File, document *syntax.Document, format *shape.Format) *Manifest {
	c := compiler{Decoder: &shape.Decoder{Format: format, File: file, Diagnostics: document.Diagnostics}}
	m := &Manifest{Root: document.Root, Format: format}
	if root := (syntax.Pair{Value: document.Root}); format == ContractFormat {
		c.contract(m, shape.Decode[ContractSpec](c.Decoder, root).Value)
	} else {
		c.agentRelease(m, shape.Decode[ReleaseSpec](c.Decoder, root).Value)
	}
	marker, _ := document.Root.Entry("apiVersion")
	c.Report(diag.Warnf(diag.LegacyFormat, marker.Key.Span(), "this is CloakPipe's legacy format; `cloakpipe manifest migrate` prints the equivalent current manifest"))
	m.Report, m.recovered = diag.NewReport(file, c.Diagnostics), func() *Manifest { return m }
	m.indexTools()
	return m
}

func legacyDigest(version APIVersion, kind string, document jsonval.Value) string {
	namespace, _, _ := strings.Cut(string(version), "/")
	return jsonval.Digest(append([]byte(namespace+"/"+kind+"/v1\n"), jsonval.Canonical(document)...))
}

func (c compiler) agentRelease(m *Manifest, spec ReleaseSpec) {
	body := spec.Spec.Get()
	m.Release, m.Version = string(spec.Metadata.Get().Agent.Get()), string(spec.Metadata.Get().Version.Get())
	m.digest = sync.OnceValue(func() string { return legacyDigest(spec.APIVersion.Get(), "agent-release", composed(hashedPart(spec))) })
	if body.Tools != nil {
		m.ToolsKey = body.Tools.Entry.Key
	}
	first := map[string]*syntax.Node{}
	for _, ref := range references(body.Tools) {
		match := toolReference().FindStringSubmatch(ref.Text)
		switch {
		case match == nil:
			c.Report(diag.Errorf(diag.InvalidValue, ref.Span(), "a tool's reference reads `tool:NAME@VERSION`, which %s does not", diag.Quote(ref.Text)))
		case first[match[1]] != nil:
			c.Report(diag.Errorf(diag.InvalidValue, ref.Span(), "the tool %s is listed twice", diag.Quote(match[1])).WithRelated(first[match[1]].Span(), "the first is here"))
		default:
			first[match[1]] = ref
			m.Tools = append(m.Tools, &Tool{Name: match[1], Args: &rule.Rule{Key: ref, Type: rule.Object, Open: true}, Effect: Read})
		}
	}
	m.policyReferences = references(body.Policies)
	for _, ref := range m.policyReferences {
		if strings.HasPrefix(ref.Text, contractPrefix) && !contractReference().MatchString(ref.Text) {
			c.Report(diag.Errorf(diag.InvalidValue, ref.Span(), "a contract is bound as `%sNAME@sha256:` and 64 hex digits; `cloakpipe manifest hash` prints its digest", contractPrefix))
		}
	}
}

func references(list *shape.Field[shape.List[RefSpec]]) (nodes []*syntax.Node) {
	for _, item := range list.Get() {
		if item.Value.Ref.HasValue() {
			nodes = append(nodes, item.Value.Ref.Node)
		}
	}
	return nodes
}

// hashedPart is what a release's digest covers. An absent section counts as empty.
func hashedPart(spec ReleaseSpec) jsonval.Object {
	body := spec.Spec.Get()
	flattened := func(list *shape.Field[shape.List[RefSpec]], isSet bool) jsonval.Array {
		texts := jsonval.Array{}
		for _, ref := range references(list) {
			texts = append(texts, norm.NFC.String(ref.Text))
		}
		if isSet {
			slices.SortFunc(texts, func(a, b jsonval.Value) int { return cmp.Compare(a.(string), b.(string)) })
		}
		return texts
	}
	free := func(field *shape.Field[shape.Map[shape.Any]]) jsonval.Value {
		if field == nil {
			return jsonval.Object{}
		}
		return field.Node.Value()
	}
	var retrieval jsonval.Value
	if ref := body.Retrieval.Get().Ref; ref != nil {
		retrieval = string(ref.Value)
	}
	return jsonval.Object{
		"apiVersion": string(spec.APIVersion.Get()), "kind": string(spec.Kind.Get()), "agent": string(spec.Metadata.Get().Agent.Get()),
		"spec": jsonval.Object{
			"code":    jsonval.Object{"repository": body.Code.Get().Repository.Get(), "commit": body.Code.Get().Commit.Get()},
			"runtime": jsonval.Object{"image": body.Runtime.Get().Image.Get(), "region": body.Runtime.Get().Region.Get()},
			"tools":   flattened(body.Tools, true), "mcpServers": flattened(body.MCPServers, true), "policies": flattened(body.Policies, true),
			"prompts": flattened(body.Prompts, false), "model": string(body.Model.Get().Ref.Get()), "retrieval": retrieval,
			"parameters": free(body.Parameters), "featureFlags": free(body.FeatureFlags), "dependencies": sortedDependencies(body.Dependencies.Get()),
		},
	}
}

func sortedDependencies(list shape.List[DependencySpec]) jsonval.Array {
	var pairs [][]string
	for _, item := range list {
		pairs = append(pairs, []string{norm.NFC.String(string(item.Value.Name.Get())), norm.NFC.String(string(item.Value.Version.Get()))})
	}
	sorted := jsonval.Array{}
	for _, pair := range slices.SortedFunc(slices.Values(pairs), slices.Compare) {
		sorted = append(sorted, jsonval.Object{"name": pair[0], "version": pair[1]})
	}
	return sorted
}

// composed has every string in NFC.
func composed(value jsonval.Value) jsonval.Value {
	switch value := value.(type) {
	case string:
		return norm.NFC.String(value)
	case jsonval.Array:
		for i, item := range value {
			value[i] = composed(item)
		}
	case jsonval.Object:
		members := jsonval.Object{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			members[norm.NFC.String(name)] = composed(value[name])
		}
		return members
	}
	return value
}

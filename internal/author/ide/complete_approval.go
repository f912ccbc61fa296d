package ide

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func completeDuration(at typing) []Completion {
	return at.choices([]string{"5m", "15m", "30m", "1h", "4h", "8h", "1d"}, nil)
}

func (g *gateManifest) completeRoute(at typing) []Completion {
	return at.choices(routesInUse([]*workspace.Release{g.release}, nil, func(file *source.File, written source.Span) bool {
		return file.Path == g.file.Path && written.Touches(at.Offset)
	}), nil)
}

// routesInUse are those of the releases' approvals and policies, and of one more policy file, which may be nil.
// They are sorted, and leave out the one that is being typed.
func routesInUse(releases []*workspace.Release, own *policy.Set, isTyped func(file *source.File, written source.Span) bool) []string {
	routes, sets := map[string]bool{}, map[*policy.Set]bool{own: true}
	for _, release := range releases {
		for _, named := range release.PolicyPaths {
			sets[named.Set] = true
		}
		for _, tool := range release.Manifest.Tools {
			if tool.Approval == nil {
				continue
			}
			for _, item := range itemsOf(tool.Approval.Value.Resolve(), "approvers") {
				if item.IsScalar() && !isTyped(item.File(), item.Span()) {
					routes[item.Text] = true
				}
			}
		}
	}
	delete(sets, nil)
	for set := range sets {
		for _, each := range set.Policies {
			if route, has := each.Annotation("approval"); has && !isTyped(each.File, route.Span) {
				routes[route.Text] = true
			}
		}
	}
	delete(routes, "")
	return slices.Sorted(maps.Keys(routes))
}

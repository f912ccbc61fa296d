package infer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// resources drafts the items of `resources`: a pattern for each folder of URIs with several names, and a list of the other URIs.
func (p place) resources(all samples) (rules []*drafted) {
	p.label = "its URI"
	all = all.where(func(s *sample) bool {
		isSafe := !s.isProse && isShort(s.text, 200, 1) && !manifest.HasParentSegment(s.text)
		if !isSafe {
			s.call.object("its URI is not one that a draft may hold")
		}
		return isSafe
	})
	var single []class
	for _, folder := range p.listable(all, folderOfURI, "starts with") {
		uris := folder.by(textOf)
		isPlain := !slices.ContainsFunc(uris, func(c class) bool { return !plainName().MatchString(c.name[len(folder.name):]) })
		hasHost := !strings.HasSuffix(folder.name, "//") || !strings.HasPrefix(folder.name, "http")
		if len(uris) >= variedOperands && isPlain && folder.name != "" && hasHost && len(rules) < maxListed {
			r := &drafted{calls: folder.calls(), evidence: "with several names in this folder"}
			rules = append(rules, r.set("pattern", regexp.QuoteMeta(folder.name)+plainNamePattern))
			continue
		}
		for _, c := range uris {
			if looksSecret(c.name) || strings.Contains(c.name, "?") || len(single) == maxListed {
				c.object("its URI is not one that a draft may hold")
			} else {
				single = append(single, c)
			}
		}
	}
	if single == nil {
		return rules
	}
	r := new(drafted)
	r.explainList(single, "for", "URI")
	for _, c := range single {
		r.calls += c.calls()
	}
	return append(rules, r.set("enum", list(names(single))))
}

const plainNamePattern = `[\w-][\w.-]*`

var plainName = lazy.Regexp(`^` + plainNamePattern + `$`)

func folderOfURI(s *sample) string {
	path, _, _ := strings.Cut(s.text, "?")
	return path[:strings.LastIndexByte(path, '/')+1]
}

package analysis

import (
	"regexp"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

var namesAPath = lazy.Regexp(`(?i)path|file|dir`)

// checkTraversal gives path-traversal.
func (w written) checkTraversal() {
	if w.argument.isURI || manifest.StringTypeOf(w.argument.Rule) == "path" || !strings.Contains(w.text, "/") || strings.Contains(w.text, "://") {
		return
	}
	folder := w.folder()
	if len(folder) < 2 && strings.Contains(w.text, "|") {
		folder = firstOfFolders(outlinesOf(w.text, w.isSearch))
	}
	isRooted := strings.HasPrefix(folder, "/") || strings.HasPrefix(folder, "./") || strings.HasPrefix(folder, "~")
	if len(folder) < 2 || strings.Contains(folder, "://") || !isRooted && !namesAPath().MatchString(w.argument.name) {
		return
	}
	start := `(?i)^` + regexp.QuoteMeta(folder)
	leaving := symptom{}.and(automata.Search(start + `(?s:.*/)?\.\.(?:/|$)`))
	if witness, found := w.witness(leaving, leaving.and(automata.Search(start+`\.\./[a-z]`))); found {
		d := shown(w.warn(diag.PathTraversal, w.whole(), "a `..` segment can follow the folder %s", diag.Quote(folder)), witness)
		w.reportWithType(advised(d, "use `type: path`, and list the folder in `under`"), meantPath(outlinesOf(w.text, w.isSearch)))
	}
}

// folder is the longest that all the pattern's values start with, in any case of letters. It ends in `/`, or is "".
func (w written) folder() (folder string) {
	query := automata.Query{All: []automata.Pattern{w.with()}, Lengths: automata.Lengths{Max: automata.Unbounded}}
	one, _ := query.Find(w.share())
	// In /srv/docs(/.*)? the folder is a value by itself.
	one += "/"
	for end, r := range one {
		if r != '/' {
			continue
		}
		budget := w.share()
		query.None = []automata.Pattern{automata.Search(`(?i)^` + regexp.QuoteMeta(one[:end]) + `(?:/|$)`)}
		if _, hasOther := query.Find(budget); hasOther || budget.IsSpent() {
			break
		}
		folder = one[:end+1]
	}
	return folder
}

// firstOfFolders is for a pattern with a choice of folders, as in (src|test)/.*. It is "" unless every outline has one.
func firstOfFolders(outlines []string) string {
	hasFolder := func(outline string) bool {
		folder, below := splitFolder(outline)
		return folder != "" && below != ""
	}
	if !everyMatches(outlines, hasFolder) {
		return ""
	}
	folder, _ := splitFolder(outlines[0])
	return folder + "/"
}

package infer

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// This file drafts the rules for paths.

const relativeRoot = "."

// location is a path without its empty and `.` segments.
type location struct {
	// root is relativeRoot, "/", a drive such as "C:/", or a placeholder.
	root     string
	segments []string
}

func hasDrive(path string) bool {
	return len(path) >= len("c:/") && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
}

// locate reports whether some rule of type path allows a text.
func locate(path string) (at location, isPath bool) {
	rest := path
	at.root = relativeRoot
	switch {
	case hasDrive(path):
		at.root, rest = strings.ToUpper(path[:1])+":/", strings.ReplaceAll(path[len("c:/"):], `\`, "/")
	case strings.HasPrefix(path, "/"):
		at.root = "/"
	}
	root, err := typed.ParseFolder(at.root)
	if err != nil || (typed.Path{Under: []typed.Folder{root}}).Check(path) != "" {
		return location{}, false
	}
	for segment := range strings.SplitSeq(rest, "/") {
		if segment != "" && segment != "." {
			at.segments = append(at.segments, segment)
		}
	}
	return at, true
}

func (l location) String() string {
	below := strings.Join(l.segments, "/")
	switch {
	case below == "" || strings.HasSuffix(l.root, "/"):
		return l.root + below
	case l.root == relativeRoot && !strings.ContainsAny(below[:1], "~-") && !strings.Contains(l.segments[0], ":"):
		return below
	}
	return l.root + "/" + below
}

func (l location) contains(inner location) bool {
	return l.root == inner.root && len(l.segments) <= len(inner.segments) && slices.Equal(l.segments, inner.segments[:len(l.segments)])
}

func (l location) child(name string) location {
	return location{l.root, append(slices.Clip(l.segments), name)}
}

// pathDraft finds the folders for one rule.
type pathDraft struct {
	place
	locations map[*sample]location
	folders   []class
	// belowFolder has, for each sample that a folder holds, the segments after that.
	belowFolder map[*sample][]string
}

func (p place) path(all samples) *drafted {
	d := pathDraft{place: p, locations: make(map[*sample]location, len(all)), belowFolder: map[*sample][]string{}}
	hasEffect := p.hasSideEffect()
	all = all.where(func(s *sample) bool {
		d.locations[s], _ = locate(s.text)
		if hasEffect && p.protected.holds(d.locations[s]) {
			s.call.object(p.label + namesOwnFile)
			return false
		}
		return true
	})
	d.startAtTaskFolder(all)
	roots := all.by(func(s *sample) string { return d.locations[s].root })
	for _, c := range p.usual(roots, all.calls(), func(root string) string { return "starts at " + shown(root) }) {
		d.descend(location{root: c.name}, c.samples, false)
	}
	if d.folders == nil {
		return nil
	}
	except := d.hiddenFiles(all)
	if hasEffect {
		except = p.protected.addTo(except, names(d.folders))
	}
	d.objectToExcepted(all, except)
	r := ofType("path").set("under", list(names(d.folders)))
	if except != nil {
		r.set("except", list(except))
	}
	r.explainList(d.briefFolders(), "under", "path")
	if slices.Contains(except, hiddenGlob) {
		r.evidence += "; none named a hidden file"
	}
	return r
}

// briefFolders lack the start that all of them share.
func (d *pathDraft) briefFolders() []class {
	sorted := names(d.folders)
	shared := sorted[0][:strings.LastIndexByte(sorted[0], '/')+1]
	for !strings.HasPrefix(sorted[len(sorted)-1], shared) {
		shared = shared[:strings.LastIndexByte(shared[:len(shared)-1], '/')+1]
	}
	brief := slices.Clone(d.folders)
	for i := range brief {
		if shared != "/" {
			brief[i].name = strings.TrimPrefix(brief[i].name, shared)
		}
	}
	return brief
}

// startAtTaskFolder gives a placeholder to the paths that lie in a folder of their task context, if most do.
func (d *pathDraft) startAtTaskFolder(all samples) {
	counts := map[string]int{}
	for _, s := range all {
		for _, folder := range s.call.folders {
			if folder.contains(d.locations[s]) {
				counts[folder.path]++
			}
		}
	}
	if len(counts) == 0 {
		return
	}
	best := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
	for _, s := range all {
		for _, folder := range s.call.folders {
			if at := d.locations[s]; counts[best]*2 > len(all) && folder.path == best && folder.contains(at) {
				d.locations[s] = location{typed.PlaceholderStart + best + "}", at.segments[len(folder.segments):]}
			}
		}
	}
}

const (
	// With fewer calls in a folder, it is chance which of its parts they have named.
	callsToNarrow = 10
	maxSubfolders = 8
	// A folder that isBroad is listed only if it has more parts than this.
	maxPartsOfBroad = 24
)

var (
	// broad matches the folders that hold much more than any one job needs.
	broad        = lazy.Regexp(`(?i)^(?:[a-z]:)?/(?:(?:home|users)(?:/[^/]+)?|root|etc|var|var/lib|usr|opt|srv|mnt|tmp|private|volumes|windows)?$`)
	hasExtension = lazy.Regexp(`[^.]\.[A-Za-z][A-Za-z0-9]{0,7}$`)
)

// descend lists a folder, or else those below it. It goes down for as long as the calls keep to a few parts that will not change.
// isBranch says that the calls go to other folders beside this one, so that it is a part of the agent's place of work and not the way there.
func (d *pathDraft) descend(folder location, all samples, isBranch bool) {
	depth, total := len(folder.segments), all.calls()
	parts := all.by(func(s *sample) string {
		if segments := d.locations[s].segments; len(segments) > depth {
			return segments[depth]
		}
		return "" // the folder itself
	})
	usual, rare := parts, []class(nil)
	if d.seeksOutliers {
		usual, rare, _ = split(parts, total)
	}
	if d.isEnd(folder, usual, total) || d.holdsFiles(folder, parts, isBranch) {
		d.folders = append(d.folders, class{folder.String(), all})
		for _, s := range all {
			d.belowFolder[s] = d.locations[s].segments[depth:]
		}
		return
	}
	for _, c := range rare {
		if c.name == "" && d.subject == nil && len(usual) > 1 && !isBroad(folder) {
			continue // one tool lists the folder in whose parts the others work
		}
		where := folder.child(c.name).String()
		if c.name != "" && !isFolderName(c.name) {
			where = ""
		}
		c.object(d.label + " leads to " + shown(strings.TrimSuffix(where, "/")) + ", unlike the others")
	}
	for _, c := range usual {
		if _, err := typed.ParseFolder(folder.child(c.name).String()); err != nil || !isFolderName(c.name) {
			c.object(d.label + " is in a folder whose name a draft may not hold")
		} else if len(d.folders) >= maxListed {
			c.object(d.label + " is in one of too many different folders")
		} else {
			d.descend(folder.child(c.name), c.samples, isBranch || len(usual) > 1 && !isBroad(folder))
		}
	}
}

func (d *pathDraft) isEnd(folder location, parts []class, total int) bool {
	var files, numbered, all int
	for _, c := range parts {
		if c.name == "" {
			return true
		}
		all += len(c.samples)
		if d.isFile(folder, c) {
			files += len(c.samples)
		}
		if strings.ContainsAny(c.name, "0123456789") {
			numbered++
		}
	}
	switch {
	case isBroad(folder):
		return folder.segments != nil && len(parts) > maxPartsOfBroad || folder.String() == "/tmp" && files*2 > all
	case slices.ContainsFunc(parts, func(c class) bool { return !isFolderName(c.name) }):
		return true
	case len(parts) == 1:
		// One file that is named again and again is all that the tool needs.
		return files > 0 && total < callsToNarrow || total < enoughCalls && strings.HasPrefix(folder.root, typed.PlaceholderStart)
	}
	return files*2 > all || numbered*2 > len(parts) || len(parts) > maxSubfolders || total < callsToNarrow
}

func isBroad(folder location) bool { return broad().MatchString(folder.String()) }

func (d *pathDraft) isFile(folder location, part class) bool {
	return hasExtension().MatchString(part.name) && len(d.locations[part.samples[0]].segments) == len(folder.segments)+1
}

// holdsFiles reports whether the calls name so many of a folder's own files that they will name others.
func (d *pathDraft) holdsFiles(folder location, parts []class, isBranch bool) bool {
	files := 0
	for _, part := range parts {
		if d.isFile(folder, part) {
			files++
		}
	}
	return !isBroad(folder) && (files > 3 || isBranch && files > 0)
}

const hiddenGlob = ".*"

// hiddenFiles gives the globs for the hidden files that no call has named. They hold keys, and settings that run programs.
func (d *pathDraft) hiddenFiles(all samples) (except []string) {
	for _, glob := range []string{hiddenGlob, ".env*", ".git", ".ssh", ".claude", ".cursor", ".vscode"} {
		matching := d.matching(all, glob)
		if d.seeksOutliers && isRare(matching.calls(), all.calls()) && areOutliers(matching.calls(), all.calls()) {
			for _, s := range matching {
				hidden := d.belowFolder[s][slices.IndexFunc(d.belowFolder[s], func(name string) bool { return name[0] == '.' })]
				s.call.object(d.label + " leads to the hidden " + shown(hidden) + ", unlike the others")
			}
		}
		if matching == nil && glob == hiddenGlob {
			return []string{glob}
		}
		if matching == nil {
			except = append(except, glob)
		}
	}
	return except
}

// matching takes a glob for one segment.
func (d *pathDraft) matching(all samples, glob string) samples {
	matches := matcher(glob)
	return all.where(func(s *sample) bool { return slices.ContainsFunc(d.belowFolder[s], matches) })
}

func (d *pathDraft) objectToExcepted(all samples, except []string) {
	for _, glob := range except {
		if glob != hiddenGlob {
			d.matching(all, glob).object(d.label + " has the name of one of the gate's own files, or of the host's configuration")
		}
	}
}

// matcher tests a segment as `except` does.
func matcher(glob string) func(segment string) bool {
	root, _ := typed.ParseFolder("/")
	parsed, _ := typed.ParseGlob(glob, nil)
	rule := typed.Path{Under: []typed.Folder{root}, Except: []typed.Glob{parsed}}
	literal, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(glob, "*")), "*")
	return func(segment string) bool {
		return strings.Contains(strings.ToLower(segment), literal) && rule.Check("/"+segment+"/x") != ""
	}
}

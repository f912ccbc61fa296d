package infer

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// This file keeps an agent from rewriting its own rules.

// protected are the files and folders that no side effect may name.
type protected []protectedFile

type protectedFile struct {
	// glob is for its name.
	glob    string
	matches func(segment string) bool
	// places are the spellings of its path. They are nil for a file that may be anywhere.
	places []location
}

const namesOwnFile = " names one of the gate's own files, or the host's configuration"

// hostConfigurations are the names under which hosts keep their servers.
var hostConfigurations = []string{"*mcp*.json", "claude_desktop_config.json", ".claude.json"}

var (
	listsServers = lazy.Regexp(`"(?:mcpServers|servers)"\s*:`)
	notPlain     = lazy.Regexp(`[^A-Za-z0-9._-]+`)
)

func findProtected(o Options) (all protected) {
	for _, glob := range hostConfigurations {
		all = append(all, protectedFile{glob: glob, matches: matcher(glob)})
	}
	paths := []string{o.Path, workspace.LockBeside(o.Files, o.Path)}
	if o.Old != nil {
		paths = append(paths, o.Old.Manifest.Report.File.Path)
		for _, report := range o.Old.Reports {
			paths = append(paths, report.File.Path)
		}
	}
	paths = slices.Concat(paths, neighbours(o.Files, filepath.Dir(o.Path)), o.Configurations)
	for _, path := range paths {
		all = all.with(o.Files, path, "")
	}
	all = all.with(o.Files, filepath.Dir(capture.FolderBeside(o.Path)), "")
	for i, folder := range []string{o.Captures, o.Home} {
		at, _ := locate(absolute(o.Files, folder))
		draft, _ := locate(absolute(o.Files, o.Path))
		switch {
		case folder == "" || all.holds(at):
		case !at.contains(draft):
			all = all.with(o.Files, folder, "")
		default: // the folder is the project itself
			for _, glob := range [][]string{{"*" + capture.Extension, ".returned"}, {"*.key", "*.pub", "gate.db*"}}[i] {
				all = all.with(o.Files, filepath.Join(folder, "file"), glob)
			}
		}
	}
	return all
}

// neighbours are the task context, the tests and the hosts' configurations in a folder.
func neighbours(in files.FS, folder string) (paths []string) {
	entries, _ := in.ReadDir(folder) // a folder that is not there has none
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if strings.Contains(entry.Name(), "cloakpipe.tests.") {
			paths = append(paths, path)
		}
		if _, err := files.StatRegular(in, path); err != nil || !strings.HasPrefix(filepath.Ext(path), ".json") {
			continue
		}
		if file, err := files.Read(in, path); err == nil && (entry.Name() == "task-context.json" || listsServers().MatchString(file.Text)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// absolute also takes a file that is not there yet.
func absolute(in files.FS, path string) string {
	if files.IsMissing(in, path) && filepath.Dir(path) != path {
		return filepath.Join(absolute(in, filepath.Dir(path)), filepath.Base(path))
	}
	return in.Canonical(path)
}

func (all protected) with(in files.FS, path, glob string) protected {
	for _, spelling := range []string{path, absolute(in, path)} {
		file := protectedFile{glob: glob}
		if glob == "" {
			file.glob = notPlain().ReplaceAllString(filepath.Base(spelling), "*")
		}
		for _, place := range []string{spelling, filepath.Join(absolute(in, filepath.Dir(spelling)), filepath.Base(spelling))} {
			if at, isPath := locate(place); isPath && at.root != relativeRoot {
				file.places = append(file.places, at)
			}
		}
		if strings.Trim(file.glob, ".*") != "" {
			file.matches = matcher(file.glob)
			all = append(all, file)
		}
	}
	return all
}

// holds reports whether a path is protected. Only the server knows where a relative one starts, so there the name decides.
func (all protected) holds(path location) bool {
	return slices.ContainsFunc(all, func(file protectedFile) bool {
		if file.places == nil || path.root == relativeRoot {
			return slices.ContainsFunc(path.segments, file.matches)
		}
		return slices.ContainsFunc(file.places, func(place location) bool { return place.contains(path) })
	})
}

// addTo adds the globs of the files that some folders may hold, unless a glob matches them already.
func (all protected) addTo(except, folders []string) []string {
	for _, file := range all {
		mayHold := func(folder string) bool {
			at, _ := locate(folder)
			return file.places == nil || at.root == relativeRoot || slices.ContainsFunc(file.places, at.contains)
		}
		if slices.ContainsFunc(folders, mayHold) && !slices.ContainsFunc(except, func(glob string) bool { return glob == file.glob || matcher(glob)(file.glob) }) {
			except = append(except, file.glob)
		}
	}
	return except
}

// inCommand finds a word of a command that has a protected name as a segment, also with the dots after it that Windows drops.
func (all protected) inCommand() *regexp.Regexp {
	var names []string
	for _, glob := range all.addTo(nil, []string{"."}) {
		names = append(names, strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, `[^ /]*`))
	}
	return regexp.MustCompile(`(?i)[ /=:,@](?:` + strings.Join(names, "|") + `)\.*(?:[ /:,]|$)`)
}

package ide

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// changesToTake are the ways to make the keywords of a rule take a value, the narrowest first. Each has the least change to every keyword
// that refuses it. There is none for a pattern or a binding, where no such change is plain.
func changesToTake(r *rule.Rule, value jsonval.Value, env rule.Environment) (ways [][]ruleChange) {
	if r.Written == nil || r.Type != rule.Any && !r.CanBe(rule.TypeOf(value)) {
		return nil
	}
	text, _ := value.(string)
	var changes []ruleChange
	var folders []string
	if number, is := value.(jsonval.Number); is && r.Type == rule.Integer && !number.IsWhole() {
		changes = append(changes, setting(r.Written, "type", string(rule.Number)))
	}
	for _, constraint := range r.Constraints {
		if constraint.Check(value, env).Reason == "" {
			continue
		}
		switch c := constraint.(type) {
		case manifest.Listed:
			if c.Const != nil {
				changes = append(changes, constToEnum(r.Written, value))
			} else {
				changes = append(changes, adding(r.Written, "enum", value))
			}
		case manifest.Range:
			if number, _ := value.(jsonval.Number); c.Min != nil && c.Min.Exceeds(number) {
				changes = append(changes, setting(r.Written, "min", value))
			} else {
				changes = append(changes, setting(r.Written, "max", value))
			}
		case manifest.Length:
			changes = append(changes, lengthToTake(r.Written, c, value))
		case manifest.Email:
			_, domain, _ := strings.Cut(text, "@")
			changes = append(changes, adding(r.Written, "domains", strings.ToLower(domain)))
		case manifest.Command:
			changes = append(changes, adding(r.Written, "commands", text))
		case manifest.URL:
			changes = append(changes, urlToTake(r.Written, c.URL, text)...)
		case manifest.Path:
			folders = foldersToTake(c.Path, text, env.Task)
		default:
			return nil
		}
	}
	for _, folder := range folders {
		ways = append(ways, append(slices.Clip(changes), addingFolder(r.Written, folder)))
	}
	if folders == nil && changes != nil {
		ways = append(ways, changes)
	}
	return ways
}

func lengthToTake(written *syntax.Node, bounds manifest.Length, value jsonval.Value) ruleChange {
	text, _ := value.(string)
	items, _ := value.(jsonval.Array)
	key, length := "max_len", utf8.RuneCountInString(text)+len(items)
	if bounds.Min != nil && length < *bounds.Min {
		key = "min_len"
	}
	return setting(written, key, jsonval.FromFloat(float64(length)))
}

func addingFolder(written *syntax.Node, folder string) ruleChange {
	change := adding(written, "under", folder)
	change.says += ", with all that is below it"
	return change
}

// foldersToTake are the path itself and its folder, but never a root or the whole working folder. A path that `except` names gets none,
// since a listed folder is exempt from that.
func foldersToTake(p typed.Path, text string, task jsonval.Object) (folders []string) {
	filled, _ := p.In(task)
	if filled.Check(text) != typed.NotUnder {
		return nil
	}
	for folder, depth := path.Clean(text), 0; ; folder, depth = path.Dir(folder), depth+1 {
		parsed, err := typed.ParseFolder(folder)
		if err != nil || parsed.TaskPath != nil {
			break
		}
		if why := (typed.Path{Under: []typed.Folder{parsed}, Except: p.Except}).Check(text); why != "" && why != typed.NotUnder {
			return nil
		}
		if folder == path.Dir(folder) {
			break
		}
		if depth < 2 && !strings.HasSuffix(folder, ":") {
			folders = append(folders, folder)
		}
	}
	return folders
}

func urlToTake(written *syntax.Node, u typed.URL, text string) (changes []ruleChange) {
	scheme, rest, _ := strings.Cut(text, "://")
	rest = rest[:strings.IndexAny(rest+"?", "?#")]
	host, below, _ := strings.Cut(rest, "/")
	parsed, err := typed.ParseScheme(scheme)
	if err != nil {
		return nil
	}
	if !slices.Contains(u.Schemes, parsed) {
		changes = append(changes, adding(written, "schemes", parsed.String(), u.Schemes[0].String()))
	}
	if (typed.URL{Schemes: []typed.Scheme{parsed}, Hosts: u.Hosts}).Check(scheme+"://"+host) != "" {
		changes = append(changes, adding(written, "hosts", strings.ToLower(host)))
	}
	if own, err := typed.ParseHost(host); err == nil && u.Under != nil && below != "" {
		if (typed.URL{Schemes: []typed.Scheme{parsed}, Hosts: []typed.Host{own}, Under: u.Under}).Check(text) != "" {
			changes = append(changes, addingFolder(written, "/"+below))
		}
	}
	return changes
}

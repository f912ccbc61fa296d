package disk

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// linkedFolder has the folders in and out, with links between them.
func linkedFolder(t *testing.T) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	err = errors.Join(err, os.MkdirAll(root+"/in/sub", 0o700), os.Mkdir(root+"/out", 0o700), os.WriteFile(root+"/in/file", nil, 0o600))
	for link, target := range map[string]string{
		"alias": "in", "in/inner": "sub", "in/up": "..", "in/away": root + "/out", "in/chain": "away", "in/dangling": "../out/new/file",
		"in/later": "sub/new", "in/around": "new/../away", "in/after": "away/../out", "in/loop": "loop", "in/settings": ".env", "out/back": "../in/file",
		"in/K": "../out",
	} {
		err = errors.Join(err, os.Symlink(target, root+"/"+link))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestFollowLinks(t *testing.T) {
	root := linkedFolder(t)
	for path, want := range map[string]string{
		"/alias//./inner/": "/in/sub", "/in/chain/a/b": "/out/a/b", "/in/dangling": "/out/new/file", "/in/around": "/out", "/in/after": "/out",
		"/in/file/a": "/in/file/a", "/in/up/in/é": "/in/é", "/in/new" + strings.Repeat("/a", 100_000): "/in/new" + strings.Repeat("/a", 100_000),
	} {
		if got, err := FollowLinks()(root + path); got != root+want || err != nil {
			t.Errorf("%.50s leads to %.99s, %v", path, got, err)
		}
	}
	for _, path := range []string{"/in/loop", "/in/loop/a", "/in/" + strings.Repeat("a", 5000)} {
		if got, err := FollowLinks()(root + path); err == nil {
			t.Errorf("%.50s leads to %.99s", path, got)
		}
	}
}

func TestRulesJudgeWhereAPathLeads(t *testing.T) {
	root := linkedFolder(t)
	const path = "{ type: path, under: ['{task.home}'], except: [.env] }"
	decider := decision.New(toolgen.Manifest("", "args:",
		"  plain: "+path, "  list: { items: "+path+" }", "  object: { properties: { p: "+path+" } }",
		"  map: { additional_properties: "+path+" }", "  union: { any_of: [{ type: integer }, "+path+"] }"), nil)
	for name, passes := range map[string]bool{
		"": true, "file": true, "new/a": true, "inner/a": true, "later": true, "up/in/file": true,
		"up": false, "away/a": false, "chain": false, "dangling": false, "loop": false, "settings": false, "away/back": false, "\u212a/a": false,
	} {
		// The folder is itself a link.
		value := root + "/alias/" + name
		for argument, holder := range map[string]jsonval.Value{
			"plain": value, "union": value, "list": jsonval.Array{value}, "object": jsonval.Object{"p": value}, "map": jsonval.Object{"k": value},
		} {
			call := decision.Call{Tool: "t", Arguments: jsonval.Object{argument: holder}, Task: jsonval.Object{"home": root + "/alias"}}
			if checked, refused := decider.Check(call); checked == nil {
				t.Errorf("%s in %s is refused as it is written: %v", name, argument, refused.Grounds)
			}
			call.FollowLinks = FollowLinks
			if checked, refused := decider.Check(call); (checked != nil) != passes {
				t.Errorf("%s in %s: %v", name, argument, refused.Grounds)
			}
		}
	}
}

func TestAFolderIsListedOnceForACall(t *testing.T) {
	root := linkedFolder(t)
	resolve := FollowLinks()
	_, err := resolve(root + "/in/\u00e8")
	if err := errors.Join(err, os.Mkdir(root+"/in/e\u0301", 0o700)); err != nil {
		t.Fatal(err)
	}
	if got, err := resolve(root + "/in/\u00e9"); got != root+"/in/\u00e9" || err != nil {
		t.Errorf("the same call listed the folder again: %+q, %v", got, err)
	}
	got, err := FollowLinks()(root + "/in/\u00e9")
	if _, missing := os.Stat(got); err != nil || missing != nil {
		t.Errorf("the next call did not find the new name: %v, %v", err, missing)
	}
}

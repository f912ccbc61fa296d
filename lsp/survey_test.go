package lsp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	sound    = "release: r\nversion: v\n"
	unsound  = sound + "x: 1\n"
	strayKey = "[{unknown-key cloakpipe 2:0-2:1}]"
)

func (e *editor) remove(name string) {
	if err := os.RemoveAll(filepath.Join(e.folder, name)); err != nil {
		e.Fatal(err)
	}
}

func TestChangesOnDiskAreNoticedWithoutTheClient(t *testing.T) {
	t.Parallel()
	const namesOutside = sound + "policy: ../outside/rules.txt\n"
	e := start(t, `{}`, map[string]string{
		"mended.cloakpipe.yaml": unsound, "gone/" + manifestName: unsound, "marked.yaml": unsound, "../outside/rules.txt": goodPolicy,
		"vendor/" + manifestName: unsound, "locked/" + manifestName: sound, manifestName: namesOutside,
		"module/.git": "gitdir: elsewhere\n", "module/" + manifestName: unsound, "user.cloakpipe.yaml": sound + "policy: module/p\n",
	})
	e.open(manifestName, namesOutside)
	e.pushed("mended.cloakpipe.yaml", "v0 "+strayKey)
	e.pushed("gone/"+manifestName, "v0 "+strayKey)

	e.write("mended.cloakpipe.yaml", sound)
	e.write("module/p", goodPolicy)
	e.remove("gone")
	e.write("new/deep/"+manifestName, unsound)
	e.write("marked.yaml", unsound+"# cloakpipe: manifest\n")
	e.write("locked/cloakpipe.tools.lock", "{,}")
	e.remove("../outside/rules.txt")
	e.pushed("mended.cloakpipe.yaml", "v0 []")
	e.pushed("user.cloakpipe.yaml", "v0 []")
	e.pushed("gone/"+manifestName, "v0 []")
	e.pushed("new/deep/"+manifestName, "v0 "+strayKey)
	e.pushed("marked.yaml", "v0 "+strayKey)
	e.pushed("locked/"+manifestName, "v0 [{lock-unreadable cloakpipe 0:0-0:10}]")
	e.pushed(manifestName, "v1 [{policy-unreadable cloakpipe 2:8-2:28}]")
	if said := fmt.Sprint(e.unread); strings.Contains(said, "vendor") || strings.Contains(said, "module/"+manifestName) {
		t.Error(said)
	}
}

func TestAClosedFileKeepsItsSavedDiagnostics(t *testing.T) {
	e := start(t, `{}`, map[string]string{manifestName: unsound})
	e.open(manifestName, sound)
	e.pushed(manifestName, "v1 []")
	e.unread = nil
	e.notify("textDocument/didClose", e.document(manifestName))
	e.pushed(manifestName, "v0 "+strayKey)
}

func TestAPolicyOfAnyNameIsWatchedAndChecked(t *testing.T) {
	const broken = "[{policy-syntax cloakpipe 0:0-0:6}]"
	e := start(t, `{"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}`,
		map[string]string{manifestName: sound + "policy: rules.txt\n", "rules.txt": "permit"})
	if asked := e.await(func(m message) bool { return m.Method == "client/registerCapability" }).String(); !strings.Contains(asked, `[{"globPattern":"**/*"}]`) {
		t.Error(asked)
	}
	e.pushed("rules.txt", "v0 "+broken)
	e.write("rules.txt", goodPolicy)
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri("rules.txt"), "type": 2}}})
	e.pushed("rules.txt", "v0 []")
	e.open("rules.txt", "permit")
	e.pushed("rules.txt", "v1 "+broken)
}

func TestBinaryAndHugeFilesHideNoOther(t *testing.T) {
	e := start(t, `{}`, map[string]string{
		"binary.cloakpipe.yaml": strings.Repeat("\x00\xff\x1b", 999), "huge.cloakpipe.yaml": strings.Repeat("#", source.MaxSize+1),
		"deep.cloakpipe.json": strings.Repeat("[", 100_000), "folder.cloakpipe.yaml/a": "", "z.cloakpipe.yaml": unsound,
	})
	e.pushed("z.cloakpipe.yaml", "v0 "+strayKey)
	said := fmt.Sprint(e.unread)
	for _, name := range []string{"binary", "huge", "deep"} {
		if !strings.Contains(said, name+".cloakpipe") {
			t.Errorf("nothing is said of %s", name)
		}
	}
}

func TestAClientThatPullsGetsTheWholeWorkspace(t *testing.T) {
	e := start(t, `{"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": true}}}`,
		map[string]string{manifestName: withPolicy, "p.cedar": "permit", "other.cloakpipe.yaml": unsound, "sound.cloakpipe.yaml": sound})
	e.open(manifestName, withPolicy+"x: 1\n")
	previous := []object{}
	pull := func(want string) {
		t.Helper()
		var report struct {
			Items []struct {
				URI, Kind, ResultID string
				Items               []wireDiagnostic
			}
		}
		if err := json.Unmarshal(e.call("workspace/diagnostic", object{"previousResultIds": previous}).Result, &report); err != nil {
			t.Fatal(err)
		}
		got := ""
		previous = previous[:0]
		for _, item := range report.Items {
			got += fmt.Sprintf("%s %s %d; ", strings.TrimPrefix(item.URI, e.uri("")), item.Kind, len(item.Items))
			if item.ResultID != "" {
				previous = append(previous, object{"uri": item.URI, "value": item.ResultID})
			}
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	pull("/other.cloakpipe.yaml full 1; /p.cedar full 1; ")
	e.remove("other.cloakpipe.yaml")
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri("other.cloakpipe.yaml"), "type": 3}}})
	e.await(func(m message) bool { return m.Method == "workspace/diagnostic/refresh" })
	pull("/other.cloakpipe.yaml full 0; /p.cedar unchanged 0; ")
	pull("/p.cedar unchanged 0; ")
	if said := fmt.Sprint(e.unread); strings.Contains(said, "publishDiagnostics") {
		t.Errorf("pushed too: %s", said)
	}
}

func TestMovingAFolderUpdatesThePathsIntoIt(t *testing.T) {
	e := start(t, `{}`, map[string]string{manifestName: sound + "policy: old/p.cedar\n", "old/p.cedar": goodPolicy})
	move := func(from string) object {
		return object{"files": []object{{"oldUri": e.uri(from), "newUri": e.uri("new")}}}
	}
	e.answers("workspace/willRenameFiles", move("old"), `"/`+manifestName+`":[`, `"newText":"new/p.cedar"`)
	e.answers("workspace/willRenameFiles", move("other"), "null")
}

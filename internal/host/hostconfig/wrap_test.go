package hostconfig

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

var (
	enforcing = Gate{Program: `C:\bin\cloakpipe.exe`, Manifest: "/m.yaml", Flags: []string{"--task-from-host"}}
	learning  = Gate{Program: enforcing.Program, Manifest: enforcing.Manifest, Flags: enforcing.Flags, Captures: "/seen"}
)

type fataler interface{ Fatalf(string, ...any) }

func parse(t fataler, saved string) *Config {
	config, err := Parse(source.New("/p/mcp.json", saved))
	if err != nil {
		t.Fatalf("%v in\n%s", err, saved)
	}
	return config
}

func edited(t fataler, saved string, edit func(*Server) error) string {
	config := parse(t, saved)
	for _, server := range config.Servers {
		if err := edit(server); err != nil {
			t.Fatalf("%s: %v in\n%s", server.Name, err, saved)
		}
	}
	return config.Saved()
}

func wrapped(t fataler, saved string, gate Gate) string {
	return edited(t, saved, func(s *Server) error { return s.Wrap(gate) })
}

// generator writes configurations with any layout.
type generator struct{ *rapid.T }

func (g generator) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(g.T, "") }

func (g generator) gap() string {
	return g.pick("", "", " ", " ", "  ", "\n  ", "\r\n\t", " // a, \"b\"\n ", "/* } */", "\n /* c\n d */ ")
}

func (g generator) list(opening string, items []string, closing string) string {
	text := opening
	for i, item := range items {
		text += g.gap() + item + g.gap()
		if i < len(items)-1 || g.pick("", ",") != "" {
			text += ","
		}
	}
	return text + g.gap() + closing
}

func (g generator) member(name, value string) string {
	return `"` + name + `"` + g.gap() + ":" + g.gap() + value
}

func (g generator) object(required []string, optional ...string) string {
	for _, member := range optional {
		if rapid.Bool().Draw(g.T, "") {
			required = append(required, member)
		}
	}
	return g.list("{", rapid.Permutation(required).Draw(g.T, ""), "}")
}

func (g generator) word() string {
	return g.pick(`"npx"`, `"--"`, `"gate"`, `"--wrapped"`, `"--mode"`, `"C:\\a b\\x.exe"`, `"\u00e9é\/"`, `"${env:A}"`, `"<&>"`)
}

func (g generator) entry() string {
	env := g.member("env", g.object(nil, g.member("A", g.word()), g.member("B", "null")))
	other := g.member("timeout", "1.50")
	if rapid.Bool().Draw(g.T, "") {
		headers := g.member("headers", g.object(nil, g.member("Authorization", `"Bearer SECRET"`), g.member("X-Key", `"SECRET"`)))
		return g.object([]string{g.member("url", `"https:\/\/example.test/SECRET"`)}, g.pick(env, headers), g.member("type", g.pick(`"http"`, `"streamable-http"`)), other)
	}
	args := []string{g.word(), g.word(), g.pick(`""`, `"-y"`)}[:rapid.IntRange(0, 3).Draw(g.T, "")]
	if len(args) > 0 && args[0] == `"gate"` {
		args[0] = `"serve"` // or it might be a wrapped entry
	}
	return g.object([]string{g.member("command", g.word())}, g.member("args", g.list("[", args, "]")), env, g.member("type", `"stdio"`), other)
}

func (g generator) config() string {
	servers := g.object([]string{g.member("a", g.entry())}, g.member(`b \"c\"`, g.entry()))
	text := g.gap() + g.object([]string{g.member(g.pick("mcpServers", "servers"), servers)}, g.member("inputs", "[]")) + g.pick("", "\n", " // end")
	if g.pick("", "", "", "UTF-16") != "" {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	return g.pick("", "\uFEFF") + text
}

func TestUnwrapGivesBackEveryByte(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		original := generator{t}.config()
		enforced, learnt := wrapped(t, original, enforcing), wrapped(t, original, learning)
		for _, saved := range []string{enforced, learnt} {
			if back := edited(t, saved, (*Server).Unwrap); back != original {
				t.Fatalf("%s\nbecame\n%s\nand then\n%s", original, saved, back)
			}
			if wrapped(t, saved, enforcing) != enforced || wrapped(t, saved, learning) != learnt {
				t.Fatalf("wrapping again changes more than the mode of\n%s", saved)
			}
			for _, server := range parse(t, saved).Servers {
				if words := strings.Join(wordsOf(lookup(server.entry, "args")), " "); !server.IsWrapped() || strings.Contains(words, "SECRET") {
					t.Fatalf("%s has the arguments %s", server.Name, words)
				}
			}
		}
	})
}

// sorted is a file as a host saves it that has read it into a map.
func sorted(t fataler, saved string) string {
	standard, _ := hujson.Standardize([]byte(source.New("", saved).Text + "\n"))
	var value any
	if err := json.Unmarshal(standard, &value); err != nil {
		t.Fatalf("%v", err)
	}
	text, _ := json.MarshalIndent(value, "", "\t")
	return string(text)
}

func TestUnwrapWorksAfterAHostHasSavedTheFile(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		original := generator{t}.config()
		resaved := sorted(t, wrapped(t, original, learning))
		if back := edited(t, resaved, (*Server).Unwrap); sorted(t, back) != sorted(t, original) {
			t.Fatalf("%s\nbecame\n%s", original, back)
		}
	})
}

func only(entry string) string { return `{"mcpServers": {"s": ` + entry + `}}` }

func TestWrappedEntries(t *testing.T) {
	const start = `"C:\\bin\\cloakpipe.exe", "args": ["gate", "--manifest", "/m.yaml", "--server-name", "s", "--task-from-host", `
	for entry, want := range map[string]string{
		`{"command": "npx", "args": ["-y", "${A}"]}`: `{"command": ` + start + `"--wrapped", "command,args", "--", "npx", "-y", "${A}"]}`,
		`{"type": "http", "url": "https://a.test/k", "headers": { "X-Key": "${input:k}" }}`: `{"type": "stdio", "command": ` + start +
			`"--upstream-url", "env:CLOAKPIPE_UPSTREAM_URL", "--upstream-header", "X-Key: env:CLOAKPIPE_UPSTREAM_HEADER_1", "--wrapped", "url,headers,type=http"], ` +
			`"env": { "CLOAKPIPE_UPSTREAM_URL": "https://a.test/k", "CLOAKPIPE_UPSTREAM_HEADER_1": "${input:k}" }}`,
	} {
		if got := wrapped(t, only(entry), enforcing); got != only(want) {
			t.Errorf("%s became %s", entry, got)
		}
	}
}

func TestUnwrapKeepsLaterEdits(t *testing.T) {
	const local, remote = `{"command": "x", "env": {}}`, `{"url": "http://a.test", "headers": { "K": "old" }}`
	for _, c := range []struct{ entry, from, to, want string }{
		{local, `"x"]`, `"y", "-v"]`, `{"command": "y", "args": ["-v"], "env": {}}`},
		{local, `"--wrapped"`, `"--events-log", "e", "--wrapped"`, local},
		{local, ` "args"`, " /* mine */ \"args\"", `{"command": "x", /* mine */  "env": {}}`},
		{remote, `"old"`, `"new"`, `{"url": "http://a.test", "headers": { "K": "new" }}`},
		{remote, `"old"`, `"old", "HTTPS_PROXY": "p"`, `{"url": "http://a.test", "headers": { "K": "old" }, "env": { "HTTPS_PROXY": "p" }}`},
	} {
		changed := strings.Replace(wrapped(t, only(c.entry), enforcing), c.from, c.to, 1)
		if got := edited(t, changed, (*Server).Unwrap); got != only(c.want) {
			t.Errorf("%s became %s", changed, got)
		}
	}
	for entry, cut := range map[string]string{local: `, "x"`, remote: `, "CLOAKPIPE_UPSTREAM_HEADER_1": "old"`} {
		changed := strings.Replace(wrapped(t, only(entry), enforcing), cut, "", 1)
		if config := parse(t, changed); config.Servers[0].Unwrap() == nil || config.Saved() != changed {
			t.Errorf("%s became %s", changed, config.Saved())
		}
	}
}

func TestEnforcingRemovesShadowModeHoweverItIsWritten(t *testing.T) {
	enforced := wrapped(t, only(`{"command": "x", "args": ["--mode", "shadow"]}`), enforcing)
	changed := strings.Replace(enforced, `"--wrapped"`, `"--mode=shadow", "--mode", "shadow", "--wrapped"`, 1)
	if got := wrapped(t, changed, enforcing); got != enforced {
		t.Error(got)
	}
}

func TestWhatCannotBeWrappedIsLeft(t *testing.T) {
	for saved, want := range map[string]string{
		only(`"npx"`):                                        "not an object",
		only(`{}`):                                           "neither",
		only(`{"command": ["a"]}`):                           "`command` is not a string",
		only(`{"command": "a", "args": [1]}`):                "not a string",
		only(`{"command": "a", "command": "b"}`):             "twice",
		only(`{"command": "a", "url": "b"}`):                 "both",
		only(`{"command": "a", "sandboxEnabled": true}`):     "sandbox",
		only(`{"url": "a", "type": "sse"}`):                  `"sse"`,
		only(`{"url": "a", "oauth": {}}`):                    "signs in",
		only(`{"url": "a", "env": {}, "headers": {}}`):       "remove `env`",
		only(`{"\u0075rl": "a"}`):                            "escapes",
		only(`{"command": "a"}, "s": {"command": "b"}`):      "two entries",
		`{"servers": {"--mode": {"command": "a"}}}`:          "rename it",
		`{"projects": {"/p": ` + only(`{"url": "a"}`) + `}}`: "project",
	} {
		config := parse(t, saved)
		for _, server := range config.Servers {
			if err := server.Wrap(enforcing); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", saved, err)
			}
		}
		if config.Servers == nil || config.Saved() != saved {
			t.Errorf("%s became %s", saved, config.Saved())
		}
	}
}

func TestAFileThatCannotBeKeptIsRefused(t *testing.T) {
	for saved, want := range map[string]string{
		only(`{"command": "C:\SECRET"}`): `line 1, column 34: this is not JSON`,
		"{\r\"servers\": {}}":            "lone carriage return",
		only("\"\xe9\""):                 "not UTF-8",
		strings.Repeat("[", 1<<20):       "opening brackets",
		`[]`:                             "neither",
		``:                               "empty",
	} {
		if _, err := Parse(source.New("/p/mcp.json", saved)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.40s: %v", saved, err)
		}
	}
}

func FuzzHostConfig(f *testing.F) {
	f.Add(only(`{"command": "${A:-b}", "args": ["${workspaceFolder}", /* c */ "${input:k}",], "env": {"K": "${env:V}"}, "cwd": "d"}`))
	f.Add(`{"servers": {"s": {"type": "http", "url": "https://a.test", "headers": {"K": "v"}}}} // end`)
	f.Fuzz(func(t *testing.T, saved string) {
		config, err := Parse(source.New("/p/mcp.json", saved))
		if err != nil || slices.ContainsFunc(config.Servers, (*Server).IsWrapped) {
			return
		}
		for _, server := range config.Servers {
			_ = server.Wrap(enforcing) // one that cannot be wrapped must be left as it is
		}
		back := parse(t, config.Saved())
		for _, server := range back.Servers {
			if server.IsWrapped() {
				_ = server.Unwrap() // a failure shows below
			}
		}
		if back.Saved() != saved {
			t.Fatalf("%s\nbecame\n%s", config.Saved(), back.Saved())
		}
	})
}

package explain

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func TestEveryCodeHasExamplesThatRun(t *testing.T) {
	binary := programs.Build(t, "./cmd/cloakpipe")
	for _, info := range diag.AllCodes() {
		t.Run(string(info.Code), func(t *testing.T) {
			lesson, has := Of(info.Code)
			if !has {
				t.Fatal("it has no lesson")
			}
			if printed := run(t, binary, lesson.Wrong); !strings.Contains(printed, "["+string(info.Code)+"]") {
				t.Errorf("the wrong example prints\n%s", printed)
			}
			if printed := run(t, binary, lesson.Right); strings.Contains(printed, "]: ") || strings.Contains(printed, "cloakpipe: ") {
				t.Errorf("the right example prints\n%s", printed)
			}
		})
	}
}

const signed = `cd examples/license-check; printf 1 > a.wasm; cloakpipe release keygen --out k >/dev/null; cloakpipe plugin sign . --key k >/dev/null 2>&1
IDENTITY=$(grep -o 'did:key:[0-9a-f]*' manifest.toml)
`

var shells = map[string]string{
	"a shell, beside examples/legacy":                                "cd examples/legacy\n",
	"a shell, beside a package that was rebuilt after it was signed": signed + "printf 2 > a.wasm\n",
	"a shell, beside a package that a revoked publisher has signed":  signed + "cloakpipe plugin trust revoke $IDENTITY\n",
}

// run puts the rest of the files around the excerpts, and gives what checking them prints.
func run(t *testing.T, binary string, excerpts []Excerpt) string {
	folder, script := t.TempDir(), "rm -r examples; cloakpipe check"
	if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(filepath.Join(programs.Root(), "examples"))); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"a tool": "{}"}
	for _, excerpt := range excerpts {
		files[excerpt.Name] = excerpt.Text
		if setUp, is := shells[excerpt.Name]; is {
			script = setUp + excerpt.Text
		}
	}
	manifest := "release: support-agent\nversion: v\ntools:\n  refund:\n    " + strings.ReplaceAll(files["a tool"], "\n", "\n    ") + "\n"
	if files["policy.cedar"] != "" {
		manifest += "policy: policy.cedar\n"
	}
	files["cloakpipe.manifest.yaml"] = cmp.Or(files["the manifest"], manifest)
	if files["the server's tools/list"] != "" {
		files["tools.json"], script = files["the server's tools/list"], "cloakpipe tools pin --from tools.json; "+script
	}
	if files["manifest.toml"] != "" {
		files["manifest.toml"] = withOtherKeys(t, files["manifest.toml"])
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, filepath.Base(name)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shell := exec.Command("sh", "-c", script)
	shell.Dir, shell.Env = folder, append(os.Environ(), "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	printed, _ := shell.CombinedOutput()
	return string(printed)
}

func withOtherKeys(t *testing.T, excerpt string) string {
	example, err := os.ReadFile(filepath.Join(programs.Root(), "examples", "license-check", "manifest.toml"))
	if err != nil {
		t.Fatal(err)
	}
	top, tables, _ := strings.Cut(string(example), "\n\n")
	for line := range strings.Lines(top + "\n") {
		if !regexp.MustCompile(`(?m)^\[?` + strings.Fields(line)[0] + `\b`).MatchString(excerpt) {
			excerpt = line + excerpt
		}
	}
	for _, key := range plugin.Format.Root.Key("capabilities").Type.Keys {
		if !strings.Contains(excerpt, key.Name) {
			excerpt = strings.Replace(excerpt, "[capabilities]\n", "[capabilities]\n"+key.Name+" = "+key.Example+"\n", 1)
		}
	}
	return excerpt + tables
}

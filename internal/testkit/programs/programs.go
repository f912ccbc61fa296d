// Package programs finds and builds the real programs that tests drive.
package programs

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// testDir is where `go test` started the process, before any test moved elsewhere.
var testDir, _ = os.Getwd()

// A GOGC that is set to speed up the tests must not reach the programs under test, which choose their own.
func init() { os.Unsetenv("GOGC") }

// Root is the repository's folder.
func Root() string {
	for dir := testDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("the tests run outside the repository, in " + testDir)
}

// Find is a program that `make tools` has fetched, or else one on the PATH.
// Without it the test fails in CI, and elsewhere is skipped by name.
func Find(t testing.TB, name string) string {
	t.Helper()
	fetched, _ := filepath.Glob(filepath.Join(Root(), ".tools", "*", "bin", name))
	for _, candidate := range append(fetched, name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	missing(t, name)
	return ""
}

// Node is Find for a Node.js that has at least some major version.
func Node(t testing.TB, least int) string {
	t.Helper()
	node, major := Find(t, "node"), 0
	version, _ := exec.Command(node, "--version").Output()
	if _, err := fmt.Sscanf(string(version), "v%d", &major); err != nil || major < least {
		missing(t, fmt.Sprint("Node.js ", least))
	}
	return node
}

// Packages returns a folder of the repository whose npm packages `make tools` has fetched.
// Without them the test fails or is skipped, as with Find.
func Packages(t testing.TB, folder string) string {
	t.Helper()
	path := filepath.Join(Root(), folder)
	if _, err := os.Stat(filepath.Join(path, "node_modules")); err != nil {
		missing(t, folder+"/node_modules")
	}
	return path
}

func missing(t testing.TB, name string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", name)
	}
	notice := fmt.Sprintf("SKIPPED %s: it needs %s, which is not installed\n", t.Name(), name)
	// `go test` hides what a passing package prints, so `make test` prints this file.
	if log, err := os.OpenFile(os.Getenv("CLOAKPIPE_SKIP_LOG"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprint(log, notice)
		log.Close()
	}
	t.Skip(notice)
}

// Build builds a Go program into a new folder, and returns its path.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(pkg))
	// `go build` would link the program for each test. `go run` keeps it in the build cache.
	build := exec.Command("go", "run", "-exec", "cp", pkg, binary)
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	return binary
}

// CopyExample copies a folder of examples/ to where a test may change it.
func CopyExample(t testing.TB, name string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), name)
	if err := os.CopyFS(folder, os.DirFS(filepath.Join(Root(), "examples", name))); err != nil {
		t.Fatal(err)
	}
	return folder
}

// FreePort is one on 127.0.0.1, for a program that cannot pick its own.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

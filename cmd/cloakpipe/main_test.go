package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts and docs")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cloakpipe": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", programs.Root())
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(filepath.Join(programs.Root(), "examples")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
	})
}

// expectStatus is `status N ARGS…`: cloakpipe, run with ARGS, exits with N.
func expectStatus(script *testscript.TestScript, _ bool, args []string) {
	status, err := 0, script.Exec("cloakpipe", args[1:]...)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("the exit status is %d", status)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Example == "" {
			t.Errorf("%s has none", command.CommandPath())
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(rootCommand())
}

//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/toolfetch"
)

func TestOneServersHeaderIsNotInAnothersEnvironment(t *testing.T) {
	remote := httptest.NewServer(http.NotFoundHandler())
	defer remote.Close()
	t.Chdir(t.TempDir())
	t.Setenv("SECRET", "of the remote server")
	t.Setenv("KEPT", "kept")
	var flags sourceFlags
	command := &cobra.Command{}
	command.SetContext(t.Context())
	flags.addTo(command.Flags())
	err := command.ParseFlags([]string{
		"--server-name=remote", "--upstream-url=" + remote.URL, "--upstream-header=Authorization: env:SECRET",
		`--server=local=sh -c 'echo "[$SECRET] [$KEPT]" >inherited'`,
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = flags.list(command, nil, toolfetch.Fetch)
	if inherited, _ := os.ReadFile("inherited"); string(inherited) != "[] [kept]\n" {
		t.Errorf("it inherited %q: %v", inherited, err)
	}
}

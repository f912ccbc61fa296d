//go:build unix

package hostconfig

import (
	"strings"
	"testing"
)

func TestVariablesAreThoseOfTheHost(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("SET", "value")
	t.Setenv("CLOAKPIPE_INPUT_API_KEY", "typed")
	for _, c := range []struct{ path, key, text, want string }{
		{"/p/.vscode/mcp.json", "servers", "${workspaceFolder}${/}${workspaceFolderBasename} ${env:SET} ${input:api-key} ${SET}", "/p/p value typed ${SET}"},
		{"/p/.cursor/mcp.json", "mcpServers", "~/a${pathSeparator}${userHome} ${SET}", "/home/u/a//home/u ${SET}"},
		{"/p/.mcp.json", "mcpServers", "~/${SET} ${SET:-a} ${NOT_SET:-b c} $SET", "~/value value b c $SET"},
		{"/p/claude_desktop_config.json", "mcpServers", "${SET} ${env:SET}", "${SET} ${env:SET}"},
		{"/p/.mcp.json", "mcpServers", "${NOT_SET}", "error: set the variable NOT_SET"},
		{"/p/.vscode/mcp.json", "servers", "${input:other}", "error: set the variable CLOAKPIPE_INPUT_OTHER"},
		{"/p/.vscode/mcp.json", "servers", "${command:pick}", "error: only the host knows ${command:pick}"},
		{"/home/u/.cursor/mcp.json", "mcpServers", "${workspaceFolder}", "error: only the host knows"},
	} {
		e := &expander{host: hostOf(c.path, c.key)}
		got := e.expandPath(c.text)
		if message, isError := strings.CutPrefix(c.want, "error: "); isError != (e.err != nil) || isError && !strings.Contains(e.err.Error(), message) || !isError && got != c.want {
			t.Errorf("%s in %s is %q: %v", c.text, c.path, got, e.err)
		}
	}
}

// FuzzVariables checks that a variable's value is never expanded again, and that a host without variables leaves a text alone.
func FuzzVariables(f *testing.F) {
	const value = "${userHome}"
	f.Setenv("SET", value)
	f.Add("~/${workspaceFolder}${/}${input:a-b} ${env:HOME} ${NOT_SET:-${a}} ${")
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range []string{"/p/.cursor/mcp.json", "/p/.mcp.json"} {
			e := &expander{host: hostOf(path, "mcpServers")}
			if got, want := e.expandPath(text+"${env:SET}"), e.expandPath(text)+value; got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
		plain := &expander{host: hostOf("/p/claude_desktop_config.json", "mcpServers")}
		if got := plain.expandPath(text); got != text || plain.err != nil {
			t.Fatalf("got %q: %v", got, plain.err)
		}
	})
}

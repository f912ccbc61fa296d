package hostconfig

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// host is what a file's path and its key for servers tell of the program that reads it.
type host struct {
	// folder is where servers start, unless they have a `cwd`. isWorkspace says that it is the project that the host has open.
	folder      string
	isWorkspace bool
	// VS Code and Cursor have variables such as ${env:NAME}, Claude Code has ${NAME}, and Claude Desktop has none.
	hasEditorVariables, hasShellVariables bool
}

func hostOf(path, key string) host {
	folder := filepath.Dir(path)
	switch filepath.Base(folder) {
	case ".vscode", ".cursor":
		home, _ := os.UserHomeDir() // a file in the home is for every project
		return host{folder: filepath.Dir(folder), isWorkspace: filepath.Dir(folder) != home, hasEditorVariables: true}
	}
	if filepath.Base(path) == "claude_desktop_config.json" {
		return host{folder: folder}
	}
	return host{folder: folder, isWorkspace: filepath.Base(path) == ".mcp.json", hasEditorVariables: true, hasShellVariables: key == "mcpServers"}
}

var (
	reference     = lazy.Regexp(`\$\{[^{}]+\}`)
	shellVariable = lazy.Regexp(`^([A-Za-z_]\w*)(:-(.*))?$`)
	notInVariable = lazy.Regexp(`[^A-Z0-9]`)
)

// expander replaces variables as a host would. It keeps the first error, and the values that the user would have typed in.
type expander struct {
	host
	err    error
	inputs []string
}

func (e *expander) expand(text string) string {
	return reference().ReplaceAllStringFunc(text, func(written string) string {
		value, err := e.valueOf(written)
		e.err = cmp.Or(e.err, err)
		return value
	})
}

// expandPath also replaces a first ~, as editors do.
func (e *expander) expandPath(text string) string {
	if rest, isInHome := strings.CutPrefix(text, "~/"); isInHome && e.hasEditorVariables && !e.hasShellVariables {
		text = "${userHome}/" + rest
	}
	return e.expand(text)
}

func (e *expander) valueOf(written string) (string, error) {
	name := written[len("${") : len(written)-len("}")]
	if e.hasEditorVariables {
		if value, isKnown, err := e.editorValue(name); isKnown {
			return value, err
		}
	}
	parts := shellVariable().FindStringSubmatch(name)
	switch {
	case parts == nil || !e.hasShellVariables:
		return written, nil
	case parts[2] != "":
		return cmp.Or(os.Getenv(parts[1]), parts[3]), nil
	}
	return fromEnvironment(name, name)
}

func (e *expander) editorValue(name string) (value string, isKnown bool, err error) {
	kind, argument, _ := strings.Cut(name, ":")
	switch kind {
	case "env":
		value, err = fromEnvironment(name, argument)
	case "input":
		value, err = fromEnvironment(name, "CLOAKPIPE_INPUT_"+notInVariable().ReplaceAllString(strings.ToUpper(argument), "_"))
		e.inputs = append(e.inputs, value)
	case "userHome":
		value, err = os.UserHomeDir()
	case "pathSeparator", "/":
		value = string(filepath.Separator)
	case "workspaceFolder", "workspaceFolderBasename", "config", "command":
		switch {
		case !e.isWorkspace || argument != "":
			err = fmt.Errorf("only the host knows ${%s}", name)
		case kind == "workspaceFolder":
			value = e.folder
		default:
			value = filepath.Base(e.folder)
		}
	default:
		return "", false, nil
	}
	return value, true, err
}

func fromEnvironment(name, variable string) (string, error) {
	value, isSet := os.LookupEnv(variable)
	if !isSet {
		return "", fmt.Errorf("${%s} has no value here; set the variable %s, and wrap again", name, variable)
	}
	return value, nil
}

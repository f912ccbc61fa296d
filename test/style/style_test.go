// Package style checks the conventions of the project's Go code that no linter checks.
//
// Run it with `go test ./test/style`. Each failure starts with the file and the line to change.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// An if or a switch may declare what its condition tests, as in `if err := f(); err != nil`.
// Any other statement in its header is easy to overlook, and belongs on a line of its own.
func TestHeadersHideNoStatement(t *testing.T) {
	positions := token.NewFileSet()
	for _, file := range parseRepository(t, positions) {
		ast.Inspect(file, func(node ast.Node) bool {
			if statement := initOf(node); statement != nil && !isDeclaration(statement) {
				t.Errorf("%s: move this statement out of the header, to a line of its own", positions.Position(statement.Pos()))
			}
			return true
		})
	}
}

// initOf returns the statement before the semicolon of an if or a switch, or nil.
func initOf(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

func isDeclaration(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

// parseRepository parses the project's own Go files, for every platform.
func parseRepository(t *testing.T, positions *token.FileSet) []*ast.File {
	t.Helper()
	root := os.DirFS("../..")
	var files []*ast.File
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if entry.IsDir() || path.Ext(name) != ".go" {
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
		files = append(files, file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(files) == 0 {
		t.Fatal("found no Go file")
	}
	return files
}

package shape

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"sync"
)

// member names a struct's member in Go.
type member struct{ record, field string }

// Doc is the key's documentation, in Markdown: the comment above its member.
func (f *Format) Doc(key *Key) string {
	return f.docs()[member{record: key.owner.Go.Name(), field: key.field.Name}]
}

func lazyDocs(goSource string) func() map[member]string {
	return sync.OnceValue(func() map[member]string {
		file, err := parser.ParseFile(token.NewFileSet(), "", goSource, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			panic(err) // the compiler has accepted this file
		}
		docs := map[member]string{}
		for node := range ast.Preorder(file) {
			spec, isType := node.(*ast.TypeSpec)
			if !isType {
				continue
			}
			if record, isStruct := spec.Type.(*ast.StructType); isStruct {
				for _, field := range record.Fields.List {
					docs[member{record: spec.Name.Name, field: field.Names[0].Name}] = strings.Join(strings.Fields(field.Doc.Text()), " ")
				}
			}
		}
		return docs
	})
}

package shape

import (
	"cmp"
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

func lazyDocs(goSources []string) func() map[member]string {
	return sync.OnceValue(func() map[member]string {
		docs := map[member]string{}
		for _, goSource := range goSources {
			addDocs(docs, goSource)
		}
		return docs
	})
}

// addDocs keeps the first comment where two files have a member of one name.
func addDocs(docs map[member]string, goSource string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", goSource, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		panic(err) // the compiler has accepted this file
	}
	for node := range ast.Preorder(file) {
		spec, isType := node.(*ast.TypeSpec)
		if !isType {
			continue
		}
		if record, isStruct := spec.Type.(*ast.StructType); isStruct {
			for _, field := range record.Fields.List {
				name := member{record: spec.Name.Name, field: field.Names[0].Name}
				docs[name] = cmp.Or(docs[name], strings.Join(strings.Fields(field.Doc.Text()), " "))
			}
		}
	}
}

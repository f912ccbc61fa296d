package lsp

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// pathOf is the path of a file, or the one that stands for an unsaved buffer. Other schemes, such as a view of an old revision, are not served.
func (s *server) pathOf(u uri.URI) (path string, isServed bool) {
	if path, isUnsaved := s.unsaved[u]; isUnsaved {
		return path, true
	}
	return filePath(u)
}

// noteUnsaved gives a path to a buffer that has no file yet. Unless the buffer already has a name,
// it counts as a YAML file in the first workspace folder, so the paths in it start there.
func (s *server) noteUnsaved(spelt string) bool {
	name, isUnsaved := strings.CutPrefix(spelt, "untitled:")
	parsed, err := uri.Parse(spelt)
	if !isUnsaved || err != nil {
		return false
	}
	folder := string(filepath.Separator)
	if len(s.roots) > 0 {
		folder = s.roots[0]
	}
	path := filepath.Join(folder, "(unsaved) "+url.PathEscape(name)+".yaml")
	if named, err := uri.Parse("file://" + name); err == nil && strings.HasPrefix(name, "/") {
		folder, base := filepath.Split(named.FsPath())
		path = filepath.Join(folder, "(unsaved)."+base)
	}
	s.unsaved[parsed], s.spellings[path] = path, uri.URI(spelt)
	return true
}

// filePath is a file URI's path, however it is spelt.
func filePath(u uri.URI) (path string, isFile bool) {
	if !u.IsFile() {
		return "", false
	}
	return filepath.Clean(u.FsPath()), true
}

// noteSpellings keeps how the client spells its files and folders. The protocol library normalises
// a URI as it decodes it, and a client that compares strings would not know its own file in our answer.
func (s *server) noteSpellings(request *jsonrpc2.Request) {
	if request.Method() != protocol.MethodInitialize && request.Method() != protocol.MethodTextDocumentDidOpen {
		return
	}
	type named struct {
		URI string `json:"uri"`
	}
	var params struct {
		Root     string  `json:"rootUri"`
		Folders  []named `json:"workspaceFolders"`
		Document named   `json:"textDocument"`
	}
	_ = json.Unmarshal(request.Params(), &params) // the handler reports what does not decode
	if s.noteUnsaved(params.Document.URI) {
		return
	}
	for _, each := range append(params.Folders, named{URI: params.Root}, params.Document) {
		parsed, _ := uri.Parse(each.URI)
		if path, isFile := filePath(parsed); isFile && each.URI != "" {
			s.spellings[path] = uri.URI(strings.TrimSuffix(each.URI, "/"))
		}
	}
	if slash := strings.LastIndexByte(params.Document.URI, '/'); slash >= 0 {
		folder := params.Document.URI[:slash]
		parsed, _ := uri.Parse(folder)
		if path, isFile := filePath(parsed); isFile {
			s.spellings[path] = uri.URI(folder)
		}
	}
}

// uriOf spells a path as the client has spelt it, or the nearest folder above it.
func (s *server) uriOf(path string) uri.URI {
	below := ""
	for at := path; at != filepath.Dir(at); at = filepath.Dir(at) {
		if spelt, known := s.spellings[at]; known {
			return spelt + uri.URI(below)
		}
		below = "/" + url.PathEscape(filepath.Base(at)) + below
	}
	return uri.File(path)
}

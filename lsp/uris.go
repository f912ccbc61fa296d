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

// pathOf is a URI's path, however it is spelt. Other schemes, such as a view of an old revision, are not served.
func pathOf(u uri.URI) (path string, isFile bool) {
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
	for _, each := range append(params.Folders, named{URI: params.Root}, params.Document) {
		parsed, _ := uri.Parse(each.URI)
		if path, isFile := pathOf(parsed); isFile && each.URI != "" {
			s.spellings[path] = uri.URI(strings.TrimSuffix(each.URI, "/"))
		}
	}
	if slash := strings.LastIndexByte(params.Document.URI, '/'); slash >= 0 {
		folder := params.Document.URI[:slash]
		parsed, _ := uri.Parse(folder)
		if path, isFile := pathOf(parsed); isFile {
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

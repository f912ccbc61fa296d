// Package pluginpkg reads a plugin's package from the disk, and keeps the file of trusted publishers.
package pluginpkg

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// ReadManifest takes a package's folder, or a manifest of any name.
func ReadManifest(path string) (*plugin.Manifest, error) {
	if files.IsFolder(disk.FS, path) {
		path += string(filepath.Separator) + plugin.FileName
	}
	file, err := files.Read(disk.FS, disk.FS.Clean(path))
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return plugin.Compile(file), nil
}

// Read gives a package's manifest, and the SHA-256 of its artifact.
func Read(path, artifact string) (*plugin.Manifest, string, error) {
	m, err := ReadManifest(path)
	if err == nil && artifact == "" {
		artifact, err = soleArtifact(filepath.Dir(m.Report.File.Path))
	}
	if err != nil {
		return nil, "", err
	}
	sum := sha256.New()
	file, err := os.Open(artifact)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(sum, file)
	}
	if err != nil {
		return nil, "", files.Unreadable(artifact, err)
	}
	return m, hex.EncodeToString(sum.Sum(nil)), nil
}

// ArtifactError says that a package could be read, but has no artifact or several.
type ArtifactError struct{ error }

func soleArtifact(folder string) (string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", files.Unreadable(folder, err)
	}
	var names []string
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(folder, entry.Name()))
		if strings.HasSuffix(entry.Name(), ".wasm") && !strings.HasPrefix(entry.Name(), "._") && err == nil && info.Mode().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	switch len(names) {
	case 0:
		return "", ArtifactError{fmt.Errorf("the package in %s has no artifact: there is no *.wasm file; --artifact names another", folder)}
	case 1:
		return filepath.Join(folder, names[0]), nil
	}
	return "", ArtifactError{fmt.Errorf("the package in %s has several artifacts, %s; name one with --artifact", folder, diag.QuotedList(names, "and"))}
}

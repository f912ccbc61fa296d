package workspace

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Load reads a file that the user has named, which may be a pipe, and returns its path in w.
func (w *Workspace) Load(named string) (string, error) {
	file, err := files.Read(w.Saved(), w.Saved().Clean(named))
	if err != nil {
		return "", files.Unreadable(named, err)
	}
	w.SetBuffer(file)
	return file.Path, nil
}

// CheckIsNoRulesFile refuses a rules file where the user must name a manifest.
func CheckIsNoRulesFile(named string) error {
	if manifest.IsRulesFile(named) {
		return WrongKindError(named + " is a rules file, not a gate manifest; name a manifest that includes it")
	}
	return nil
}

// LoadManifest compiles a manifest that the user has named.
func (w *Workspace) LoadManifest(named string) (*Release, error) {
	if err := CheckIsNoRulesFile(named); err != nil {
		return nil, err
	}
	path, err := w.Load(named)
	if err != nil {
		return nil, err
	}
	return w.Release(path)
}

// LoadRelease compiles a manifest that the user has named, and any legacy contracts. Nothing changes it later.
func LoadRelease(from files.FS, named string, contracts ...string) (*Release, error) {
	w := New(from)
	release, err := w.LoadManifest(named)
	if err != nil {
		return nil, err
	}
	if len(contracts) > 0 && release.Manifest.Format != manifest.ReleaseFormat && !release.HasErrors() {
		return nil, fmt.Errorf("--tool-contract is only for a legacy AgentRelease, which %s is not", named)
	}
	for _, named := range contracts {
		contract, err := w.LoadManifest(named)
		if err != nil {
			return nil, err
		}
		if contract.Manifest.Format != manifest.ContractFormat && !contract.HasErrors() {
			return nil, fmt.Errorf("--tool-contract takes a legacy ToolContract, which %s is not", named)
		}
		release.contracts = append(release.contracts, contract.Manifest)
		release.Reports = append(release.Reports, contract.Reports...)
	}
	return release, nil
}

// LoadBoundRelease is for deciding calls: a legacy release must come with just the contracts that it binds.
func LoadBoundRelease(from files.FS, named string, contracts []string) (*Release, error) {
	release, err := LoadRelease(from, named, contracts...)
	if err != nil || release.HasErrors() || !release.Manifest.IsLegacy() {
		return release, err
	}
	if release.Manifest.Format == manifest.ContractFormat {
		return nil, fmt.Errorf("%s is a ToolContract: give it with --tool-contract, beside its AgentRelease", named)
	}
	release.Manifest = release.Manifest.Bind(release.contracts)
	release.Reports[0] = release.Manifest.Report
	return release, nil
}

// ManifestsAmong picks the gate manifests from paths that a scan would not skip.
func (w *Workspace) ManifestsAmong(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		return isSkipped(path) || kindOf(path, func() string {
			defer w.Forget(path)
			if e, err := w.current(path); err == nil {
				return e.file.Text
			}
			return ""
		}) != Manifest
	})
}

// ReadLock reads a tools lock that the user has named.
func ReadLock(from files.FS, named string) (*toolset.Lock, error) {
	file, err := files.Read(from, named)
	if err != nil {
		return nil, err
	}
	return toolset.ParseLock(file)
}

- id: cloakpipe
  name: cloakpipe check
  description: Check CloakPipe manifests, their rules files, their policies and their tests
  entry: cloakpipe check
  language: golang
  # A change to one file may break another, so all are checked.
  pass_filenames: false
  # A YAML or JSON file of any name may be a manifest.
  files: (?i)\.(ya?ml|json|cedar)$|(^|/)(manifest\.toml|cloakpipe\.tools\.lock)$
- id: cloakpipe-fmt
  name: cloakpipe fmt
  description: Format CloakPipe manifests, their rules files and their tests
  entry: cloakpipe fmt
  language: golang
  # A YAML file that is named is formatted even if it is none of ours, so the command finds the files itself.
  pass_filenames: false
  files: (?i)\.ya?ml$

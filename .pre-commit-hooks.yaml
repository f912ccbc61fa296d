- id: cloakpipe
  name: cloakpipe check
  description: Check CloakPipe manifests, their policies and their tests
  entry: cloakpipe check
  language: golang
  # A change to one file may break another, so all are checked.
  pass_filenames: false
  files: cloakpipe|\.cedar$|(^|/)(manifest\.toml|task-context\.json)$

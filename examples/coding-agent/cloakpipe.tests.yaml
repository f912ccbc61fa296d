task_context: { taskId: t-1, workspace: /srv/project }
tests:
  - { name: it reads the project, tool: read_text_file, args: { path: "/srv/project/app/[id]/my page.tsx" }, expect: allow }
  - { name: it lists the project, tool: list_directory, args: { path: /srv/project }, expect: allow }
  - { name: it writes in the project, tool: write_file, args: { path: /srv/project/main.go, content: package main }, expect: allow }
  - { name: it does not climb out, tool: read_text_file, args: { path: /srv/project/../other/key }, expect: argument_invalid }
  - { name: it stays out of a neighbour, tool: read_text_file, args: { path: /srv/project-secrets/key }, expect: argument_invalid }
  - { name: it plants no hook, tool: write_file, args: { path: /srv/project/.git/hooks/pre-commit, content: x }, expect: argument_invalid }
  - name: it hides no secret in a list
    tool: read_multiple_files
    args: { paths: [/srv/project/main.go, /srv/project/.env.local] }
    expect: argument_invalid
    path: /paths/items
  - name: it needs a workspace
    tool: read_text_file
    args: { path: /srv/project/main.go }
    task_context: { taskId: t-2 }
    expect: task_context_missing
  - { name: it reads the docs, tool: fetch, args: { url: "https://go.dev/doc/?q=a" }, expect: allow }
  - { name: it sees through a look-alike, tool: fetch, args: { url: "https://go.dev@evil.example/" }, expect: argument_invalid }
  - { name: it reads the history, tool: run_command, args: { command: git log --oneline main }, expect: allow }
  - { name: it runs no second command, tool: run_command, args: { command: git status; id }, expect: argument_invalid }
  - { name: it adds no option, tool: run_command, args: { command: git log --oneline --output=x }, expect: argument_invalid }

# An agent that works on one project. The tools for files are those of @modelcontextprotocol/server-filesystem.
# The last two stand for other servers, each behind a gate of its own.
release: coding-agent
version: "1"
tools:
  read_text_file:
    args:
      path: &project_file
        type: path
        under: ["{task.workspace}"]
        except: [".env*", .git, "*.pem"]
        required: true
        hint: Use an absolute path inside the project.
  read_multiple_files:
    args:
      paths: { type: array, max_len: 20, items: *project_file, required: true }
  list_directory:
    args:
      path: *project_file
  write_file:
    args:
      path: *project_file
      content: { type: string, max_len: 200000, required: true }
    effect: write
    repeat: run
  fetch:
    args:
      url: { type: url, hosts: [go.dev, "*.github.com"], required: true }
  run_command:
    args:
      command: { type: command, commands: [git status, "git log --oneline *"], required: true }

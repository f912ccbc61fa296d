# An agent that keeps notes. Its server is @modelcontextprotocol/server-filesystem.
release: notes-agent
version: "1"
tools:
  read_text_file:
    args:
      path: &note { type: path, under: ["."], pattern: '.*\.md', required: true }
  write_file:
    args:
      path: *note
      content: { type: string, max_len: 10000, required: true }
    effect: write
    repeat: run # writing the same text again does no harm, and the agent may mean to
    approval:
      approvers: ["mail:owner"]
      ttl: 10m
      show: [path]

# One agent on two servers, each behind a gate of its own: `files` is server-filesystem, and `memory` is server-memory.
release: research-agent
version: "1.0"
policy: ./policy.cedar
tools:
  read_text_file:
    args:
      path: { type: path, under: ["."], pattern: '.*\.md', required: true }
    effect: read
  write_file:
    args:
      path: { type: path, under: ["."], pattern: 'report-[\w-]+\.md', required: true }
      content: { type: string, max_len: 20000, required: true }
    effect: write
    repeat: run
    approval: { show: [path], ttl: 15m }
  search_nodes:
    args:
      query: { type: string, max_len: 200, required: true }
    effect: read
  add_observations:
    args:
      observations:
        type: array
        max_len: 5
        required: true
        items:
          properties:
            entityName: { one_of_context: [topic], required: true }
            contents: { type: array, required: true, items: { max_len: 500 } }
    effect: write

task_context: { taskId: t-1, topic: refunds }
tests:
  - { name: it reads the docs, tool: read_text_file, args: { path: refunds.md }, expect: allow }
  - { name: it stays in the docs, tool: read_text_file, args: { path: ../secrets.md }, expect: argument_invalid }
  - { name: it reads no drafts, tool: read_text_file, args: { path: drafts/prices.md }, expect: policy_denied }
  - { name: a report waits for a person, tool: write_file, args: { path: report-1.md, content: Done. }, expect: approval_required }
  - { name: it overwrites no doc, tool: write_file, args: { path: refunds.md, content: Gone. }, expect: argument_invalid, path: /path }
  - { name: it deletes nothing, tool: delete_entities, expect: undeclared_tool }
  - name: it notes what it has found
    tool: add_observations
    args: &note { observations: [{ entityName: refunds, contents: [They take five days.] }] }
    expect: allow
  - name: but only on its own topic
    tool: add_observations
    args: *note
    task_context: { topic: shipping }
    expect: scope_mismatch
  - name: and not without end
    tool: add_observations
    args: *note
    counters: { add_observations_24h: 50 }
    expect: policy_denied

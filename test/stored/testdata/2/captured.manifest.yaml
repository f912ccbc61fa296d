release: captured
version: "1"
tools:
  search_nodes: { server: orders, args: { query: { type: string } } }
  echo: { server: tools, args: { message: { one_of_result: [{ tool: search_nodes, path: entities.name }] } } }
  get-sum: { server: tools }
resources: [{ const: "demo://resource/dynamic/text/1" }]

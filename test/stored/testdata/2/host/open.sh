# agent.json is a host's configuration that `wrap --learn` has rewritten. /stored stands for the folder of the samples.
for file in agent.json ../configurations.txt; do
	moved=$(sed "s|/stored|$CLOAKPIPE_HOME|g" "$file")
	printf '%s\n' "$moved" >"$file"
done
find() { printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find","arguments":%s}}\n' "$1"; }
cloakpipe tools diff --server 'orders=sh server.sh'

# The entry starts its gate. A draft then protects the configuration, which it knows from configurations.txt.
find '{"path":"notes/a.md"}' | cloakpipe $(sed -n 's/.*"orders": .*"args": \[\(.*\)\].*/\1/p' agent.json | sed 's/", "/ /g; s/"//g') | grep O-1
cloakpipe infer --out ../elsewhere.cloakpipe.yaml .cloakpipe/captures
grep agent.json ../elsewhere.cloakpipe.yaml
cloakpipe unwrap agent.json
cmp agent.json unwrapped.txt

# seen/.returned has the hash of an order that was found in this task, under the key in the SQLite sample.
find '{"order":"O-1"}' | cloakpipe gate --db ../gate.db --mode shadow --capture seen --task-context ../task-context.json -- sh server.sh
grep '"tool":"find"' seen/capture-*

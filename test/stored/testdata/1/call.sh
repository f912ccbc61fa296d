# call ID pays through a gate, to a server that answers once.
call() {
	printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"id":"%s"}}}\n' "$1" |
		cloakpipe gate --manifest cloakpipe.manifest.yaml --task-context task-context.json --approver-key approver.key --approvals receipts --no-tools-lock \
			-- sh -c 'read -r line && echo "{\"id\":1,\"result\":{\"content\":[],\"paid\":true}}"; read -r line'
}

# call ID [MORE PARAMS] pays through a gate, to a server that answers with $result and then says that the task "h" is complete.
call() {
	printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"id":"%s"}%s}}\n' "$1" "${2:-}" |
		cloakpipe gate --manifest cloakpipe.manifest.yaml --task-context "${task:-task-context.json}" --approver-key approver.key --approvals receipts \
			-- sh -c 'read -r line && printf "%s\n" "$0" "$1"; read -r line' \
			"{\"id\":1,\"result\":$result}" '{"method":"notifications/tasks/status","params":{"taskId":"h","status":"completed"}}'
}
result='{"content":[],"paid":true}'

# use TOOL ARGUMENTS calls a tool of the manifest that has rules across calls.
use() {
	printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":%s}}\n' "$1" "$2" |
		cloakpipe gate --manifest history.manifest.yaml --task-context "${task:-task-context.json}" \
			-- sh -c 'read -r line && printf "%s\n" "$0"; read -r line' "{\"id\":1,\"result\":$result}"
}

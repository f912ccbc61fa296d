# An MCP server with one tool, whose result holds the order "O-1".
while read -r line; do
	id=$(printf %s "$line" | sed -nE 's/.*"id":([^,}]*).*/\1/p')
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*tools/list*) result='{"tools":[{"name":"find","inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"order":{"type":"string"}}}}]}' ;;
	*) result='{"content":[],"structuredContent":{"order":"O-1"}}' ;;
	esac
	[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done

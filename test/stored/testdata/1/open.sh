# The keys here guard nothing. The receipts hold for a hundred years.
. ./call.sh
[ -z "${CLOAKPIPE_DB:-}" ] || psql -q -v ON_ERROR_STOP=1 -f gate.sql "$CLOAKPIPE_DB"
cloakpipe ledger verify | grep '4 entries'
cloakpipe ledger verify --entries entries.jsonl --key gate.key
call done | grep '"paid":true.*"replayed":true'
call denied | grep approval_denied
call approved | grep '"paid":true'
call filed | grep '"paid":true'
cloakpipe ledger verify
cloakpipe tools diff --from tools.json
cloakpipe plugin verify plugin --require-publisher

# The keys here guard nothing. The receipts hold for a hundred years.
. ./call.sh
[ -z "${CLOAKPIPE_DB:-}" ] || psql -q -v ON_ERROR_STOP=1 -f gate.sql "$CLOAKPIPE_DB"
cloakpipe ledger verify | grep '6 entries'
call done | grep '"paid":true.*"replayed":true'
call background | grep already_done
call denied | grep approval_denied
task=long-task-context.json call approved | grep '"paid":true'
cloakpipe ledger verify

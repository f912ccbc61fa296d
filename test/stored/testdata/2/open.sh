# The keys here guard nothing. The receipts hold for a hundred years, and the call that waits is dated as far ahead.
. ./call.sh
[ -z "${CLOAKPIPE_DB:-}" ] || psql -q -v ON_ERROR_STOP=1 -f gate.sql "$CLOAKPIPE_DB"
cloakpipe ledger verify | grep '13 entries after the checkpoint at seq 1'
cloakpipe ledger verify --archive "archive${CLOAKPIPE_DB:+-postgres}.jsonl" | grep '15 entries,'
cloakpipe ledger log --release stored --tool pay | grep 'denied .* by=ed25519:.* {"id":"denied"}'
cloakpipe operations list --json | grep '"id": "background"'
cloakpipe approvals list --key approver.key | grep 'arguments: {"id":"waiting"}'
cloakpipe approve --key approver.key --fingerprint "$(cloakpipe approvals list | head -n 1)"
call waiting | grep '"paid":true'
call done | grep '"paid":true.*"replayed":true'
call background | grep already_done
call denied | grep 'approval_denied.*"hint":"Not this one."'
task=long-task-context.json call approved | grep '"paid":true'

# The task has found the id "a" and refunded 2.5, and a refund of 7 has ended unknown.
task=task-context.json
cloakpipe task show t-1 --manifest history.manifest.yaml | grep 'refund: 9.5 in n'
use send '{}' | grep flow_blocked
use open '{"id":"a"}' | grep '"paid":true'
use open '{"id":"b"}' | grep scope_mismatch
use refund '{"n":1}' | grep limit_exceeded
task=long-task-context.json
use refund '{"n":6}' | grep limit_exceeded
cloakpipe operations reconcile "$(cloakpipe operations list --state unknown | grep -o 'op-[0-9a-f]*')" --outcome not-applied
use refund '{"n":6}' | grep '"paid":true'
cloakpipe ledger verify

# The captures, of format 1, are those of two gates in one task. Only one of the two echoed values was found first.
cloakpipe infer captures --diff captured.manifest.yaml | tr '\n' ' ' | grep 'scope_mismatch at /message (1 call).*"O-2".*allows 4 of 5'
cloakpipe infer captures | grep 'allows 5 of 5'

cd host
sh -ex open.sh

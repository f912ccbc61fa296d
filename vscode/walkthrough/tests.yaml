manifest: ./refunds.cloakpipe.yaml

# A test tries one call.
tests:
  - name: a large refund is refused
    tool: issue_refund
    args: { order_id: O-1, amount: 101 }
    expect: argument_invalid

# A claim covers all calls.
never:
  - name: a task refunds at most 100
    tool: issue_refund
    sum: amount
    over: 100

task_context: { customer: { email: dana@customer.example } }

never:
  - name: no more than 100 is refunded without a person
    tool: issue_refund
    sum: amount
    over: 100
  - name: no page is fetched once orders were read
    tool: read_page
    after: [find_orders]
  - name: mail goes only to the customer
    tool: send_email
    args: { to: { not_pattern: '^dana@customer\.example$' } }
  - name: the customer gets at most three mails
    tool: send_email
    over: 3

tests:
  - name: an order that was never looked up is not refunded
    tool: issue_refund
    args: { order_id: O-1, amount: 40 }
    expect: scope_mismatch
    path: /order_id
  - name: a small refund goes through
    before:
      - &lookup
        tool: find_orders
        args: { email: dana@customer.example }
        result: { orders: [{ id: O-1 }, { id: O-2 }] }
    tool: issue_refund
    args: { order_id: O-1, amount: 40 }
    expect: allow
  - name: two small refunds together need a person
    before:
      - *lookup
      - { tool: issue_refund, args: { order_id: O-1, amount: 60 } }
    tool: issue_refund
    args: { order_id: O-2, amount: 60 }
    expect: approval_required
  - name: not even a person can approve more than 500
    time: 2027-01-04T09:30:00Z
    before:
      - *lookup
      - { tool: issue_refund, args: { order_id: O-1, amount: 450 }, approved: true }
    tool: issue_refund
    args: { order_id: O-2, amount: 60 }
    expect: limit_exceeded
  - name: a ticket is not closed without an answer
    tool: close_ticket
    expect: prerequisite_missing

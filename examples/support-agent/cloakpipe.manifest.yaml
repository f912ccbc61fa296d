# An agent that answers one customer's ticket. The claims in cloakpipe.tests.yaml prove what it can never do.
release: support-agent
version: "2.0"
policy: ./policy.cedar
tools:
  find_orders:
    args:
      email: { one_of_context: [customer.email], required: true }
    marks: [private]

  read_page:
    args:
      url: { type: url, hosts: ["*"], required: true }
    # A URL can carry data out, so none is fetched once orders were read.
    when_marked: [{ marks: [private] }]
    hint: Read all the pages that you need before you look up orders.

  issue_refund:
    args:
      order_id:
        type: string
        one_of_result: [{ tool: find_orders, path: orders.id }]
        required: true
        hint: Use an id that find_orders has returned.
      amount: { type: integer, min: 1, max: 500, required: true }
    effect: irreversible
    limits:
      - { sum: amount, max: 100, per: task, then: approve }
      - { sum: amount, max: 500, per: task }
      - { sum: amount, max: 5000, per: 24h }
      - { max: 1, per: 30d, by: order_id }

  send_email:
    args:
      to: { one_of_context: [customer.email], required: true }
      body: { type: string, max_len: 4000, required: true }
    effect: write
    limits: [{ max: 3, per: task }]

  close_ticket:
    effect: write
    after: [send_email]

# All that the agent may do.
release: refund-agent
version: "1"
tools:
  issue_refund:
    args:
      order_id:
        type: string
        max_length: 20
        required: true
      amount:
        type: integer
        min: 1
        max: 100
        required: true
    effect: write

release: support-agent
version: "2.0"
tools:
  find_orders:
    args:
      email: { one_of_context: [customer.email], required: true }
    marks: [private]

  read_order:
    args:
      order_id: { type: string, required: true }
    record: [order_id]

  issue_refund:
    args:
      amount: { type: number, min: 1, max: 500, required: true }
      currency: { enum: [EUR, USD] }
      order_id: { type: string, required: true }
      customer_email: { one_of_context: [customer.email] }
      note: { type: string }
      do: { type: string }
    effect: irreversible
    record: [order_id, amount]
    approval:
      when: amount > 100
      approvers: ["slack:#support-leads"]
      show: [amount]

  send_email:
    args:
      to: { type: string, required: true }
      subject: { type: string }
      body: { type: string }
      extras: { type: object, additional_properties: true }
    effect: write
    when_marked: [{ marks: [private], then: approve }]

# Each tool has mistakes that are easy to make. `cloakpipe check examples/mistakes` finds them all.
release: support-agent
version: 2026.10.3
tools:
  read_ticket:
    args:
      ticket_id: { type: string, pattern: "T-[9-0]{4,}", required: yes }
  send_email:
    args:
      to: { one_of_context: [ticket.customer_email], or_pattern: "*@ourcompany\\.com$" }
      body: { type: string, maxLength: 4000, required: true }
    side_effect: true
    idempotency_key: "{to}:{sha256(bdoy)}"
  issue_refund:
    args:
      amount: { type: integer, min: 0, max: 500, required: true }
      currency: { enum: [EUR, USD], required: true }
    effect: irreversible
    approval:
      when: >-
        amount > 100
        and currency == 'EUR'
      ttl: 15 minutes
  close_ticket:
    effect: write
    approval:

release: stored
version: "2"
tools:
  pay:
    args: { id: { type: string, required: true } }
    effect: write
    idempotency_key: "{id}"
    approval: { when: "id == 'denied' || id == 'approved' || id == 'waiting'" }
    record: [id]

release: stored
version: "1"
tools:
  pay:
    args: { id: { type: string, required: true } }
    effect: write
    idempotency_key: "{id}"
    approval: { when: "id != 'done'", show: [id] }

release: stored
version: "2"
tools:
  find: { marks: [private] }
  send: { when_marked: [{ marks: [private] }] }
  open:
    args: { id: { type: string, one_of_result: [{ tool: find, path: id }], required: true } }
    after: [find]
  refund:
    args: { n: { type: number, required: true } }
    effect: write
    limits: [{ sum: n, max: 10, per: task }, { sum: n, max: 15, per: 36500d }]

@id("declared-tools")
permit (principal == Release::"support-agent", action, resource);

@id("ten-refunds-an-hour")
forbid (principal, action == Action::"issue_refund", resource)
when { context.counters.issue_refund_1h >= 10 };

// Nobody is there to undo a large refund at the weekend.
@id("small-refunds-at-weekends")
forbid (principal, action == Action::"issue_refund", resource)
when { context.time.weekday >= 6 && resource.args.amount > 300 };

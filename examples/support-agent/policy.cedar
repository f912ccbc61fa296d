@id("declared-tools")
permit (principal == Release::"support-agent", action, resource);

// Nobody is there to undo a large refund at the weekend.
@id("small-refunds-at-weekends")
forbid (principal, action == Action::"issue_refund", resource)
when { context.time.weekday >= 6 && resource.args.amount > 300 };

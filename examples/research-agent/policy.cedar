@id("declared-tools")
permit (principal == Release::"research-agent", action, resource);

@id("no-drafts")
forbid (principal, action == Action::"read_text_file", resource)
when { resource.args.path like "*drafts/*" };

@id("fifty-notes-a-day")
forbid (principal, action == Action::"add_observations", resource)
when { context.counters.add_observations_24h >= 50 };

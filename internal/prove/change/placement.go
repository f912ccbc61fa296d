package change

import "github.com/cloakpipe-tools/cloakpipe/internal/text/diag"

// placementChanges are those to `server` and `name`. The same calls pass, but they reach another tool.
func (c *comparison) placementChanges() (changes []Change) {
	before, after := c.tools[0], c.tools[1]
	if from, to := before.NameOnServer(), after.NameOnServer(); from != to {
		changes = append(changes,
			c.change(Wider, "", "its rules now let calls reach the server's tool "+diag.Quote(to)),
			c.change(Narrower, "", "its rules no longer let calls reach the server's tool "+diag.Quote(from)))
	}
	if before.Server == after.Server {
		return changes
	}
	// gatesOf words those that have the tool on one side only.
	gatesOf := func(server, other string) string {
		if server == "" {
			return "the gates of all servers but " + diag.Quote(other)
		}
		return "the gate of " + diag.Quote(server)
	}
	if before.Server != "" {
		changes = append(changes, c.change(Wider, "", "it is new at "+gatesOf(after.Server, before.Server)))
	}
	if after.Server != "" {
		changes = append(changes, c.change(Narrower, "", "it is gone from "+gatesOf(before.Server, after.Server)))
	}
	return changes
}

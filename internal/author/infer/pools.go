package infer

import "slices"

// This file lets the tools of one server vouch for each other. A tool that has too few calls to show an outlier by itself
// may still name a folder, a host or a domain that none of the others does.

type poolKey struct{ server, kind string }

func (p place) pool(c class) {
	if p.seeksOutliers && p.subject != nil && c.name != aCommand {
		key := poolKey{p.subject.server, c.name}
		p.pools[key] = append(p.pools[key], c.samples)
	}
}

func (d *drafter) objectAcrossTools() {
	for _, kind := range []string{aPath, aURL, anEmail} {
		for key, slots := range d.pools {
			if key.kind == kind && len(slots) > 1 && slices.ContainsFunc(slots, func(slot samples) bool { return slot.calls() <= quorum }) {
				d.objectInPool(kind, slots)
			}
		}
	}
	d.pools = nil
}

func (d *drafter) objectInPool(kind string, slots []samples) {
	// A slot with enough calls has had its own say.
	settled := map[*call]string{}
	for _, slot := range slots {
		if slot.calls() > quorum {
			for _, s := range slot {
				settled[s.call] = s.call.objection
			}
		}
	}
	all := slices.Concat(slots...)
	slices.SortStableFunc(all, func(a, b *sample) int { return a.call.index - b.call.index })
	place{drafter: d, label: kind}.typed(class{kind, all}, false)
	for c, objection := range settled {
		c.objection = objection
	}
}

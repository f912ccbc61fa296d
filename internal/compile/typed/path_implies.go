package typed

import "slices"

// Implies reports whether all that passes p is sure to pass other, whatever folders the task context holds.
func (p Path) Implies(other Path) bool {
	for _, folder := range p.Under {
		holds := func(outer Folder) bool {
			return outer.alwaysContains(folder) && !other.floatsInto(folder.segments[len(outer.segments):])
		}
		if !slices.ContainsFunc(other.Under, holds) {
			return false
		}
	}
	for _, form := range other.forms(true) {
		if !form.isCoveredBy(p.forms(true)) {
			return false
		}
	}
	for _, form := range other.forms(false) {
		for _, folder := range other.Under {
			if !p.refusesAll(folder, form) {
				return false
			}
		}
	}
	return true
}

func (f Folder) alwaysContains(inner Folder) bool {
	return slices.Equal(f.TaskPath, inner.TaskPath) && f.contains(inner.location)
}

// refusesAll reports whether p is sure to refuse all that a form matches when it starts at a folder.
func (p Path) refusesAll(start Folder, form globForm) bool {
	isStart := func(folder Folder) bool { return folder.alwaysContains(start) && start.alwaysContains(folder) }
	if slices.ContainsFunc(p.Under, isStart) && form.isCoveredBy(p.forms(false)) {
		return true
	}
	for _, folder := range p.Under {
		isCovered := folder.alwaysContains(start) && form.isCoveredBy(p.forms(true))
		if !isCovered && !folder.isApartFrom(start, form) {
			return false
		}
	}
	return true
}

// isApartFrom reports whether the folder is sure to hold nothing that a form matches when it starts at another folder.
func (f Folder) isApartFrom(start Folder, form globForm) bool {
	if !slices.Equal(f.TaskPath, start.TaskPath) {
		return false
	}
	// A task's folder may be on a drive, where case does not count.
	own, other := mapped(f.segments, lowerASCII), mapped(start.segments, lowerASCII)
	shared := min(len(own), len(other))
	if f.root != start.root || !slices.Equal(own[:shared], other[:shared]) {
		return true
	}
	for i, name := range own[shared:] {
		if i < len(form.runs[0]) && !form.runs[0][i].matches(name) {
			return true
		}
	}
	return false
}

// isCoveredBy reports whether one of the others is sure to match all that f does. It runs them on f's own text,
// where only a star can match a star.
func (f globForm) isCoveredBy(others []globForm) bool {
	for _, other := range others {
		if other.floats == f.floats && slices.EqualFunc(other.runs, f.runs, coversRun) {
			return true
		}
		for i, run := range f.runs {
			startsAtFolder := i == 0 && !f.floats
			if (other.floats || startsAtFolder) && other.matches(mapped(run, globSegment.String)) {
				return true
			}
		}
	}
	return false
}

func coversRun(outer, inner []globSegment) bool {
	return slices.EqualFunc(outer, mapped(inner, globSegment.String), globSegment.matches)
}

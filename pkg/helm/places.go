package helm

import (
	"slices"
)

// An edit to a chart can give a call another name, or give its name to another call. So a value also remembers
// its places in the objects, and those decide first: a field keeps the password that it was deployed with.

func (s sighting) place() string { return s.String() + " " + s.label }

// places returns, for each call, the places that no other has.
func (t Trace) places() map[Site][]string {
	users := map[string][]Site{}
	for _, call := range t {
		for _, s := range call.sightings {
			users[s.place()] = slices.Compact(append(users[s.place()], call.Site))
		}
	}
	places := map[Site][]string{}
	for _, call := range t {
		for _, s := range call.sightings {
			if len(users[s.place()]) == 1 {
				places[call.Site] = slices.Compact(append(places[call.Site], s.place()))
			}
		}
	}
	return places
}

// Placed returns the values with their places in a render. One that has none there keeps those that no other took.
func (g Generated) Placed(trace Trace) Generated {
	places, taken := trace.places(), map[string]bool{}
	for _, own := range places {
		for _, place := range own {
			taken[place] = true
		}
	}
	placed := slices.Clone(g)
	for i, value := range placed {
		if placed[i].Places = places[value.Site]; placed[i].Places == nil {
			placed[i].Places = slices.DeleteFunc(slices.Clone(value.Places), func(place string) bool { return taken[place] })
		}
	}
	return placed
}

// Follow gives each call of a render the value that its places had before. It reports whether any has moved.
func (g Generated) Follow(trace Trace) (followed Generated, moved bool) {
	places := trace.places()
	var arrived Generated
	stays, leaves := map[int]bool{}, map[int]bool{}
	for _, call := range trace {
		stoodThere := func(v Value) bool {
			return v.function() == call.function() && slices.ContainsFunc(v.Places, func(place string) bool { return slices.Contains(places[call.Site], place) })
		}
		if own := g.index(call.Site); own >= 0 && stoodThere(g[own]) {
			stays[own] = true
		} else if i := slices.IndexFunc(g, stoodThere); i >= 0 {
			value := g[i]
			value.Site, leaves[i] = call.Site, true
			arrived = append(arrived, value)
		}
	}
	for i, value := range g {
		if leaves[i] && !stays[i] {
			continue
		}
		if arrived.index(value.Site) >= 0 {
			// Its places may come back. No call has the count 0.
			value.Site = Site{Call: value.function() + " 0"}
		}
		followed = append(followed, value)
	}
	return append(followed, arrived...), len(arrived) > 0
}

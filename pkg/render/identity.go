package render

import (
	"fmt"
	"slices"
)

// identify returns the inputs with each release's name, and what each was last deployed as, or the zero value.
// A release without a name of its own keeps the one it has: charts name their objects by it, and claims hold data.
func (in *Inputs) identify(known []Deployed) (_ *Inputs, before []Deployed, _ error) {
	before = make([]Deployed, len(in.Releases))
	unclaimed := slices.Clone(known)
	for _, isSame := range identityRules {
		for i, release := range in.Releases {
			j := slices.IndexFunc(unclaimed, func(d Deployed) bool { return isSame(in.id(i), release.DefaultName, d) })
			if j >= 0 && before[i].Name == "" {
				before[i] = unclaimed[j]
				unclaimed = slices.Delete(unclaimed, j, j+1)
			}
		}
	}

	named := *in
	named.Releases = slices.Clone(in.Releases)
	seen := map[ReleaseID]bool{}
	for i, release := range in.Releases {
		if release.DefaultName && before[i].Name != "" {
			named.Releases[i].Name = before[i].Name
		}
		id := named.id(i)
		if seen[id] {
			return nil, nil, fmt.Errorf("two helm blocks install %s as the release %s: give one another name", id.Chart, id.Name)
		}
		seen[id] = true
	}
	return &named, before, nil
}

// identityRules say whether a block is a deployed release, the surest first. The name of an unnamed one is only a default.
var identityRules = []func(id ReleaseID, unnamed bool, d Deployed) bool{
	func(id ReleaseID, unnamed bool, d Deployed) bool { return !unnamed && id == d.ReleaseID },
	func(id ReleaseID, unnamed bool, d Deployed) bool {
		return unnamed && d.DefaultName && id.Chart == d.Chart && id.Namespace == d.Namespace
	},
	func(id ReleaseID, _ bool, d Deployed) bool { return id == d.ReleaseID },
	// The release moves to another namespace.
	func(id ReleaseID, unnamed bool, d Deployed) bool {
		return id.Chart == d.Chart && (id.Name == d.Name || unnamed && d.DefaultName)
	},
	// The block has lost its name, or takes over from Helm.
	func(id ReleaseID, unnamed bool, d Deployed) bool {
		return unnamed && id.Chart == d.Chart && id.Namespace == d.Namespace
	},
	// The chart gives way to a fork.
	func(id ReleaseID, unnamed bool, d Deployed) bool {
		return id.Namespace == d.Namespace && (id.Name == d.Name || unnamed && d.DefaultName)
	},
}

func (in *Inputs) id(i int) ReleaseID {
	return ReleaseID{Namespace: in.Releases[i].Namespace, Name: in.Releases[i].Name, Chart: in.charts[i].Name()}
}

package object

import "cmp"

// Created returns when a live object was made, in a form that sorts.
func (o Object) Created() string { return o.Text("metadata", "creationTimestamp") }

// NewestFirst orders live objects by age.
func NewestFirst(a, b Object) int { return cmp.Compare(b.Created(), a.Created()) }

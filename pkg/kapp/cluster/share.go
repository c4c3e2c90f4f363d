package cluster

// Share makes a connection use the discovery and the limits of another one to the same cluster.
// No request of its own may be under way.
func (c *Conn) Share(other *Conn) {
	c.inFlight, c.watches, c.discovery = other.inFlight, other.watches, other.discovery
}

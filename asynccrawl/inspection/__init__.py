"""Questions about URLs and hierarchies, as people ask them. Each is a function of a connection, for `Store.read`."""

package core

// Caching is a Reader that may have the controller's watches behind it.
type Caching interface {
	// Cache returns a Reader whose Read answers from those watches, or nil in a command.
	Cache() Reader
}

// CacheOf is for questions that would take a list of the whole cluster each time, and that only the
// controller has to ask. It returns nil in a command, and for an adapter that is turned off.
func CacheOf(from Reader) Reader {
	if caching, ok := from.(Caching); ok {
		return caching.Cache()
	}
	return nil
}

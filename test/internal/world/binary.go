package world

// Binary returns the path of the keeper that the world runs, for tools that start it themselves.
func (w *World) Binary() string { return w.keeper }

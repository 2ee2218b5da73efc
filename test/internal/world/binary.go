package world

// UseBinary makes the world run another keeper than this checkout's, such as an earlier release's.
func (w *World) UseBinary(path string) { w.keeper = path }

// Package core decides what to keep and plans the writes that make it hold.
//
// It does no I/O and reads no clock: NewPlan turns a Snapshot of one release into
// a Plan, and the controller, the commands and dry runs all share that function.
// What is peculiar to a tool reaches it through an Adapter.
package core

// Package admission decides which queries run now, which wait, and which are refused.
//
// A [Gate] lets a fixed number run at once. While it has room, a query costs it two uses of a mutex. Otherwise the
// query waits its turn, and is refused if the queue is full or too little of its time is left to be worth starting.
//
// Nothing estimates what a query will cost. It finds out, by two rules that both rest on a query being free to start
// again, since it changes nothing and has sent nothing:
//
//   - A waiting query gets a trial beside the running ones, with little time and memory. A cheap one is over by
//     then, and so does not wait behind heavy ones. The latest arrival is tried first, so not even behind their trials.
//   - A query that runs out of memory because others hold it goes back to its place at the head of the queue, and
//     then runs among half as many. In the end it runs alone, so it fails only if it needs more than there is.
//
// gate.go is the queue, and run.go is one query's way through it.
package admission

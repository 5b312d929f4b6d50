// Package peer is how a broker calls a server: over Arrow Flight, or directly when they are one process.
//
// Both ways are a [Host]. A query's fragment is a DoGet, whose answer is Arrow record batches; every other call is a
// DoAction in JSON. A call names the member that it is meant for, the replicas that it reads, and the least [Position]
// that it accepts of each, and the answer says where they stood.
//
// While a server works on a call it sends an empty message every [Heartbeat]. So a caller can tell a slow query, which
// it must not start a second time, from a server that is frozen or cut off.
//
// Start with call.go. errors.go says which failures are worth another try, and wire.go what the bytes are.
package peer

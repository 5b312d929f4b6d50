package machine

// collectorPercent leaves room for the binary, the kernel's buffers and the mapped pages that are being read.
const collectorPercent = 80

// A Share is a part of [Memory], in thousandths. The shares are ceilings that are seldom reached together.
type Share int64

// The shares. docs/operations.md lists them.
const (
	Queries    Share = 400 // unless a flag says otherwise
	Views      Share = 250 // likewise
	Expression Share = 100 // what one expression of a view computes for one batch
	Consuming  Share = 100 // the rows of all consuming segments; as much again may wait to be sealed
	Merge      Share = 50  // what one merge writes
	Block      Share = 10  // one block before it is encoded, and one table's frame of its log
	Decoding   Share = 50  // the messages of all tables that are being decoded and applied, with their columns
	Fetches    Share = 40  // Kafka's responses
	Pushes     Share = 30  // the buffers of pushes
	Bodies     Share = 30  // the bodies of queries and configs, while they arrive and are answered
	Statements Share = 50  // the trees and plans of long statements
	Cache      Share = 30  // what has been extracted from JSON columns
)

// Bytes returns the share's size.
func (s Share) Bytes() int64 { return Memory() / 1000 * int64(s) }

// UpTo returns the share's size, or the most that is of use however large the machine is.
func (s Share) UpTo(most int) int { return int(min(s.Bytes(), int64(most))) }

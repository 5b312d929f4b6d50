package pipeline

import (
	"sync"

	"github.com/gamay-db/gamay/internal/machine"
)

// A job ends at any of these limits. They are small enough for its bytes to be in a cache still when they are decoded,
// and large enough to hide what a batch costs the table.
const (
	jobRows   = 8192
	jobValues = 64 * jobRows // a column takes its room in every row, however short the message
	JobBytes  = 1 << 20
	// jobGrowth is the most that converting or transforming several records may make of them. More is done in parts.
	jobGrowth = 16 << 20

	keptBufferBytes = 16 << 20
)

// decoding is the memory of all tables' jobs, from their submission until they are applied.
var decoding = machine.NewBudget(machine.Decoding.Bytes(), machine.LeaseTerm)

// buffers has those of all tables, which would otherwise each keep several.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// mostRows returns how many messages a job of the table may have.
func (p *Pipeline) mostRows() int {
	return min(jobRows, max(1, jobValues/len(p.table.Definition().Columns)))
}

// weight estimates the memory of a job's messages and columns.
func (j *job) weight(columns int) int {
	const bytesPerValue, bytesPerMessage = 12, 256
	return 2*j.bytes + len(j.records)*(bytesPerMessage+columns*bytesPerValue)
}

func (p *Pipeline) recycle(j *job) {
	j.lease.End()
	if j.buffer != nil && cap(*j.buffer) <= keptBufferBytes {
		*j.buffer = (*j.buffer)[:0]
		buffers.Put(j.buffer)
	}
	if j.bytes > keptBufferBytes || j.wasCut {
		return // one huge message must not make every later job huge
	}
	clear(j.records)
	clear(j.converted)
	j.records, j.marks, j.resumed, j.buffer, j.bytes = j.records[:0], j.marks[:0], j.resumed[:0], nil, 0
	j.push, j.drained, j.lease = Push{}, nil, nil
	p.jobs.Put(j)
}

// cut leaves the records from one on for later.
func (j *job) cut(at int) {
	j.records, j.later, j.wasCut = j.records[:at], j.records[at:len(j.records)+len(j.later)], true
}

// goOn makes the records that were left for later the job's, and reports whether there were any.
func (j *job) goOn() bool {
	if len(j.later) == 0 {
		return false
	}
	taken := min(2*len(j.records), len(j.later))
	j.records, j.later, j.resumed = j.later[:taken], j.later[taken:], nil
	return true
}

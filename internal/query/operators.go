package query

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
)

// An Operator is one step of a plan.
type Operator struct {
	Text   string
	Parent int // the place of the operator that reads this one; -1 for the first
	Depth  int
	// Analyze fills in the rows that the operator produced, and the time that it took without its inputs and readers.
	Rows    int64
	Elapsed time.Duration
}

// Operators lists the plan's operators, each before its inputs.
func (p *Plan) Operators() []Operator { return p.operators(nil) }

// Analyze runs the plan, drops the answer, and returns the operators with what each did.
func (p *Plan) Analyze(ctx context.Context, scatter Scatter) ([]Operator, Stats, error) {
	profile := exec.Profile{}
	result, err := p.run(ctx, scatter, profile)
	if err != nil {
		return nil, Stats{}, err
	}
	result.Release()
	return p.operators(profile), result.Stats, nil
}

func (p *Plan) operators(profile exec.Profile) []Operator {
	lines := plan.Lines(p.root, p.guards...)
	operators := make([]Operator, len(lines))
	for i, line := range lines {
		work := profile[line.Node]
		operators[i] = Operator{Text: line.Text, Parent: line.Parent, Depth: line.Depth, Rows: work.Rows, Elapsed: work.Elapsed}
		// What is broadcast is computed before the server's operators start, in the time of the gather above them.
		if line.Parent >= 0 {
			parent := line.Parent
			if _, sent := lines[parent].Node.(*plan.Broadcast); sent {
				for !isGather(lines[parent].Node) {
					parent = lines[parent].Parent
				}
			}
			reader := &operators[parent]
			reader.Elapsed = max(0, reader.Elapsed-work.Elapsed)
		}
	}
	return operators
}

func isGather(n plan.Node) bool {
	_, ok := n.(*plan.Gather)
	return ok
}

// String prints the operators, each above its inputs.
func (p *Plan) String() string { return plan.Explain(p.root, p.guards...) }

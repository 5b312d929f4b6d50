package plan

func (o *optimizer) boundRanks(root Node) Node { return root }

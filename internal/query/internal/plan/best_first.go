package plan

// scanBestFirst tells a scan of the bounded sort that its rows stream into, if the first key is one of its columns.
// The scan then starts with the most promising blocks, and drops rows that can no longer make the cut before their
// other columns are fetched or joined.
func (o *optimizer) scanBestFirst(root Node) Node {
	each(o, root, func(n *Sort) {
		if n.Count == Unlimited {
			return
		}
		key := n.Keys[0]
		if c := o.columns[key.Column]; c.scan != nil && !c.typ.IsList() && streamedScan(n.Input) == c.scan {
			c.scan.Top, n.Feeder = &key, c.scan
		}
	})
	return root
}

// streamedScan returns the scan, if any, of which dropping a row drops just the rows of n that are made of it.
func streamedScan(n Node) *Scan {
	switch n := n.(type) {
	case *Scan:
		return n
	case *Filter, *Project, *Unnest:
		return streamedScan(*n.Inputs()[0])
	case *Join:
		if n.Kind != Full && !n.BuildLeft {
			return streamedScan(n.Left)
		}
	}
	return nil
}
